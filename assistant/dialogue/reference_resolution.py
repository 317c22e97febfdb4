"""Resolve a reference to one of several entities: by name, by list position, or by pronoun."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from assistant.dialogue.plan import AmbiguousReferenceError, Choice
from assistant.language.en import references
from assistant.language.en.lexicon import extract_keywords
from assistant.language.en.phonetics import match_names
from assistant.language.en.tokenizer import tokenize
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import RequestChoice
from assistant.text.tokens import join_normalized

_SHORTLIST_SIZE = 40
_KEY_PATTERN = re.compile(r"#\d+")  # A button identifies a choice by its key.


@dataclass(frozen=True)
class ReferenceResolver:
    transcript: str = ""  # The text of the command.
    recent_keys: Sequence[Hashable] = ()  # The choices that the command's skill mentioned last, in order.
    selected_keys: Sequence[Hashable] = ()  # The user's answers to disambiguation prompts.
    preamble: str = ""  # "the pasta is done", before "cancel that timer".
    exception: str = ""  # What a destructive command must keep.
    is_permanent: bool = False  # A destructive command must bypass the trash.

    def resolve_choices[T](self, choices: Sequence[Choice[T]], name: str | None, question: str, many: bool) -> list[T]:
        """Return the values that `name` and the transcript select. Raises AmbiguousReferenceError if several fit."""
        if self.selected_keys and not any(choice.identity in self.selected_keys for choice in choices):
            return []  # The selected choice was removed while the prompt was open.
        if name and name.startswith("#") and name[1:].isdigit():
            return [choice.value for choice in choices if str(choice.identity) == name[1:]]
        candidates, select_all = self._find_candidates(choices, _normalize_text(name or ""), many)
        selected = [choice for choice in candidates if choice.identity in self.selected_keys]
        if len(candidates) > 1 and not (selected or select_all):
            request = RequestChoice(question, [choice.name for choice in candidates])
            raise AmbiguousReferenceError(render_act(request), candidates, many)
        return [choice.value for choice in selected or candidates]

    def _find_candidates[T](self, choices: Sequence[Choice[T]], name: str, many: bool) -> tuple[list[Choice[T]], bool]:
        """Return the choices that fit normalized `name`, and whether the user means all of them."""
        transcript = _normalize_text(self.transcript)
        is_anaphoric = (not name or references.is_bare_pronoun(name)) and (
            references.has_pronoun(transcript) or references.has_demonstrative(transcript)
        )
        if is_anaphoric and (antecedents := _match_by_preamble(choices, self.preamble)):
            return antecedents, False
        if reference := references.parse_reference(name):
            select_all = many and reference.is_universal
            index = reference.list_index
            return self._filter_by_reference(choices, index, select_all, transcript, is_named=False), select_all
        candidates = _match_by_name(choices, name) if name else _match_by_alias(choices, transcript) or choices
        context = transcript.replace(name, "")
        select_all = many and references.has_universal_quantifier(context)
        index = references.find_position_index(context)
        return self._filter_by_reference(candidates, index, select_all, context, is_named=bool(name)), select_all

    def _filter_by_reference[T](
        self, candidates: Sequence[Choice[T]], index: int | None, select_all: bool, transcript: str, is_named: bool
    ) -> list[Choice[T]]:
        """Narrow `candidates` by a referring expression: "them", "the second", "the other", "it"."""
        by_identity = {choice.identity: choice for choice in candidates}
        recent = [by_identity[key] for key in self.recent_keys if key in by_identity]
        if select_all:
            return recent if references.has_plural_anaphor(transcript) and len(recent) > 1 else list(candidates)
        if index is not None:
            return _select_by_index(recent if len(recent) > max(index, 1) else candidates, index)
        if references.refers_to_other(transcript) and self.recent_keys:
            return [choice for choice in candidates if choice not in recent]
        if is_named:
            return list(candidates)
        if self.recent_keys and references.has_pronoun(transcript):
            return recent  # Empty if the antecedent was removed: the pronoun must not bind to another entity.
        if len(recent) == 1 and (references.has_demonstrative(transcript) or not references.has_determiner(transcript)):
            return recent
        return list(candidates)


def resolve_disambiguation(ambiguity: AmbiguousReferenceError, transcript: str) -> list[Hashable]:
    """Return the identities of the choices that `transcript` selects; none if it does not answer the prompt."""
    return [choice.identity for choice in _match_answer(ambiguity, transcript)]


def match_description[T](choices: Sequence[Choice[T]], description: str) -> list[Choice[T]]:
    """Return every choice that `description` fits: by time, position, name, or any of its keywords."""
    text = _normalize_text(description)
    if matches := _match_by_predicate(choices, description.lower()):
        return matches
    if (index := references.find_position_index(text)) is not None and index < len(choices):
        return [choices[index]]
    stems = _extract_stems(text)
    shared_counts = [len(stems & _extract_stems(" ".join([choice.name, *choice.aliases]))) for choice in choices]
    best_count = max(shared_counts, default=0)
    if not best_count:
        return _match_by_name(choices, text)
    exact_matches = [choice for choice in choices if references.extract_name_words(text) in _tokenize_names(choice)]
    return exact_matches or [
        choice for choice, count in zip(choices, shared_counts, strict=True) if count == best_count
    ]


def is_reference(name: str) -> bool:
    """Return whether `name` is a pronoun, a position or a button's key, rather than a name."""
    return bool(_KEY_PATTERN.fullmatch(name) or references.parse_reference(_normalize_text(name)))


def mentions_choice(text: str, choice: Choice[object]) -> bool:
    return bool(_match_by_preamble([choice], text))


def find_matching_choices[T](choices: Sequence[Choice[T]], name: str) -> list[Choice[T]]:
    """Return every choice that `name` matches, or all `choices` if it is a reference."""
    query = _normalize_text(name)
    return list(choices) if references.parse_reference(query) else _match_by_name(choices, query, prefer_exact=False)


def _match_answer(ambiguity: AmbiguousReferenceError, transcript: str) -> Sequence[Choice[object]]:
    answer, choices = _normalize_text(transcript), ambiguity.choices
    if exact_matches := [choice for choice in choices[:_SHORTLIST_SIZE] if _normalize_text(choice.name) == answer]:
        return exact_matches[:1]
    reference = references.parse_reference(answer)
    if reference and reference.is_universal:
        return choices if ambiguity.allows_multiple else []
    if reference and reference.list_index is not None:
        return _select_by_index(choices, reference.list_index)
    if matches := (
        _match_by_predicate(choices, transcript.lower())
        or _match_by_name(choices, answer)
        or _match_by_alias(choices, answer)
    ):
        return matches if len(matches) == 1 else []
    if (index := references.find_position_index(answer)) is None:
        index = references.parse_cardinal_index(answer)
    return [] if index is None else _select_by_index(choices, index)


def _select_by_index[T](choices: Sequence[Choice[T]], index: int) -> list[Choice[T]]:
    """Return the choice at `index` as a list, which is empty if `index` is out of range."""
    return list(choices[index:][:1])


def _match_by_predicate[T](choices: Sequence[Choice[T]], transcript: str) -> list[Choice[T]]:
    return [choice for choice in choices if choice.answers_to and choice.answers_to(transcript)]


def _match_by_name[T](choices: Sequence[Choice[T]], query: str, prefer_exact: bool = True) -> list[Choice[T]]:
    """Return the exact matches of `query`, else the names that contain it, else the nearest in sound and spelling."""
    query_words = references.extract_name_words(query)
    named_choices = [(choice, _tokenize_names(choice)) for choice in choices]
    if prefer_exact and (exact_matches := [choice for choice, names in named_choices if query_words in names]):
        return exact_matches
    stems = references.stem_name_words(query_words)
    if partial_matches := [
        choice for choice, names in named_choices if any(stems <= references.stem_name_words(name) for name in names)
    ]:
        return partial_matches
    all_names = {" ".join(name) for _, names in named_choices for name in names}
    nearest_names = _find_nearest_names(" ".join(query_words), all_names)
    return [choice for choice, names in named_choices if any(" ".join(name) in nearest_names for name in names)]


def _find_nearest_names(query: str, names: set[str]) -> set[str]:
    """Shortlist `names` by spelling first, because phonetic comparison is slow."""
    from rapidfuzz import fuzz, process

    shortlist = process.extract(query, sorted(names), scorer=fuzz.partial_ratio, limit=_SHORTLIST_SIZE)
    return set(match_names(query, [name for name, _, _ in shortlist]))


def _match_by_alias[T](choices: Sequence[Choice[T]], transcript: str) -> list[Choice[T]]:
    """Return the choices with an alias that occurs in `transcript`."""
    padded = f" {transcript} "
    return [choice for choice in choices if any(f" {alias.lower()} " in padded for alias in choice.aliases)]


def _match_by_preamble[T](choices: Sequence[Choice[T]], preamble: str) -> list[Choice[T]]:
    """Return the choices with an alias that shares a keyword with `preamble`."""
    stems = _extract_stems(preamble)
    return [choice for choice in choices if stems & _extract_stems(" ".join(choice.aliases))] if stems else []


def _tokenize_names[T](choice: Choice[T]) -> list[list[str]]:
    return [words for name in (*choice.aliases, choice.name) if (words := references.extract_name_words(name))]


def _extract_stems(text: str) -> set[str]:
    return references.stem_name_words(extract_keywords(text))


def _normalize_text(text: str) -> str:
    return join_normalized(tokenize(text))
