"""Groups timed words into subtitle cues."""

import math
from collections.abc import Sequence
from itertools import pairwise

from assistant.asr.base import TimedText
from assistant.text.scripts import CLAUSE_TERMINATORS, CLOSING_MARKS, SENTENCE_TERMINATORS, compute_display_width
from assistant.text.sentences import SENTENCE_END

MAX_LINE_WIDTH = 42
MAX_CUE_SECONDS = 7.0
_MIN_CUE_SECONDS = 1.0  # A shorter cue is extended into the pause after it.
_MAX_WORD_SECONDS = 1.2  # Alignment assigns a pause to the word after it.
_MAX_PAUSE_SECONDS = 1.0  # A cue does not span a longer pause.
_SHORT_CUE_WIDTH = 16
# The cost of a break after a word. A break within a clause costs 1.
_SENTENCE_BREAK_COST, _CLAUSE_BREAK_COST = -0.2, 0.3
_SHORT_CUE_COST = 0.4


def build_cues(words: Sequence[TimedText], end_seconds: float) -> list[TimedText]:
    """Return cues of at most two lines that hold all of `words`, do not overlap, and end by `end_seconds`."""
    words = [word._replace(start_seconds=max(word[0], word.end_seconds - _MAX_WORD_SECONDS)) for word in words]
    groups = [words[start:end] for start, end in pairwise(_find_cue_boundaries(words))]
    time_limits = [*(group[0].start_seconds for group in groups[1:]), end_seconds]
    return [
        TimedText(
            group[0].start_seconds,
            min(max(group[-1].end_seconds, group[0].start_seconds + _MIN_CUE_SECONDS), time_limit),
            _wrap_words(group),
        )
        for group, time_limit in zip(groups, time_limits, strict=False)
    ]


def _find_cue_boundaries(words: Sequence[TimedText]) -> list[int]:
    """Return the word indices of the cheapest partition, from 0 to `len(words)`, by dynamic programming."""
    best_partitions = [(0.0, [0])]  # The cost and the boundaries for each prefix of `words`.
    for end in range(1, len(words) + 1):
        candidates = []
        for start in reversed(range(end)):
            if (cue_cost := _compute_cue_cost(words[start:end])) == math.inf:
                break
            cost, boundaries = best_partitions[start]
            candidates.append((cost + cue_cost + _compute_break_cost(words[end - 1]), [*boundaries, end]))
        best_partitions.append(min(candidates))
    return best_partitions[-1][1]


def _compute_cue_cost(words: Sequence[TimedText]) -> float:
    """Return a cost that favors cues of equal length, or infinity if several `words` do not fit in one cue."""
    line_widths = [compute_display_width(line) for line in _wrap_words(words).split("\n")]
    if len(words) > 1 and (
        max(line_widths) > MAX_LINE_WIDTH
        or words[-1].end_seconds - words[0].start_seconds > MAX_CUE_SECONDS
        or words[1].start_seconds - words[0].end_seconds > _MAX_PAUSE_SECONDS
    ):
        return math.inf
    width = sum(line_widths)
    return _SHORT_CUE_COST * (width < _SHORT_CUE_WIDTH) + (width / (4 * MAX_LINE_WIDTH)) ** 2


def _compute_break_cost(word: TimedText) -> float:
    last_character = word.text.rstrip(CLOSING_MARKS)[-1:] or " "
    is_abbreviation = last_character == "." and not SENTENCE_END.search(f"{word.text} ")
    if last_character in SENTENCE_TERMINATORS and not is_abbreviation:
        return _SENTENCE_BREAK_COST
    return _CLAUSE_BREAK_COST if last_character in CLAUSE_TERMINATORS else 1.0


def _wrap_words(words: Sequence[TimedText]) -> str:
    """Return `words` in one line if they fit, and otherwise in the two lines that are the most even."""
    texts = [word.text for word in words]
    line = "".join(texts).strip()
    if len(texts) == 1 or compute_display_width(line) <= MAX_LINE_WIDTH:
        return line
    splits = (("".join(texts[:index]).strip(), "".join(texts[index:]).strip()) for index in range(1, len(texts)))
    return "\n".join(min(splits, key=lambda lines: max(map(compute_display_width, lines))))
