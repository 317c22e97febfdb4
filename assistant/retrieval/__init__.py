"""Indexing and retrieval of documents and remembered facts."""
