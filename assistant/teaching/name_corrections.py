"""Misrecognized names: detect them in a user's correction, and replace them in later transcripts."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher

from assistant.language.en import control_acts
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from assistant.language.en.numbers import NUMBER
from assistant.language.en.phonetics import compute_name_similarity
from assistant.language.en.tokenizer import tokenize
from assistant.storage.lessons import Lesson
from assistant.teaching.placeholders import TokenSpan, replace_spans
from assistant.text.tokens import Tokens, detokenize, get_token_texts, join_normalized

type VocabularyPredicate = Callable[[str], bool]  # Returns whether a word is a common one.

_MAX_NAME_TOKENS = 3
_HOMOPHONE_SIMILARITY = 0.84
_VARIANT_SIMILARITY = 0.8  # "Shivonne" for "Shivon"
_MIN_PHONETIC_SIMILARITY = 0.45
_MIN_SPAN_SCORE = 0.55
# Added to a span's phonetic similarity if it looks like a name, equals a whole item, or lies in a slot.
_NAME_BONUS, _ITEM_BONUS, _SLOT_BONUS = 0.4, 0.55, 0.22


@dataclass(frozen=True)
class NameCorrection:
    """`sentence[start:end]` is a misrecognition of `name`."""

    sentence: Tokens
    start: int
    end: int
    name: Tokens

    @property
    def misheard_tokens(self) -> Tokens:
        return self.sentence[self.start : self.end]

    @property
    def corrected_text(self) -> str:
        return replace_spans(self.sentence, {TokenSpan(self.start, self.end): detokenize(self.name)})

    @property
    def similarity(self) -> float:
        return compute_name_similarity(join_normalized(self.misheard_tokens), join_normalized(self.name))

    def get_replaceable_text(self, is_in_vocabulary: VocabularyPredicate, is_user_confirmed: bool) -> str:
        """Return the misheard text if it is safe to replace everywhere, otherwise "".

        A lesson for "Joan" must not make it impossible to say "John". `is_user_confirmed` means that the user reported
        the misrecognition. It relaxes the check, because the spelling of many names does not predict their sound.
        """
        return (
            join_normalized(self.misheard_tokens)
            if self._is_safe_to_replace(is_in_vocabulary, is_user_confirmed)
            else ""
        )

    def _is_safe_to_replace(self, is_in_vocabulary: VocabularyPredicate, is_user_confirmed: bool) -> bool:
        is_proper_name = all(token.surface.istitle() for token in self.misheard_tokens)
        if not all(map(is_in_vocabulary, get_token_texts(self.misheard_tokens))):
            return self.similarity >= _MIN_PHONETIC_SIMILARITY or (
                is_user_confirmed and (is_proper_name or self.name[0].surface.istitle())
            )
        if len(self.misheard_tokens) == 1 or is_proper_name:
            return is_proper_name and self.similarity >= _HOMOPHONE_SIMILARITY
        return is_user_confirmed and self.name[0].surface.istitle()  # "shove on"


def find_changed_name(
    sentence: Tokens, repetition: Tokens, is_in_vocabulary: VocabularyPredicate
) -> NameCorrection | None:
    """Return a correction if `repetition` differs from `sentence` only in a name."""
    changes = [
        opcode
        for opcode in SequenceMatcher(None, get_token_texts(sentence), get_token_texts(repetition)).get_opcodes()
        if opcode[0] != "equal"
    ]
    if len(changes) != 1 or changes[0][0] != "replace":
        return None
    _, start, end, name_start, name_end = changes[0]
    name = repetition[name_start:name_end]
    is_name_like = all(_is_name_like(repetition, index, is_in_vocabulary) for index in range(name_start, name_end))
    if (
        is_name_like
        and len(name) < len(repetition)
        and end - start <= _MAX_NAME_TOKENS
        and is_name(name, is_in_vocabulary)
    ):
        return NameCorrection(sentence, start, end, name)
    return None


def match_standalone_name(
    misheard_tokens: Tokens, name: Tokens, is_in_vocabulary: VocabularyPredicate
) -> NameCorrection | None:
    """Return a correction if `name` is a bare name and `misheard_tokens` can be a misrecognition of it."""
    correction = NameCorrection(misheard_tokens, 0, len(misheard_tokens), name)
    is_rare = not all(map(is_in_vocabulary, get_token_texts(name) + get_token_texts(misheard_tokens)))
    is_plausible = (
        0 < len(misheard_tokens) <= _MAX_NAME_TOKENS
        and is_name(name, is_in_vocabulary)
        and (is_rare or correction.similarity >= _MIN_PHONETIC_SIMILARITY)
    )
    return (
        correction
        if is_plausible and name[0].surface[0].isupper() and join_normalized(misheard_tokens) != join_normalized(name)
        else None
    )


def find_misheard_name(
    sentence: Tokens, name: Tokens, is_in_vocabulary: VocabularyPredicate, slot_items: Collection[str], free_text: str
) -> NameCorrection | None:
    """Find the span of `sentence` that the standalone `name` corrects.

    `slot_items` and `free_text` are the slot values that were parsed from `sentence`.
    """
    if not is_name(name, is_in_vocabulary) or f" {join_normalized(name)} " in f" {join_normalized(sentence)} ":
        return None

    def score_correction(correction: NameCorrection) -> float:
        is_name_like = all(
            _is_name_like(sentence, index, is_in_vocabulary) for index in range(correction.start, correction.end)
        )
        misheard_text = join_normalized(correction.misheard_tokens)
        is_in_slot = any(f" {misheard_text} " in f" {value} " for value in (*slot_items, free_text))
        return (
            correction.similarity
            + _NAME_BONUS * is_name_like
            + _ITEM_BONUS * (misheard_text in slot_items)
            + _SLOT_BONUS * is_in_slot
        )

    spans = (
        (index, index + size) for size in range(1, _MAX_NAME_TOKENS + 1) for index in range(len(sentence) - size + 1)
    )
    candidates = (NameCorrection(sentence, start, end, name) for start, end in spans)
    best_candidate = max(
        (
            candidate
            for candidate in candidates
            if not set(get_token_texts(candidate.misheard_tokens)) <= set(get_token_texts(name))
        ),
        key=score_correction,
        default=None,
    )
    return best_candidate if best_candidate and score_correction(best_candidate) >= _MIN_SPAN_SCORE else None


def is_name(tokens: Tokens, is_in_vocabulary: VocabularyPredicate) -> bool:
    if not 0 < len(tokens) <= _MAX_NAME_TOKENS or control_acts.is_clause(tokens):
        return False
    if any(grammar.find_spans(get_token_texts(tokens)) for grammar in (NUMBER, MOMENT, DURATION)):
        return False
    return all(token.surface[0].isupper() or not is_in_vocabulary(token.text) for token in tokens)


def apply_name_corrections(
    text: str, lessons: Iterable[Lesson], is_in_vocabulary: VocabularyPredicate, is_in_slot: Callable[[str, str], bool]
) -> str:
    """Replace misrecognized names in `text`. Common words are replaced only if `is_in_slot(corrected_text, name)`."""
    name_lessons = [lesson for lesson in lessons if lesson.name]
    input_words = [word.partition("'")[0] for word in get_token_texts(tokenize(text))] if name_lessons else []
    taught_words = {word for lesson in name_lessons for word in get_token_texts(tokenize(lesson.name))}
    rare_words = {
        word for word in input_words if word.isalpha() and word not in taught_words and not is_in_vocabulary(word)
    }
    for lesson in reversed(name_lessons):
        misheard_text = lesson.misheard
        if not misheard_text or misheard_text in taught_words:
            continue
        if misheard_text.split()[0].partition("'")[0] in input_words:
            corrected_text = _replace_all(text, misheard_text, lesson.name)
            is_common_phrase = " " in misheard_text and all(map(is_in_vocabulary, misheard_text.split()))
            text = text if is_common_phrase and not is_in_slot(corrected_text, lesson.name) else corrected_text
        for word in [
            word
            for word in rare_words
            if word[0] == misheard_text[0] and compute_name_similarity(word, misheard_text) >= _VARIANT_SIMILARITY
        ]:
            text = _replace_all(text, word, lesson.name)
    return text


def _replace_all(text: str, misheard_text: str, name: str) -> str:
    return re.sub(
        r"\b" + r"[\s,-]+".join(map(re.escape, misheard_text.split())) + r"\b", lambda _: name, text, flags=re.I
    )


def _is_name_like(sentence: Tokens, index: int, is_in_vocabulary: VocabularyPredicate) -> bool:
    return _is_capitalized(sentence, index) or (
        sentence[index].text.isalpha() and not is_in_vocabulary(sentence[index].text)
    )


def _is_capitalized(sentence: Tokens, index: int) -> bool:
    return index > 0 and sentence[index].surface[0].isupper() and sentence[index].text.partition("'")[0] != "i"
