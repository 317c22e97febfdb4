"""Hybrid passage search over an SQLite FTS5 index and sentence embeddings."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from assistant.embeddings.arrays import FloatArray, IntArray, normalize_rows
from assistant.embeddings.encoder import Encoder
from assistant.language.en.lexicon import extract_keywords
from assistant.retrieval.passage import Passage, PassageKind
from assistant.storage.database import Database, DatabaseFormat
from assistant.text.tokens import split_words

INDEX_FILE_PATTERN = "documents-*.sqlite3"
_SCHEMA_VERSION = 2  # Part of the file name: an index with another schema is deleted and rebuilt.
_SCHEMA = """
CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, problem TEXT NOT NULL);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL, headings TEXT NOT NULL, kind TEXT NOT NULL, vector BLOB
);
CREATE INDEX by_path ON passages (path);
CREATE INDEX pending ON passages (id) WHERE vector IS NULL;
CREATE VIRTUAL TABLE words USING fts5(title, text, tokenize = 'porter unicode61 remove_diacritics 2')
"""
_FORMAT = DatabaseFormat("The index of the documents", _SCHEMA)
_FULL_NAME_PATTERN = re.compile(r"(?<= )[A-Z]\w+ [A-Z]\w+")
_MAX_KEYWORDS = 16
_TITLE_VECTOR_WEIGHT = 0.25  # The title's weight in a passage's embedding.
_LEXICAL_SCORE_WEIGHT = 1.2  # Added to the similarity of a passage that matches every keyword.
_TEXT_MATCH_WEIGHT, _FILE_MATCH_WEIGHT = np.float32(0.8), np.float32(0.4)  # Relative to a keyword match in the title.


@dataclass(frozen=True)
class SearchHit:
    passage: Passage
    score: float  # The sum of the lexical score and `similarity`.
    similarity: float  # Between the passage and the question without the words that only identify the file.
    keyword_coverage: float  # The fraction of the question's keywords that occur in the passage or its title.
    title_keywords: frozenset[str]  # The keywords that occur in the passage's title.
    missing_keywords: frozenset[str]  # The keywords that occur nowhere in the passage's file.


def get_index_path(cache_directory: Path, encoder_fingerprint: str) -> Path:
    return cache_directory / INDEX_FILE_PATTERN.replace("*", f"{_SCHEMA_VERSION}-{encoder_fingerprint}")


def _propagate_to_files(in_passage: NDArray[np.bool_], file_ids: IntArray) -> NDArray[np.bool_]:
    """Return whether each term (rows) occurs anywhere in the file of each passage (columns)."""
    in_file = np.zeros((len(in_passage), file_ids.max() + 1), bool)
    for file_row, passage_row in zip(in_file, in_passage, strict=True):
        file_row[file_ids[passage_row]] = True
    return in_file.take(file_ids, axis=1)


class DocumentIndex:
    """One thread writes, and any thread may search. Writes become searchable after `publish_snapshot`.

    A passage is stored before its embedding is, and until then only its keywords find it.
    """

    def __init__(self, path: Path | None, encoder: Encoder) -> None:
        self._database = Database(path, _FORMAT)
        self.encoder = encoder
        self._last_title = "", np.zeros(encoder.embedding_size, np.float32)
        self._needs_optimize = False
        self.publish_snapshot()

    def get_indexed_files(self) -> dict[Path, tuple[str, str]]:
        """Return each file's version stamp at indexing time and its skip reason, which is empty if it was parsed."""
        with self._database.acquire_connection() as connection:
            rows = connection.execute("SELECT path, stamp, problem FROM files").fetchall()
        return {Path(os.fsdecode(path)): (stamp, problem) for path, stamp, problem in rows}

    def put_file(self, path: Path, stamp: str, passages: Sequence[Passage], skip_reason: str = "") -> None:
        with self._open_write_transaction() as connection:
            self._delete_file_rows(connection, path)
            connection.execute("INSERT INTO files VALUES (?, ?, ?)", (bytes(path), stamp, skip_reason))
            for passage in passages:
                row = (bytes(path), "\n".join(passage.headings), passage.kind)
                cursor = connection.execute("INSERT INTO passages (path, headings, kind) VALUES (?, ?, ?)", row)
                connection.execute(
                    "INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)",
                    (cursor.lastrowid, passage.title, "\n".join(passage.lines)),
                )

    def remove_file(self, path: Path) -> None:
        with self._open_write_transaction() as connection:
            self._delete_file_rows(connection, path)

    def read_unembedded_passages(self, limit: int, file_path: Path | None = None) -> dict[int, Passage]:
        """Return up to `limit` passages without an embedding, by ID."""
        if file_path:
            return self._select_passages("path = ? AND +vector IS NULL", [bytes(file_path)], limit)
        return self._select_passages("vector IS NULL", [], limit)

    def encode_passage(self, passage: Passage) -> FloatArray:
        """Return the embedding of `passage`. Its title has a low weight, because many passages share it."""
        if passage.title != self._last_title[0]:
            self._last_title = passage.title, self.encoder.encode([passage.title])[0]
        return normalize_rows(self.encoder.encode([passage.text])[0] + _TITLE_VECTOR_WEIGHT * self._last_title[1])

    def put_embeddings(self, vectors_by_id: Mapping[int, FloatArray]) -> None:
        rows = [(vector.astype(np.float16).tobytes(), passage_id) for passage_id, vector in vectors_by_id.items()]
        with self._open_write_transaction() as connection:
            connection.executemany("UPDATE passages SET vector = ? WHERE id = ?", rows)

    def publish_snapshot(self) -> None:
        with self._open_write_transaction() as connection:
            if self._needs_optimize:  # FTS5 retains the terms of deleted passages until its segments are merged.
                connection.execute("INSERT INTO words (words) VALUES ('optimize')")
                self._needs_optimize = False
            rows = connection.execute(
                "SELECT id, files.rowid, ifnull(vector, zeroblob(?)) FROM passages JOIN files USING (path) ORDER BY id",
                (self.encoder.embedding_size * np.dtype(np.float16).itemsize,),
            ).fetchall()
        ids, file_ids = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2).T.copy()
        vectors = np.frombuffer(b"".join(row[2] for row in rows), np.float16).reshape(-1, self.encoder.embedding_size)
        self._snapshot = ids, file_ids, vectors.astype(np.float32)

    def read_document(self, path: Path) -> list[Passage]:
        """Return all the passages of `path` in reading order."""
        return list(self._select_passages("path = ?", [bytes(path)]).values())

    def read_section(self, passage: Passage) -> list[Passage]:
        """Return the passages that share the file and the headings of `passage`, in reading order."""
        parameters = [bytes(passage.path), "\n".join(passage.headings)]
        return list(self._select_passages("path = ? AND headings = ?", parameters).values())

    def search_passages(
        self,
        question: str,
        vector: FloatArray,
        limit: int = 3,
        min_keyword_coverage: float = 0,
        file_path: Path | None = None,
    ) -> list[SearchHit]:
        """Return up to `limit` hits, best first, or none if no passage reaches `min_keyword_coverage`."""
        ids, file_ids, vectors = self._snapshot
        rows = np.flatnonzero(np.isin(ids, self._get_passage_ids(file_path))) if file_path else np.arange(len(ids))
        if not len(rows):
            return []
        terms = list(dict.fromkeys(extract_keywords(question)))[:_MAX_KEYWORDS]
        phrases = [" ".join(extract_keywords(name)) for name in _FULL_NAME_PATTERN.findall(question)[:2]]
        in_title, in_text = (
            self._build_occurrence_matrix(column, terms + phrases, ids) for column in ("title", "text")
        )
        in_passage = in_title | in_text
        coverages = in_passage[: len(terms)].sum(axis=0) / (len(terms) or 1)
        if coverages.max() < min_keyword_coverage:
            return []
        in_file = _propagate_to_files(in_passage, file_ids)
        idf = np.log((len(ids) + 2) / (np.count_nonzero(in_passage, axis=1) + 1), dtype=np.float32)
        match_weights = np.maximum(np.maximum(in_title, in_text * _TEXT_MATCH_WEIGHT), in_file * _FILE_MATCH_WEIGHT)
        lexical_scores = _LEXICAL_SCORE_WEIGHT * (idf @ match_weights) / (idf.sum() or 1)

        def get_matching_terms(occurrences: NDArray[np.bool_]) -> frozenset[str]:
            return frozenset(itertools.compress(terms, occurrences))

        # Words that identify the file would dominate the embedding, so encode the question without them.
        file_terms = get_matching_terms(in_title[:, rows[lexical_scores[rows].argmax()]])
        focus_query = " ".join(word for word in split_words(question) if word.partition("'")[0] not in file_terms)
        if file_terms and extract_keywords(focus_query):
            vector = self.encoder.encode([focus_query])[0]
        similarities = vectors @ vector
        scores = lexical_scores + similarities
        best_rows = rows[np.argpartition(-scores[rows], np.arange(min(limit, len(rows))))[:limit]]
        passages = self._select_passages(f"id IN ({','.join('?' * len(best_rows))})", ids[best_rows].tolist())
        return [
            SearchHit(
                passage,
                float(scores[row]),
                float(similarities[row]),
                float(coverages[row]),
                get_matching_terms(in_title[:, row]),
                get_matching_terms(~in_file[:, row]),
            )
            for row in best_rows
            if (passage := passages.get(int(ids[row])))  # It may have been deleted since the snapshot.
        ]

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _open_write_transaction(self) -> Iterator[Connection]:
        with self._database.acquire_connection("saved") as connection:
            connection.execute("PRAGMA synchronous = OFF")  # The index can be rebuilt from the files.
        with self._database.begin_transaction() as connection:
            yield connection

    def _build_occurrence_matrix(self, column: str, terms: Sequence[str], ids: IntArray) -> NDArray[np.bool_]:
        """Return whether each of `terms` (rows) occurs in `column` of each passage in `ids` (columns)."""
        occurrences = np.zeros((len(terms), len(ids)), bool)
        with self._database.acquire_connection() as connection:
            for row, term in zip(occurrences, terms, strict=True):
                query = f'{column}: "{term}"'  # The quotes keep FTS5 from parsing `term` as an operator.
                (matching_ids,) = connection.execute("SELECT group_concat(rowid) FROM words(?)", (query,)).fetchone()
                row[:] = np.isin(ids, np.fromstring(matching_ids or "", np.int64, sep=","), kind="table")
        return occurrences

    def _get_passage_ids(self, path: Path) -> list[int]:
        with self._database.acquire_connection() as connection:
            return [row[0] for row in connection.execute("SELECT id FROM passages WHERE path = ?", (bytes(path),))]

    def _select_passages(self, condition: str, parameters: Sequence[object], limit: int = -1) -> dict[int, Passage]:
        with self._database.acquire_connection() as connection:
            rows = connection.execute(
                "SELECT id, path, headings, kind, text FROM passages CROSS JOIN words ON words.rowid = id "
                f"WHERE {condition} ORDER BY id LIMIT ?",
                (*parameters, limit),
            ).fetchall()
        return {
            passage_id: Passage(
                Path(os.fsdecode(path)), tuple(headings.splitlines()), PassageKind(kind), tuple(text.splitlines())
            )
            for passage_id, path, headings, kind, text in rows
        }

    def _delete_file_rows(self, connection: Connection, path: Path) -> None:
        key = (bytes(path),)
        connection.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE path = ?)", key)
        self._needs_optimize |= connection.execute("DELETE FROM passages WHERE path = ?", key).rowcount > 0
        connection.execute("DELETE FROM files WHERE path = ?", key)
