"""Read the remaining rows of a corrupt SQLite file.

SQLite stops at the first corrupt page, and a corrupt interior page hides its whole subtree. Each leaf page is therefore
read as the root of its own table, behind a valid header.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

PAGE_SIZE_BYTES = 4096
_TABLE_LEAF_PAGE_TYPE = 0x0D  # The page's first byte: https://sqlite.org/fileformat2.html#b_tree_pages
_PAGE_COUNT_HEADER_SLICE = slice(28, 32)

type RecoveredRow = tuple[Any, Any, Any, Any]


def recover_rows(corrupt_data: bytes) -> Iterator[RecoveredRow]:
    """Yield the rowid and first three columns of every table's rows, unordered and unvalidated. Text is bytes."""
    page_count = -(-len(corrupt_data) // PAGE_SIZE_BYTES)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(f"PRAGMA page_size = {PAGE_SIZE_BYTES}; CREATE TABLE page (a, b, c)")
        header_page = bytearray(db.serialize()[:PAGE_SIZE_BYTES])
        header_page[_PAGE_COUNT_HEADER_SLICE] = page_count.to_bytes(4)
        db.deserialize(header_page + corrupt_data.ljust(page_count * PAGE_SIZE_BYTES, b"\0")[PAGE_SIZE_BYTES:])
        db.text_factory = bytes
        for page_index in range(1, page_count):
            if corrupt_data[page_index * PAGE_SIZE_BYTES] == _TABLE_LEAF_PAGE_TYPE:
                db.executescript(
                    f"PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = {page_index + 1};"
                    "PRAGMA writable_schema = RESET"
                )
                yield from _read_page_rows(db)


def _read_page_rows(db: sqlite3.Connection) -> Iterator[RecoveredRow]:
    """Read each row separately, because a long row continues in overflow pages that may be lost."""
    with suppress(sqlite3.Error):
        for rowid in db.execute("SELECT rowid FROM page").fetchall():
            with suppress(sqlite3.Error):
                yield from db.execute("SELECT rowid, * FROM page WHERE rowid = ?", rowid).fetchall()
