"""Applies the user's vocabulary, replacements and snippets."""

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize

from assistant.language.en.dictation_cues import SNIPPET_PREFIX
from assistant.text.spelling import find_phrase, make_spelling_key


def apply_vocabulary_spelling(text: str, vocabulary: Iterable[str]) -> str:
    """Restore the spelling of each `vocabulary` term, however ASR split, capitalised or accented it."""
    for term in vocabulary:
        letter_patterns = [f"[{char}{normalize('NFD', char)[0]}]" for char in term if char.isalnum()]
        # Skip terms such as "IT" and "Will": they are also common words, and ASR capitalises simple names itself.
        if (
            len(letter_patterns) > 2
            and term[-1].isalnum()
            and not (term.isascii() and term.isalpha() and term[1:].islower())
        ):
            text = re.sub(
                rf"\b{'[ .-]?'.join(letter_patterns)}\b", term.replace("\\", r"\\"), text, flags=re.IGNORECASE
            )
    return text


def apply_replacements(text: str, replacements: Mapping[str, str]) -> str:
    """Replace whole words in one pass, so that no replacement is replaced again. The longest phrase takes priority."""
    text_key = make_spelling_key(text)
    matches = [
        (span, replacement)
        for phrase, replacement in replacements.items()
        if make_spelling_key(phrase) in text_key
        for span in find_phrase(text, phrase)
    ]
    parts, offset = [], 0
    for span, replacement in sorted(matches, key=lambda match: (match[0].start, -match[0].end)):
        if span.start >= offset:
            parts += [text[offset : span.start], replacement]
            offset = span.end
    return "".join(parts) + text[offset:]


def find_snippet(transcript: str, snippets: Mapping[str, str]) -> str | None:
    """Return the snippet whose name is the whole of `transcript`, with or without "insert" before it."""
    prefix = SNIPPET_PREFIX.match(transcript)
    keys = {make_spelling_key(transcript), make_spelling_key(transcript[prefix.end() if prefix else 0 :])}
    return next((text for name, text in snippets.items() if make_spelling_key(name) in keys), None)
