"""Sentence encoder and array utilities."""
