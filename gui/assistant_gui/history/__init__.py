"""The history page and its adapter for the history recorder."""
