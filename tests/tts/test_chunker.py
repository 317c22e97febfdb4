import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.language.en.phrase_breaks import classify_boundary
from assistant.tts.chunker import TextChunk, TextChunker, split_into_chunks


def chunk_stream(deltas, **options):
    chunker = TextChunker(**options)
    return [chunk for delta in deltas for chunk in chunker.feed_delta(delta)] + chunker.flush()


def split_into_tokens(text):
    return re.findall(r"\s*\w+|\s*\W", text)


def split_at_offsets(text, offsets):
    boundaries = [0, *sorted(offset % (len(text) + 1) for offset in offsets), len(text)]
    return [text[start:end] for start, end in pairwise(boundaries)]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("Sure, I can explain that.", "Sure,"),
        ("The capital of Peru is Lima, on the coast.", "The capital,"),
        ("Porto is a lovely old city on the Douro.", "Porto,"),
        ("The tower stands 330 m high and is iron.", "The tower stands three hundred and thirty meters,"),
    ],
)
def test_first_chunk_ends_early_at_phrase_boundary(response, expected):
    assert chunk_stream(split_into_tokens(response))[0].tts_text == expected


def test_comma_releases_first_chunk_without_lookahead():
    assert TextChunker().feed_delta("Well,") == [TextChunk("Well,", "Well,")]


def test_first_chunk_word_count_is_configurable():
    response = split_into_tokens("Bees often enjoy visiting flowers whenever spring comes round again.")
    assert [
        len(chunk_stream(response, first_chunk_words=word_count)[0].display_text.split()) for word_count in (3, 8)
    ] == [3, 8]


def test_later_chunks_are_whole_sentences():
    response = "Yes. It is so. Cats sleep a lot, eat a little, and ignore you. Dogs do not."
    assert [chunk.display_text for chunk in chunk_stream(split_into_tokens(response))][2:] == [
        " Cats sleep a lot, eat a little, and ignore you.",
        " Dogs do not.",
    ]


def test_short_complete_response_is_split_only_at_commas():
    assert [chunk.tts_text for chunk in split_into_chunks("The light is on now.")] == ["The light is on now."]
    assert [chunk.tts_text for chunk in split_into_chunks("Tea timer, three minutes.")] == [
        "Tea timer,",
        "three minutes.",
    ]


def test_chunk_length_is_bounded_without_punctuation():
    assert max(len(chunk.display_text.split()) for chunk in split_into_chunks("12 " * 500)) <= 48


def test_long_word_is_not_rescanned_on_every_delta(monkeypatch):
    scanned_words = []
    monkeypatch.setattr(
        "assistant.tts.chunker.classify_boundary",
        lambda boundary: scanned_words.append(boundary.word) or classify_boundary(boundary),
    )
    deltas = ["ab-"] * 3000 + [" done."]
    assert "".join(chunk.display_text for chunk in chunk_stream(deltas)) == "".join(deltas)
    assert sum(map(len, scanned_words)) < 5 * len("".join(deltas))


ATOMIC_SPANS = [
    "Dr. Smith",
    "4.50",
    "7:30 p.m.",
    "1,000 km",
    "March 3",
    "https://a.org/b,c?d=e!f",
    "```\na. b, c\n\nd\n```",
]


@settings(max_examples=300)
@given(st.sampled_from(ATOMIC_SPANS), st.integers(0, 9), st.lists(st.integers(0, 99), max_size=40))
def test_atomic_span_is_never_split(span, words_before, offsets):
    response = "word " * words_before + span + " comes next in line."
    assert any(span in chunk.display_text for chunk in chunk_stream(split_at_offsets(response, offsets)))


FRAGMENTS = [
    "word",
    "Dr.",
    "7",
    " ",
    " ",
    "\n",
    ".",
    ",",
    "!",
    ":",
    "`",
    "```",
    "[a",
    "]",
    "<",
    "<th",
    "http://a.b",
    "😀",
]
RESPONSES = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


@settings(max_examples=300)
@given(RESPONSES, RESPONSES, RESPONSES, st.lists(st.integers(0, 999), max_size=40))
def test_chunks_concatenate_to_response_without_reasoning(before, reasoning, after, offsets):
    chunks = chunk_stream(split_at_offsets(f"{before}<think>{reasoning}</think>{after}", offsets))
    assert "".join(chunk.display_text for chunk in chunks) == before + after


@given(st.lists(st.integers(0, 99), max_size=60))
def test_code_block_is_never_spoken(offsets):
    chunks = chunk_stream(split_at_offsets("Try this:\n````py\nsecret = 1. ``` secret\n````\nThat is all.", offsets))
    assert " ".join(chunk.tts_text for chunk in chunks).split() == ["Try", "this:", "That", "is", "all."]
