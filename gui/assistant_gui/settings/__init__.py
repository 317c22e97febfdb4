"""The settings pages. Every change is applied and saved immediately."""
