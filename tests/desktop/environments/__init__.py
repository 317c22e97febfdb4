"""Test environments that configure and inspect each desktop backend. All have the same methods."""
