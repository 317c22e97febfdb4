"""A slot type for a closed set of values, which are found in a sentence despite small differences in spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from assistant.entities.grammar import EntitySpan
from assistant.language.en.references import fold_name_word
from assistant.nlu.slot_types import EntitySlot

_MAX_NAME_WORDS = 9
_EXACT_PREFIX_LENGTH = 2  # A near match must begin with the same characters.
_CHARACTERS_PER_EDIT = 6
_MAX_EDITS = 2
_MAX_DESCRIBED_VALUES = 12


class Catalog(EntitySlot):
    """One of `values`. `aliases` maps a value to its other names."""

    def __init__(self, values: Iterable[str], aliases: Mapping[str, Iterable[str]] | None = None) -> None:
        values = list(dict.fromkeys(values))
        names = {alias: value for value in values for alias in (aliases or {}).get(value, ())}
        description = "one of: " + ", ".join(values) if len(values) <= _MAX_DESCRIBED_VALUES else "a name"
        super().__init__(_NameIndex(names | {value: value for value in values}), description)


class _NameIndex:
    def __init__(self, value_by_name: Mapping[str, str]) -> None:
        self._value_by_key = {_build_key(name): value for name, value in value_by_name.items()}
        self._keys_by_prefix: dict[str, list[str]] = defaultdict(list)
        for key in self._value_by_key:
            self._keys_by_prefix[key[:_EXACT_PREFIX_LENGTH]].append(key)

    def parse(self, text: str) -> str | None:
        match = self._match_key(_build_key(text))
        return match[1] if match else None

    def find_spans(self, words: Sequence[str]) -> list[EntitySpan[str]]:
        """Return the best match at each position, from left to right."""
        word_keys = [_build_key(word) for word in words]
        spans: list[EntitySpan[str]] = []
        for start, first_key in enumerate(word_keys):
            prefix = "".join(word_keys[start : start + _EXACT_PREFIX_LENGTH + 1])[:_EXACT_PREFIX_LENGTH]
            is_candidate = prefix in self._keys_by_prefix or first_key in self._value_by_key
            if not (first_key and is_candidate) or (spans and start < spans[-1].end):
                continue
            matches = [
                (match[0], -end, match[1])
                for end in range(start + 1, min(len(words), start + _MAX_NAME_WORDS) + 1)
                if (match := self._match_key("".join(word_keys[start:end])))
            ]
            if matches:
                _, negated_end, value = max(matches)
                spans.append(EntitySpan(start, -negated_end, value))
        return spans

    def _match_key(self, key: str) -> tuple[int, str] | None:
        """Return the score and the value of the nearest name. The score grows with its length, and falls per edit."""
        from rapidfuzz import distance, process

        if key in self._value_by_key:
            return len(key), self._value_by_key[key]
        if not (max_edits := min(_MAX_EDITS, len(key) // _CHARACTERS_PER_EDIT)):
            return None
        keys = self._keys_by_prefix.get(key[:_EXACT_PREFIX_LENGTH], ())
        match = process.extractOne(key, keys, scorer=distance.OSA.distance, score_cutoff=max_edits)
        return (len(match[0]) - 2 * int(match[1]), self._value_by_key[match[0]]) if match else None


@lru_cache(maxsize=8192)
def _build_key(text: str) -> str:
    """Return the form in which names are compared. It has no spaces, so "guest house" equals "guesthouse"."""
    return "".join(map(fold_name_word, re.findall(r"[\w'’]+", text)))
