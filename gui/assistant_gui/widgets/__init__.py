"""Reusable Qt widgets and layout helpers."""
