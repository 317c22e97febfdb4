from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.language.en.durations import DURATION, infer_duration
from assistant.language.en.formatting import format_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("a 5-minute timer", [300]),
        ("timer for 1/2 an hour", [1800]),
        ("an hour and a half", [5400]),
        ("three and a half minutes", [210]),
        ("a quarter of an hour", [900]),
        ("three quarters of an hour", [2700]),
        ("2 hours, 10 mins and 5 seconds", [7805]),
        ("an hour twenty", [4800]),
        ("1h30m", [5400]),
        ("five more minutes", [300]),
        ("a couple of minutes", [120]),
        ("a thirty second timer", [30]),
        ("a second timer for six minutes", [360]),
        ("ten minutes and twenty minutes", [600, 1200]),
        ("five minutes and two eggs", [300]),
        ("99999999999999999999 years", []),
    ],
)
def test_durations_are_found_in_sentence(text, seconds):
    assert [span.value.total_seconds() for span in DURATION.find_spans(text.split())] == seconds


@pytest.mark.parametrize(("text", "seconds"), [("for 1:30", 90), ("1:30:00", 5400), ("About an hour, please.", 3600)])
def test_duration_is_parsed_from_answer(text, seconds):
    assert DURATION.parse(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(210, "3 and a half minutes"), (5400, "an hour and a half"), (3661, "1 hour, 1 minute and 1 second")],
)
def test_format_duration_returns_spoken_form(seconds, expected):
    assert format_duration(timedelta(seconds=seconds)) == expected


@given(st.integers(0, 10**7) | st.integers(0, 400).map(lambda halves: 30 * halves), st.booleans())
def test_formatted_duration_round_trips(seconds, adjective):
    duration = timedelta(seconds=seconds)
    assert DURATION.parse(format_duration(duration, adjective)) == duration


@pytest.mark.parametrize(
    ("previous", "count", "seconds"), [(1500, 10, 600), (7200, 3, 10800), (3600, 45, 2700), (30, 45, 45)]
)
def test_bare_number_infers_unit_from_previous_duration(previous, count, seconds):
    assert infer_duration(count, timedelta(seconds=previous)).total_seconds() == seconds


def test_and_misrecognized_as_in_still_joins_terms():
    assert DURATION.parse("3 hours in 10 minutes") == timedelta(hours=3, minutes=10)
