"""Training examples of the spoken command classifier and the sentence boundary classifier."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from assistant.builtin_skills.dictation.spoken_commands import find_candidates
from assistant.builtin_skills.dictation.words import Word, WordSpan, find_words
from assistant.language.en.dictation_cues import WORD_CLASSES
from benchmarks.dictation import corpus

type Example = tuple[list[Word], WordSpan, bool]  # The label is whether the span is a command.

_SPOKEN_NAMES = {
    ",": "{comma|comma|comma|comma|comma|comma|comma|comma|comma|Kama}",
    ".": "{period|period|period|full stop}",
    "?": "question mark",
    "!": "exclamation {mark|point}",
    ";": "{semicolon|semicolon|semi-colon}",
    ":": "colon",
    "…": "{ellipsis|dot dot dot}",
    "-": "{hyphen|hyphen|dash}",
    "–": "dash",
    "_": "underscore",
    "/": "forward slash",
    "\\": "backslash",
    "@": "at sign",
    "&": "ampersand",
    "*": "asterisk",
    "“": "{open quote|open quote|open quotes|begin quote}",
    "”": "{close quote|close quote|end quote|unquote}",
    "(": "open {bracket|parenthesis|paren|parentheses}",
    ")": "close {bracket|parenthesis|paren|parentheses}",
    "\n": "{new line|new line|new line|newline}",
    "\n\n": "new paragraph",
    "•": "{bullet point|bullet point|bullet point|new bullet|next bullet}",
    "⌫": "{scratch|scratch|scratch|strike} that",
    "⌦": "{delete|delete|remove|erase} {the last|the last|last|that|the previous} "
    "{word|sentence|line|paragraph|two words}",
}
_MARK = re.compile(rf" *(\n\n|(?!\.com)[{re.escape(''.join(_SPOKEN_NAMES))}]) *")
_NOUN_NAMES = (
    *("period", "colon", "dash") * 3,
    *("comma", "full stop", "question mark", "new line", "underscore", "hyphen", "semicolon", "bullet point"),
    *("new paragraph", "exclamation mark", "exclamation point", "ellipsis", "forward slash", "at sign", "asterisk"),
    *("open bracket", "close quote", "open quote", "close parenthesis"),
)


def generate_command_examples(rng: Random, ordinary_sentences: Sequence[str]) -> Iterator[Example]:
    for _ in range(1500):
        yield from _speak_marks(" ".join(corpus.sample_sentence(rng) for _ in range(rng.choice((1, 2, 2)))), rng)
    for _ in range(2000):
        yield from _speak_marks(corpus.expand_template(rng.choice(corpus.TEMPLATES["punctuated"]), rng), rng)
    for _ in range(400):
        template = "{<message>|<message>|<clause>|}{⌫|⌦}{||<message>}"
        yield from _speak_marks(corpus.expand_template(template, rng), rng, marks="⌫⌦")
    for _ in range(250):  # A phrase that starts with the mark that ends the previous phrase.
        yield from _speak_marks(corpus.expand_template("{,|.|.|?|\n|\n\n}{|\n}<message>", rng), rng)
    generated = [corpus.expand_template(rng.choice(corpus.TEMPLATES["ordinary"]), rng) for _ in range(1700)]
    for text in [*ordinary_sentences * 6, *generated, *_substitute_nouns(rng, 1300)]:
        if rng.random() < 0.2:
            text = f"{corpus.sample_sentence(rng)} {text}"
        if rng.random() < 0.15:
            text = f"{text} {corpus.sample_sentence(rng)}"
        yield from _speak_marks(text, rng, marks=",.?" if rng.random() < 0.15 else "")
    for text in _generate_rare_marks(rng, 1500):
        yield from _speak_marks(text, rng, marks=None if rng.random() < 0.4 else ":;–-_")
    for _ in range(350):  # Another candidate nearby is no evidence of a command unless it is one itself.
        yield from _speak_marks(" ".join(rng.sample(ordinary_sentences, 2)), rng, marks="")
    for _ in range(900):
        yield from _speak_marks(corpus.expand_template(rng.choice(corpus.TEMPLATES["nouns"]), rng), rng, marks="")


def generate_boundary_examples(rng: Random, count: int) -> Iterator[tuple[list[Word], int, bool]]:
    """Yield (words, index, whether `words[index]` continues the sentence before it)."""
    for _ in range(count):
        first_words, second_words = (find_words(corpus.sample_sentence(rng)) for _ in range(2))
        inner_indices = [index + 1 for index, word in enumerate(first_words[:-1]) if word.separator == " "]
        if inner_indices and rng.random() < 0.5:
            context = second_words if rng.random() < 0.3 else []
            yield [*context, *first_words], len(context) + rng.choice(inner_indices), True
        else:
            yield [*first_words, *second_words], len(first_words), False


def find_lowercase_words() -> list[str]:
    """Return the words that are rarely capitalized inside a sentence."""
    questions = [fluent for _, fluent in corpus.load_disfl_qa("train")]
    rng = Random(0)
    texts = [*corpus.load_prose(), *questions, *(corpus.sample_value("message", rng) for _ in range(2000))]
    counts = Counter(word.text for text in texts for word in find_words(text)[1:])
    return sorted(
        word
        for word, count in counts.items()
        if word.islower() and not re.match(r"i\b|.*\d", word) and count > 2 * counts[word.capitalize()]
    )


def _generate_rare_marks(rng: Random, count: int) -> Iterator[str]:
    """Yield texts with the marks that the corpus seldom has, between arbitrary words and clauses."""
    questions = [fluent for _, fluent in corpus.load_disfl_qa("train")]
    hyphenated = [text for text in (*corpus.load_prose(), *questions) if re.search("[a-z]-[a-z]", text)]
    content_words = sorted({word.key for text in corpus.load_prose() for word in find_words(text)} - set(WORD_CLASSES))
    for _ in range(count):
        template = rng.choice(corpus.TEMPLATES["rare_marks"])
        template = re.sub("<word>", lambda _: rng.choice(content_words), template)
        yield rng.choice(hyphenated) if rng.random() < 0.1 else corpus.expand_template(template, rng)


def _substitute_nouns(rng: Random, count: int) -> Iterator[str]:
    """Put a command's name in place of a content word that follows a word at which no clause ends."""
    sentences = [(text, find_words(text)) for text in (*corpus.load_prose(), *rng.sample(corpus.load_requests(), 5000))]
    counts = Counter(word.key for _, words in sentences for word in words)
    final_counts = Counter(word.key for _, words in sentences for word in words if word.separator != " ")
    positions = [
        (text, word)
        for text, words in sentences
        for index, word in enumerate(words[1:], 1)
        if counts[previous_key := words[index - 1].key] >= 8
        and final_counts[previous_key] < 0.02 * counts[previous_key]
        and any(WORD_CLASSES.get(item.key) == "determiner" for item in words[max(index - 2, 0) : index])
        and word.key not in WORD_CLASSES
    ]
    for text, word in rng.sample(positions, count):
        yield text[: word.start] + rng.choice(_NOUN_NAMES) + text[word.end :]


def _speak_marks(text: str, rng: Random, marks: str | None = None) -> Iterator[Example]:
    """Replace `marks`, or every mark for None, with their names, in one of the styles in which Whisper writes them."""
    styles, weights = ("bare", "sentence", "punctuated"), (1, 0, 5) if marks == "" else (3, 2, 4)
    [style] = rng.choices(styles, weights)
    transcript, command_offsets = "", set()
    for index, piece in enumerate(_MARK.split(text)):
        if index % 2 == 0:
            is_capitalized = transcript.endswith((". ", "? ")) and piece
            piece = piece[0].upper() + piece[1:] if is_capitalized else piece
            transcript += piece.lower() if style == "bare" else piece
        elif marks is not None and piece not in marks:
            transcript += piece if piece == "-" else " " if style == "bare" else f"{piece} "
        else:
            name, own_mark = corpus.expand_choices(_SPOKEN_NAMES[piece], rng), piece if piece in "?," else "."
            left_mark, right_mark = "", ""
            if style == "punctuated":
                left_mark, right_mark = rng.choice(("", "", ",", ",", own_mark)), rng.choice(("", ",", ",", own_mark))
            if transcript and not transcript.endswith(" "):
                transcript += f"{left_mark} "
            command_offsets.add(len(transcript))
            transcript += f"{name.capitalize() if transcript.endswith(('. ', '? ')) else name}{right_mark} "
    transcript = transcript.rstrip(", ")
    if style != "bare":
        transcript = corpus.end_sentence(transcript[0].upper() + transcript[1:])
    words = find_words(transcript)
    for span in find_candidates(words):
        yield words, span, words[span.start].start in command_offsets
