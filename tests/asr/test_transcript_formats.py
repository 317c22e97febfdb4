import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.asr.base import TimedText
from assistant.asr.recordings import RecordingSegment
from assistant.asr.subtitles import MAX_CUE_SECONDS, MAX_LINE_WIDTH, build_cues
from assistant.asr.transcript_formats import format_transcript


def build_words(text, start_seconds=0.0):
    return [TimedText(0, 0.3, f" {word}").shift(start_seconds + 0.3 * index) for index, word in enumerate(text.split())]


def build_segment(text, start_seconds):
    words = build_words(text, start_seconds)
    return RecordingSegment(start_seconds, words[-1].end_seconds + 0.4, text, "en", tuple(words))


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "so,", "end.", "extraordinarily"]), st.floats(0.02, 3), st.floats(0, 2)),
        max_size=40,
    )
)
def test_cues_keep_every_word_and_fit_the_screen(items):
    words, end_seconds = [], 0
    for text, seconds, pause_seconds in items:
        words.append(
            TimedText(end_seconds + pause_seconds, end_seconds := end_seconds + pause_seconds + seconds, f" {text}")
        )
    cues = build_cues(words, end_seconds)
    assert " ".join(cue.text for cue in cues).split() == [text for text, _, _ in items]
    assert all(cue.end_seconds <= next_cue.start_seconds for cue, next_cue in itertools.pairwise(cues))
    for cue in cues:
        assert 0 < cue.end_seconds - cue.start_seconds <= MAX_CUE_SECONDS
        assert cue.text.count("\n") <= 1 and max(map(len, cue.text.split("\n"))) <= MAX_LINE_WIDTH


def test_cues_end_at_sentences_but_not_at_abbreviations():
    words = build_words("We finally met old Dr. Brown at the station. He had been waiting there since early morning.")
    assert [cue.text.replace("\n", " ") for cue in build_cues(words, 10)] == [
        "We finally met old Dr. Brown at the station.",
        "He had been waiting there since early morning.",
    ]


@pytest.mark.parametrize(
    ("transcript_format", "expected"),
    [
        ("txt", "Q&A <now> starts.\n"),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\nQ&A <now>\n\n2\n01:01:01,500 --> 01:01:02,200\nstarts.\n\n"),
        (
            "vtt",
            "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\nQ&amp;A &lt;now&gt;\n\n"
            "01:01:01.500 --> 01:01:02.200\nstarts.\n\n",
        ),
    ],
)
def test_text_formats(transcript_format, expected):
    segments = [build_segment("Q&A <now>", 1), build_segment("starts.", 3661.5)]
    assert "".join(format_transcript(Path("talk.mp3"), segments, transcript_format)) == expected


def test_json_is_one_line_with_cues_and_words():
    [line] = format_transcript(Path("talk.mp3"), [build_segment("Good morning.", 2)], "json")
    assert json.loads(line) == {
        "file": "talk.mp3",
        "language": "en",
        "text": "Good morning.",
        "segments": [{"start": 2, "end": 3, "text": "Good morning."}],
        "words": [{"start": 2, "end": 2.3, "text": "Good"}, {"start": 2.3, "end": 2.6, "text": "morning."}],
    }
