"""Searches the user's files by spoken description."""

from assistant.desktop.files.indexer import FileIndex
from assistant.desktop.files.inverted_index import FileTable
from assistant.desktop.files.safety import check_safe_to_open

__all__ = ["FileIndex", "FileTable", "check_safe_to_open"]
