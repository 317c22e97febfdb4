"""The conversation page and its widgets."""
