"""Decides from the context whether words such as "period" and "scratch that" are a command or ordinary words."""

from collections.abc import Sequence
from functools import cache

from assistant.builtin_skills.dictation.span_classifier import SpanClassifier, build_feature_vector
from assistant.builtin_skills.dictation.words import Word, WordSpan, find_spans, join_keys
from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.language.en import dictation_cues
from assistant.language.en.resources import DATA_DIRECTORY

WEIGHTS_PATH = DATA_DIRECTORY / "dictation_commands.npz"
_MIN_MARK_PROBABILITY = 0.75  # A lost word is worse than a mark that is typed as a word.
_MIN_EDIT_PROBABILITY = 0.85  # An edit erases text, so it needs more evidence.
_NEIGHBOR_WORDS = 12


def find_candidates(words: Sequence[Word]) -> list[WordSpan]:
    return list(find_spans(words, dictation_cues.MARK_NAME, dictation_cues.RETRACTION, dictation_cues.DELETION))


def get_mark(words: Sequence[Word], span: WordSpan) -> str | None:
    """Return the punctuation mark that `span` names, or None if it names an edit."""
    return dictation_cues.MARKS_BY_NAME.get(join_keys(words[span.start : span.end]).strip())


def find_commands(encoder: Encoder, words: Sequence[Word]) -> list[WordSpan]:
    """Return the candidates in `words` that are meant as commands."""
    return [
        span
        for span in find_candidates(words)
        if _is_whole_sentence(words, span)
        or _load_classifier().predict_probability(extract_features(encoder, words, span))
        >= (_MIN_MARK_PROBABILITY if get_mark(words, span) else _MIN_EDIT_PROBABILITY)
    ]


def extract_features(encoder: Encoder, words: Sequence[Word], span: WordSpan) -> FloatArray:
    start, end = span
    left_words, right_words = words[max(start - _NEIGHBOR_WORDS, 0) : start], words[end : end + _NEIGHBOR_WORDS]
    left_spans, right_spans = find_candidates(left_words), find_candidates(right_words)
    left_separator = left_words[-1].separator_class if left_words else "start"
    right_separator = f"{words[end - 1].separator_class} {not right_words}"
    features = [
        "bias",
        f"left separator {left_separator}",
        f"right separator {right_separator}",
        f"separators {left_separator} {right_separator}",
        f"left word {left_words[-1].key if left_words else ''}",
        f"right word {right_words[0].key if right_words else ''}",
        f"left classes {[dictation_cues.WORD_CLASSES.get(word.key) for word in left_words[-2:]]}",
        f"right class {[dictation_cues.WORD_CLASSES.get(word.key) for word in right_words[:1]]}",
        f"capitals {[word.text.istitle() for word in (words[start], *right_words[:1])]}",
        f"other candidates {bool(left_spans)} {bool(right_spans)}",
        f"follows candidate {bool(left_spans) and left_spans[-1].end == len(left_words)}",
        f"precedes candidate {bool(right_spans) and right_spans[0].start == 0}",
    ]
    mark = get_mark(words, span)
    return build_feature_vector(encoder, words, span, [*features, *(f"{mark} {feature}" for feature in features)])


def _is_whole_sentence(words: Sequence[Word], span: WordSpan) -> bool:
    starts_sentence = span.start == 0 or words[span.start - 1].ends_sentence
    return starts_sentence and (span.end == len(words) or words[span.end - 1].ends_sentence)


@cache
def _load_classifier() -> SpanClassifier:
    return SpanClassifier.load(WEIGHTS_PATH)
