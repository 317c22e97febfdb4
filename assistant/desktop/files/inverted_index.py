"""An inverted index of file names. A search visits only the files that match a query word."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from pathlib import Path

from assistant.desktop.entities import File
from assistant.desktop.files.query import DIRECTORY_SUFFIX, FileQuery, QueryTerm, parse_query, stem_word
from assistant.text.names import tokenize_name

MAX_RESULTS = 20
_NAME_SCORE, _TYPE_SCORE, _DIRECTORY_SCORE = 3, 2, 1  # A term's score by match type.
_MIN_FUZZY_SCORE = 82


class FileTable:
    """Stores columns of numbers instead of objects, to limit memory use on a large home directory."""

    def __init__(self, home_directory: Path) -> None:
        self._home_directory = home_directory
        self._names: list[str] = []
        self._parents: list[str] = []
        self._modified_times = array("d")
        self._word_counts = array("B")
        self._directory_rows: set[int] = set()
        create_row_array = partial(array, "I")
        self._rows_by_word: dict[str, array[int]] = defaultdict(create_row_array)
        self._rows_by_suffix: dict[str, array[int]] = defaultdict(create_row_array)
        self._rows_by_parent: dict[str, array[int]] = {}
        self._parents_by_word: dict[str, list[str]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._names)

    def add(self, parent: str, name: str, modified_time: float, is_directory: bool) -> None:
        row = len(self._names)
        base_name, dot, suffix = name.rpartition(".")
        if is_directory or not dot:
            base_name, suffix = name, DIRECTORY_SUFFIX if is_directory else ""
        words = {stem_word(word) for word in tokenize_name(base_name)}
        self._names.append(name)
        self._parents.append(parent)
        self._modified_times.append(modified_time)
        self._word_counts.append(min(len(words), 255))
        if is_directory:
            self._directory_rows.add(row)
        for word in words:
            self._rows_by_word[word].append(row)
        self._rows_by_suffix[stem_word(suffix.lower())].append(row)
        if parent not in self._rows_by_parent:
            self._rows_by_parent[parent] = array("I")
            for word in {stem_word(word) for word in tokenize_name(parent.removeprefix(str(self._home_directory)))}:
                self._parents_by_word[word].append(parent)
        self._rows_by_parent[parent].append(row)

    def search_files(self, description: str, now: datetime) -> list[File]:
        query = parse_query(description, now)
        if [term.spellings[0] for term in query.terms] in (["home"], ["home", "folder"], ["home", "directory"]):
            return [File(self._home_directory, now, is_folder=True)]
        scores = self._score_rows(query)
        if query.period:
            start, end = (boundary.timestamp() for boundary in query.period)
            scores = {row: score for row, score in scores.items() if start <= self._modified_times[row] < end}
        sort_by_date = query.prefers_newest or query.period is not None
        if sort_by_date and not any(DIRECTORY_SUFFIX in term.suffixes for term in query.terms):
            scores = {row: score for row, score in scores.items() if row not in self._directory_rows}

        def get_sort_key(row: int) -> tuple[float, ...]:
            if sort_by_date:
                return (self._modified_times[row],)
            is_full_name_match = scores[row] >= _NAME_SCORE and self._word_counts[row] <= len(query.terms)
            # "My downloads" means the top-level directory, not a newer one of that name nested in a project.
            depth_score = (
                -len(self._parents[row]) if row in self._directory_rows else -len(str(self._home_directory)) - 1
            )
            return scores[row], is_full_name_match, depth_score, self._modified_times[row]

        return [self._create_file_record(row, now) for row in heapq.nlargest(MAX_RESULTS, scores, key=get_sort_key)]

    def _score_rows(self, query: FileQuery) -> dict[int, int]:
        """Return the total score of each row that matches every term of `query`."""
        if not query.terms:
            return dict.fromkeys(range(len(self)), 0) if query.period or query.prefers_newest else {}
        total_scores, *remaining_scores = self._score_terms(query.terms)
        for term_scores in remaining_scores:
            total_scores = {row: score + term_scores[row] for row, score in total_scores.items() if row in term_scores}
        return total_scores

    def _score_terms(self, terms: tuple[QueryTerm, ...]) -> Iterable[dict[int, int]]:
        """Return the scores by row for each term. Adjacent terms also match as a compound: "read me", "time sheet"."""
        scores_by_term = [self._score_term(term) for term in terms]
        for index in range(len(terms) - 1):
            compound_word = terms[index].spellings[0] + terms[index + 1].spellings[0]
            for term_scores in scores_by_term[index : index + 2]:
                term_scores.update(dict.fromkeys(self._rows_by_word.get(compound_word, ()), _NAME_SCORE))
        return [
            term_scores or self._score_fuzzy_matches(term)
            for term, term_scores in zip(terms, scores_by_term, strict=True)
        ]

    def _score_term(self, term: QueryTerm) -> dict[int, int]:
        term_scores: dict[int, int] = {}
        for word in term.spellings:
            for parent in self._parents_by_word.get(word, ()):
                term_scores.update(dict.fromkeys(self._rows_by_parent[parent], _DIRECTORY_SCORE))
        for suffix in term.suffixes:
            term_scores.update(dict.fromkeys(self._rows_by_suffix.get(stem_word(suffix), ()), _TYPE_SCORE))
        for word in term.spellings:
            term_scores.update(dict.fromkeys(self._rows_by_word.get(word, ()), _NAME_SCORE))
        return term_scores

    def _score_fuzzy_matches(self, term: QueryTerm) -> dict[int, int]:
        from rapidfuzz import fuzz, process

        word = term.spellings[0]
        if len(word) < 5 or not word.isalpha():  # Short words give false matches, such as "taxi" for "tax".
            return {}
        fuzzy_matches = process.extract(
            word, self._rows_by_word.keys(), scorer=fuzz.ratio, score_cutoff=_MIN_FUZZY_SCORE
        )
        return {row: _TYPE_SCORE for spelling, _, _ in fuzzy_matches for row in self._rows_by_word[spelling]}

    def _create_file_record(self, row: int, now: datetime) -> File:
        modified_time = datetime.fromtimestamp(self._modified_times[row], now.tzinfo)
        return File(Path(self._parents[row], self._names[row]), modified_time, row in self._directory_rows)
