"""Tokenization, sentence splitting and input limits."""
