"""Tags the self-corrections in dictated words.

In "on Tuesday, no wait, Wednesday", "Tuesday" is the reparandum, "no wait" the editing term and "Wednesday" the repair.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from assistant.builtin_skills.dictation.words import Word, WordSpan, find_sentence_end, find_spans, join_keys
from assistant.embeddings.arrays import FloatArray, normalize_rows
from assistant.embeddings.encoder import Encoder
from assistant.language.en.dictation_cues import EDITING_TERM, NEGATIVE_DETERMINER, VALUE_CLASSES, WORD_CLASSES
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.nlu.models.slot_tagger import PredictedSpan, SlotTagger

WEIGHTS_PATH = DATA_DIRECTORY / "dictation_repairs.npz"
REMOVED = "removed"  # A filler, a repetition, or a reparandum with its editing term.
# "Tuesday at five, no, Wednesday": the words from `DISTANT_TERM` to the end of the sentence replace `REPLACED`.
REPLACED, DISTANT_TERM = "replaced", "distant term"
_MIN_CONFIDENCE = 0.5
_MIN_CROSS_SENTENCE_CONFIDENCE = 0.7
_MAX_REPARANDUM_WORDS = 16
_MAX_REPETITION_WORDS = 4
_TERM_FEATURE_COUNT = 11


def tag_repairs(encoder: Encoder, words: Sequence[Word]) -> list[PredictedSpan]:
    """Return the confident spans. One that is removed contains an editing term or starts a repetition."""
    terms = [term for term in find_spans(words, EDITING_TERM) if _may_interrupt_speech(words, term)]
    repeated_indices = _find_repeated_indices(words)
    if not (terms or repeated_indices):
        return []
    sentence = encoder.encode_sentence([word.text for word in words])
    spans = _load_tagger().predict(sentence, word_cues=extract_word_features(words, sentence.word_vectors))
    return [
        span
        for span in spans
        if span.confidence >= _MIN_CONFIDENCE
        and (
            span.slot == REPLACED
            or any(_is_plausible_repair(words, span, term) for term in terms)
            or repeated_indices.issuperset(range(span.start, span.end))
        )
    ]


def _may_interrupt_speech(words: Sequence[Word], term: WordSpan) -> bool:
    """Return False where the punctuation makes `term` part of a phrase: "uh-huh", "she said no.", "tea, no milk"."""
    last_word = words[term.end - 1]
    if last_word.separator == "-" or term.end == len(words):
        return False
    if term.end - term.start > 1 or not term.start:
        return True
    if words[term.start - 1].separator == " ":
        return not last_word.ends_sentence
    return not (last_word.key == NEGATIVE_DETERMINER and last_word.separator == " ") or (
        _get_word_class(words[term.end]) != "other"
    )


def _is_plausible_repair(words: Sequence[Word], span: PredictedSpan, term: WordSpan) -> bool:
    """Return whether `span` contains `term`. A finished sentence is corrected only by words that parallel it."""
    if not (span.start < term.end and term.start < span.end < len(words)):
        return False
    if span.start >= term.start or not words[term.start - 1].ends_sentence:
        return True
    reparandum, repair = words[span.start : term.start], words[span.end : find_sentence_end(words, span.end)]
    word_class = _get_word_class(repair[0])
    return span.confidence >= _MIN_CROSS_SENTENCE_CONFIDENCE and (
        len(repair) <= len(reparandum) + 1
        or join_keys(repair[:2]) == join_keys(reparandum[:2])
        or (word_class in VALUE_CLASSES and word_class == _get_word_class(reparandum[0]))
    )


def extract_word_features(words: Sequence[Word], word_vectors: FloatArray) -> list[list[str]]:
    """Describe each word's punctuation, and its relation to the next editing term and to the repair after that."""
    term_features = [["no term"] * _TERM_FEATURE_COUNT for _ in words]
    vectors, previous_end = normalize_rows(word_vectors), 0
    for term in find_spans(words, EDITING_TERM):
        start = max(previous_end, term.start - _MAX_REPARANDUM_WORDS)
        if term.end < len(words):
            term_features[start : term.end] = _extract_term_features(words, vectors, start, term)
        previous_end = term.end
    repeated_indices = _find_repeated_indices(words)
    return [
        [
            f"separators {words[index - 1].separator_class if index else 'start'} {word.separator_class}",
            f"repeated {index in repeated_indices} {_get_word_class(word)} {word.separator_class}",
            *term_features[index],
        ]
        for index, word in enumerate(words)
    ]


def _extract_term_features(words: Sequence[Word], vectors: FloatArray, start: int, term: WordSpan) -> list[list[str]]:
    """Return `_TERM_FEATURE_COUNT` features for each of `words[start : term.end]`."""
    repair_end = find_sentence_end(words, term.end)
    repair_keys = [word.key for word in words[term.end : repair_end]][:_MAX_REPARANDUM_WORDS]
    repair_class = _get_word_class(words[term.end])
    similarities = vectors[: term.end] @ vectors[term.end]
    anchor_index = start + int(np.argmax(similarities[start : term.start])) if start < term.start else term.start
    anchor_match = _describe_match(words[anchor_index], words[term.end], similarities[anchor_index])
    last_key = words[term.start - 1].key if term.start else ""
    # The reparandum's length if it ends in the same word as the repair: "two boxes, no, three boxes".
    parallel_length = repair_keys.index(last_key) + 1 if last_key in repair_keys else None
    left_separator = words[term.start - 1].separator_class if term.start else "start"
    term_text = join_keys(words[term.start : term.end])
    rows = []
    for index in range(start, term.end):
        distance, word = max(term.start - index, 0), words[index]
        region = "term" if not distance else f"anchor{np.sign(index - anchor_index)}"
        rows.append(
            [
                f"distance {min(distance, 9)}",
                f"term {term_text}{min(distance, 2)}",
                f"term separators {left_separator} {words[term.end - 1].separator_class} {min(distance, 2)}",
                f"region {region} {anchor_match}",
                f"anchor distance {region} {min(term.start - anchor_index, 6)} {min(len(repair_keys), 4)}",
                f"match {_describe_match(word, words[term.end], similarities[index])} {min(distance, 3)}",
                f"classes {_get_word_class(word) if distance else 'term'} {repair_class}",
                f"in repair {word.key in repair_keys} {[words[index + 1].key] == repair_keys[1:2]}",
                f"parallel {parallel_length and np.sign(distance - parallel_length)} {bool(distance)}",
                f"repair length {np.sign(distance - len(repair_keys))} {min(len(repair_keys), 5)}",
                f"earlier sentence {any(item.ends_sentence for item in words[index : max(term.start - 1, 0)])}",
            ]
        )
    return rows


def _describe_match(word: Word, repair_word: Word, similarity: float) -> str:
    if word.key == repair_word.key:
        return f"same {_get_word_class(word)}"
    is_same_class = _get_word_class(word) == _get_word_class(repair_word)
    return f"{is_same_class and _get_word_class(word)} {int(similarity * 6)}"


def _get_word_class(word: Word) -> str:
    if word.text[0].isdigit():
        return "number"
    return WORD_CLASSES.get(word.key) or ("name" if word.text.istitle() else "other")


def _find_repeated_indices(words: Sequence[Word]) -> set[int]:
    """Return the indices of the first copy of each repetition. A repeated number is a digit sequence."""
    keys = [word.key for word in words]
    return {
        index
        for length in range(1, _MAX_REPETITION_WORDS + 1)
        for start in range(len(keys) - 2 * length + 1)
        if keys[start : start + length] == keys[start + length : start + 2 * length]
        and _get_word_class(words[start]) != "number"
        for index in range(start, start + length)
    }


@cache
def _load_tagger() -> SlotTagger:
    return SlotTagger.load(WEIGHTS_PATH)
