"""Training examples of the repair tagger: Disfl-QA's training split, generated self-corrections, and fluent text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from random import Random

from rapidfuzz.distance import Levenshtein

from assistant.builtin_skills.dictation.repair_tagger import DISTANT_TERM, REMOVED, REPLACED
from assistant.builtin_skills.dictation.words import find_spans, find_words
from assistant.language.en.dictation_cues import EDITING_TERM, WORD_CLASSES
from assistant.nlu.models.slot_tagger import PredictedSpan
from benchmarks.dictation import corpus

type Example = tuple[str, list[PredictedSpan]]
type Piece = tuple[str, str | None]  # (text, tag)

_RESTART_TERMS = ("scratch that", "no, scratch that", "strike that", "no wait", "wait, no", "let me rephrase")
_EDITING_TERMS = (
    *("no", "no wait", "no, wait", "sorry", "I mean", "actually") * 3,
    *("wait", "wait, no", "no, sorry", "sorry, I mean", "sorry, I meant", "I meant", "or rather", "or actually"),
    *("make that", "no, make that", "actually, make that", "actually, make it", "no, make it", "actually no", "oops"),
    *("scratch that", "correction", "no, I mean", "uh, no", "um, I mean", "no, actually", "oh wait", "excuse me"),
    *("oh no, sorry", "hang on", "my mistake", "no no", "uh, sorry", "well, actually", "no weight", "er, I mean"),
)
_FILLERS = ("um", "uh", "er", "um", "uh", "erm", "you know", "like", "I mean")


def generate_examples(rng: Random) -> Iterator[Example]:
    questions = corpus.load_disfl_qa("train")
    for disfluent, fluent in questions:
        if spans := align_question(disfluent, fluent):
            yield corpus.strip_formatting(disfluent) if rng.random() < 0.1 else disfluent, spans
    for generate_pieces, count in ((_generate_repair, 4200), (_generate_restart, 250), (_generate_hesitation, 1300)):
        for _ in range(count):
            yield _build_example(generate_pieces(rng), rng)
    public_sentences = [*corpus.load_prose(), *corpus.load_requests(), *(fluent for _, fluent in questions)]
    fluent_sentences = [text for text in public_sentences if any(find_spans(find_words(text), EDITING_TERM))]
    for text in [*rng.sample(fluent_sentences, 700), *corpus.read_sentences("fluent.txt") * 11]:
        yield _build_example([(text, None)], rng, context_probability=0.55)


def align_question(disfluent: str, fluent: str) -> list[PredictedSpan]:
    """Return the spans that turn `disfluent` into `fluent` to within one word, or [] if there are none."""
    source, target = ([word.key for word in find_words(text)] for text in (disfluent, fluent))
    excess = len(source) - len(target)
    deletions = [
        (Levenshtein.distance(source[:start] + source[start + length :], target), -start, length)
        for length in range(max(excess - 1, 1), excess + 2)
        for start in range(len(source) - length)
    ]
    distance, _, length = min(deletions, default=(2, 0, 0))
    if distance:
        for repair_start in range(len(source) - 1, 2, -1):
            repair = source[repair_start:]
            for start in range(len(target) - len(repair)):
                if target[: start + len(repair)] != source[:start] + repair:
                    continue
                rest = target[start + len(repair) :]
                for end in range(start + 1, repair_start - len(rest)):
                    if source[end : end + len(rest)] == rest:
                        term = PredictedSpan(DISTANT_TERM, end + len(rest), repair_start)
                        return [PredictedSpan(REPLACED, start, end), term]
    if distance > 1:
        return []
    # Of equivalent deletions, the leftmost one ends in the editing term.
    start = min(-item[1] for item in deletions if (item[0], item[2]) == (distance, length))
    return [PredictedSpan(REMOVED, start, start + length)]


def _generate_repair(rng: Random) -> list[Piece]:
    before, wrong_value, value, after = _sample_substitution(rng)
    term = rng.choice(_EDITING_TERMS)
    left_mark, right_mark = rng.choice((",", ",", ",", ",", "", ".", "...")), rng.choice((",", ",", ",", "", "."))
    if term.endswith(("that", "it", "mean", "meant")) and rng.random() < 0.6:
        right_mark = ""
    term = f"{left_mark} {term[0].upper() + term[1:] if left_mark == '.' else term}{right_mark} "
    before_words, after_words = before.split(), after[:-1].split()
    retraced_count = min(rng.choice((0, 0, 0, 0, 0, 1, 1, 1, 2, 3, 9)), len(before_words))
    kept = " ".join([*before_words[: len(before_words) - retraced_count], ""])
    retraced = " ".join([*before_words[len(before_words) - retraced_count :], ""])
    if 0 < len(after_words) <= 5 and retraced_count < 2 and after[0] == " " and rng.random() < 0.2:
        pieces = [(kept, None), (retraced + wrong_value, REPLACED), (after[:-1], None), (term, DISTANT_TERM)]
        return [*pieces, (retraced + value + after[-1], None)]
    overrun = "".join(f" {word}" for word in after_words[: rng.choice((0, 0, 0, 1, 2))]) if after[0] == " " else ""
    return [
        (kept, None),
        (retraced + wrong_value + overrun.rstrip(",") + term, REMOVED),
        (retraced + value + after, None),
    ]


def _sample_substitution(rng: Random) -> tuple[str, str, str, str]:
    """Return (text before, wrong value, value, text after) for one value or content word of a sentence."""
    while True:
        if rng.random() < 0.65:
            template = corpus.expand_choices(rng.choice(corpus.TEMPLATES["messages"]), rng)
            if not (slots := list(re.finditer(r"<(\w+)>", template))):
                continue
            slot = rng.choice(slots)
            before, after = corpus.expand_template(f"{template[: slot.start()]}#{template[slot.end() :]}", rng).split(
                "#"
            )
            wrong_value, value = corpus.sample_value(slot[1], rng), corpus.sample_value(slot[1], rng)
        else:
            text = rng.choice(rng.choice((corpus.load_prose(), corpus.load_requests())))
            if len(words := find_words(text)) < 2:
                continue
            previous_word, word = rng.choice(list(pairwise(words)))
            if word.key in WORD_CLASSES or previous_word.separator != " ":
                continue
            before, value, after = text[: word.start], word.text, text[word.end :]
            wrong_value = rng.choice(_index_successors()[previous_word.key])
        if wrong_value != value:
            return before, wrong_value, value, after


@cache
def _index_successors() -> dict[str, list[str]]:
    """Return the content words that follow each word in the corpus."""
    successors = defaultdict(list)
    for text in (*corpus.load_prose(), *corpus.load_requests()):
        for previous_word, word in pairwise(find_words(text)):
            if word.key not in WORD_CLASSES:
                successors[previous_word.key].append(word.text)
    return successors


def _generate_restart(rng: Random) -> list[Piece]:
    abandoned = " ".join(corpus.sample_sentence(rng)[:-1].split()[: rng.randint(2, 8)]).rstrip(",")
    return [(f"{abandoned}, {rng.choice(_RESTART_TERMS)}, ", REMOVED), (corpus.sample_sentence(rng), None)]


def _generate_hesitation(rng: Random) -> list[Piece]:
    """Insert a filler or a repetition into a sentence."""
    words = corpus.sample_sentence(rng).split()
    index = rng.randrange(len(words))
    before, after = " ".join(words[:index]), " ".join(words[index:])
    repeated = words[index : min(index + rng.choice((1, 1, 2, 2, 3)), len(words) - 1)]
    if rng.random() < 0.75 and repeated and WORD_CLASSES.get(repeated[0].lower(), "number") != "number":
        return [(f"{before} ", None), (" ".join(repeated) + rng.choice((" ", ", ")), REMOVED), (after, None)]
    filler = rng.choice(_FILLERS)
    mark = "," if filler in _FILLERS[-3:] or rng.random() < 0.6 else ""
    return [(before and f"{before.rstrip(',')}{mark} ", None), (f"{filler}{mark} ", REMOVED), (after, None)]


def _build_example(pieces: Sequence[Piece], rng: Random, context_probability: float = 0.2) -> Example:
    """Join `pieces`, with a fluent sentence before or after them at random."""
    if rng.random() < context_probability:
        pieces = [(f"{corpus.sample_sentence(rng)[:-1]}{rng.choice('...,')} ", None), *pieces]
    if rng.random() < 0.15:
        pieces = [*pieces, (f" {corpus.sample_sentence(rng)}", None)]
    spans, word_count = [], 0
    for text, tag in pieces:
        start, word_count = word_count, word_count + len(find_words(text))
        if tag:
            spans.append(PredictedSpan(tag, start, word_count))
    text = "".join(text for text, _ in pieces).strip()
    is_bare = rng.random() < 0.12 and not any(
        tag and text.count(" ") <= 2 and text.endswith(", ") for text, tag in pieces
    )
    return corpus.strip_formatting(text) if is_bare else text[0].upper() + text[1:], spans
