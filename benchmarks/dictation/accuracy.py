"""The accuracy of spoken punctuation and of clean-up, on transcripts."""

import re
from collections.abc import Callable
from pathlib import Path

import jiwer

from assistant.builtin_skills.dictation.words import find_words, join_keys
from assistant.turn_taking.inputs import DictateRequest
from benchmarks.dictation import corpus
from tests.support.dialogue_driver import DialogueDriver

type DictationFunction = Callable[[str], str]  # From a transcript to the text in an empty editor.

_MARK_VARIANTS = str.maketrans({"–": "-", "—": "-", "“": '"', "”": '"', "’": "'", "…": "...", "•": "-", " ": ""})


def create_dictation_function() -> DictationFunction:
    """Return a function that commits its transcript as the dictation key does."""
    driver = DialogueDriver()

    def dictate_transcript(transcript: str) -> str:
        driver.desktop.typed_text = ""
        driver.run_action(DictateRequest(), transcript)
        return driver.desktop.typed_text

    return dictate_transcript


def report_punctuation(dictate_transcript: DictationFunction, path: Path) -> None:
    """In the expected text of a spoken case, `\\n` is a line break."""
    altered, obeyed, exact = [], [], []
    for line_number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        match line.split("\t"):
            case ["ordinary", transcript]:
                text = dictate_transcript(transcript)
                altered.append(is_wrong := _normalize_words(text) != _normalize_words(transcript))
            case ["spoken", transcript, expected]:
                text, expected = dictate_transcript(transcript), expected.replace("\\n", "\n")
                is_wrong = _normalize_marks(text) != _normalize_marks(expected)
                obeyed.append(not is_wrong)
                exact.append(text == expected)
            case _ if not line.strip() or line.startswith("#"):
                continue
            case _:
                raise SystemExit(f"{path}:{line_number}: expected `ordinary` and one column, or `spoken` and two")
        if is_wrong:
            print(f"  {transcript!r} -> {text!r}")
    _print_rate("Ordinary uses altered", altered)
    _print_rate("Sentences with all spoken punctuation obeyed (ignoring case, spaces and the kind of dash)", obeyed)
    _print_rate("The same, character for character", exact)


def report_cleanup(dictate_transcript: DictationFunction, split: str) -> None:
    disfluent, fluent = zip(*corpus.load_disfl_qa(split), strict=True)
    cleaned = [dictate_transcript(text) for text in disfluent]
    references = [_normalize_words(text) for text in fluent]
    before, after = (jiwer.wer(references, list(map(_normalize_words, texts))) for texts in (disfluent, cleaned))
    print(f"Disfl-QA {split}, {len(fluent)} questions: word error {before:.1%} as said, {after:.1%} after clean-up")
    messages = corpus.read_sentences("test_fluent.txt")
    for label, texts in (("Fluent questions altered", fluent), ("Fluent messages with cue words altered", messages)):
        _print_rate(label, [_normalize_words(dictate_transcript(text)) != _normalize_words(text) for text in texts])
    pairs = [
        line.split("\t") for line in (corpus.TEXT_DIRECTORY / "test_repairs.tsv").read_text("utf-8").splitlines()[1:]
    ]
    results = [_normalize_words(dictate_transcript(text)) == _normalize_words(expected) for text, expected in pairs]
    _print_rate("Self-corrections in messages resolved", results)


def _normalize_words(text: str) -> str:
    return join_keys(find_words(text)).strip()


def _normalize_marks(text: str) -> str:
    return re.sub(r"-+", "-", text.lower().translate(_MARK_VARIANTS))


def _print_rate(label: str, results: list[bool]) -> None:
    if results:
        print(f"{label}: {sum(results)} of {len(results)} ({sum(results) / len(results):.1%})")
