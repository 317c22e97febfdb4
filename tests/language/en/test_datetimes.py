from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import reduce
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.entities.dates import UnclearTimeError
from assistant.entities.datetimes import Moment
from assistant.entities.recurrence import Recurrence
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from assistant.language.en.formatting import format_moment, format_recurrence
from assistant.language.en.numbers import NUMBER, ORDINAL, PERCENT
from assistant.language.en.recurrences import RECURRENCE

NEW_YORK = ZoneInfo("America/New_York")


def make_datetime(text, fold=0):
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=NEW_YORK, fold=fold)


NOW = make_datetime("03-10 14:00")  # A Wednesday. DST starts on March 14th and ends on November 7th.


def extract_moment(sentence):
    return reduce(Moment.merge, (span.value for span in MOMENT.find_spans(sentence.split())))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("at three", "03-10 15:00"),
        ("at one", "03-11 13:00"),
        ("SET AN ALARM FOR 6.30 P.M.", "03-10 18:30"),
        ("an alarm for 730 am", "03-11 07:30"),
        ("at 7 30 pm", "03-10 19:30"),
        ("seven oh five a.m.", "03-11 07:05"),
        ("at oh six hundred", "03-11 06:00"),
        ("at 1830 hours", "03-10 18:30"),
        ("quarter to seven in the morning", "03-11 06:45"),
        ("quarter to one pm", "03-11 12:45"),
        ("at half seven", "03-10 19:30"),
        ("ten to midnight", "03-10 23:50"),
        ("half an hour before 5pm", "03-10 16:30"),
        ("9 o'clock tonight", "03-10 21:00"),
        ("phone Ann ten tonight", "03-10 22:00"),
        ("dentist 4.30 tomorrow", "03-11 16:30"),
        ("tonight at one", "03-11 01:00"),
        ("Friday at midnight", "03-13 00:00"),
        ("Friday at 12 am", "03-12 00:00"),
        ("tomorrow, remind me to buy 2 melons at 4", "03-11 16:00"),
        ("tomorrow morning", "03-11 09:00"),
        ("Wednesday at noon", "03-17 12:00"),
        ("next Friday at 9", "03-19 09:00"),
        ("March 12th, Friday, at 9", "03-12 09:00"),
        ("in twenty minutes", "03-10 14:20"),
        ("wake me in ten", "03-10 14:10"),
        ("in two days", "03-12 14:00"),
        ("in 2 days at 5pm", "03-12 17:00"),
        ("3 pm Pacific time", "03-10 18:00"),
        ("Every weekday at 9:25 am, remind me", "03-11 09:25"),
        ("every other Friday at 5 until June 1st", "03-12 17:00"),
        ("every evening at 8", "03-10 20:00"),
        ("every two hours", "03-10 16:00"),
    ],
)
def test_moment_resolves_to_next_plausible_occurrence(sentence, expected):
    assert extract_moment(sentence).resolve(NOW) == make_datetime(expected)


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        ("03-10 14:00", "seven", "03-11 07:00"),
        ("03-10 14:00", "four", "03-10 16:00"),
        ("03-10 23:00", "three", "03-11 03:00"),
        ("03-10 14:00", "tomorrow at five", "03-11 05:00"),
        ("03-11 00:30", "tomorrow at seven", "03-11 07:00"),
        ("03-11 00:30", "tonight at two", "03-11 02:00"),
    ],
)
def test_waking_resolves_to_plausible_wake_up_time(now, text, expected):
    assert MOMENT.parse(text).resolve(make_datetime(now), waking=True) == make_datetime(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the day after tomorrow", "2027-03-12"),
        ("a week from Friday", "2027-03-19"),
        ("Tuesday next week", "2027-03-16"),
        ("the 3rd", "2027-04-03"),
        ("the thirty-first of this month", "2027-03-31"),
        ("July fourth, seventeen seventy-six", "1776-07-04"),
        ("February 29th", "2028-02-29"),
        ("25/12", "2027-12-25"),
        ("2027-05-06", "2027-05-06"),
        ("the last Friday of next month", "2027-04-30"),
        ("Easter", "2027-03-28"),
        ("Thanksgiving next year", "2028-11-23"),
        ("last Christmas", "2026-12-25"),
        ("three days before New Year's Eve", "2027-12-28"),
        ("in a month", "2027-04-10"),
        ("two weeks ago", "2027-02-24"),
    ],
)
def test_date_expression_resolves_to_expected_date(text, expected):
    assert MOMENT.parse(text).date(NOW) == date.fromisoformat(expected)


@pytest.mark.parametrize(
    ("sentence", "question"),
    [
        ("for 8:6:30 p.m.", "didn't catch"),
        ("at 8 6 30 pm", "didn't catch"),
        ("at 25 o'clock", "didn't catch"),
        ("for 7:75", "didn't catch"),
        ("at 13 am", "didn't catch"),
        ("every hour until five", "didn't catch"),
        ("February 30th at noon", "February has no day 30"),
        ("every April 31st at noon", "April has no day 31"),
        ("Friday the 13th at noon", "isn't a Friday"),
        ("every day from Monday until Thursday at 7", "end before it starts"),
        ("every day except this weekend at 7", "didn't catch"),
        ("today at 9 am", "already passed"),
        ("tomorrow", "At what time"),
    ],
)
def test_unclear_time_raises_clarifying_question(sentence, question):
    with pytest.raises(UnclearTimeError, match=question):
        extract_moment(sentence).resolve(NOW)


@pytest.mark.parametrize(
    "sentence",
    [
        "a timer for five minutes",
        "and one for the sauce",
        "a table for two people",
        "buy Christmas presents",
        "go to the 3rd floor",
        "put it at 40 percent",
        "I sat on the sun lounger",
        "you may march",
        "3/4 of a cup",
        "Chinese New Year",
    ],
)
def test_non_temporal_text_has_no_moment(sentence):
    assert MOMENT.find_spans(sentence.split()) == []


def test_from_to_phrase_yields_two_moments():
    assert [span.value.clock.hour for span in MOMENT.find_spans(["move", "it", "from", "5", "to", "7"])] == [5, 7]


@pytest.mark.parametrize(
    ("original", "correction", "expected"),
    [
        ("at three", "tomorrow", "03-11 15:00"),
        ("tomorrow", "at three", "03-11 15:00"),
        ("7 pm", "eight", "03-10 20:00"),
        ("tomorrow at 11 am", "one", "03-11 13:00"),
        ("tomorrow at 6:45 am", "pm", "03-11 18:45"),
        ("at three", "in the morning", "03-11 03:00"),
        ("at three", "tomorrow morning", "03-11 09:00"),
        ("tomorrow at noon", "in an hour", "03-10 15:00"),
        ("8:6:30 pm", "6:30 pm", "03-10 18:30"),
        ("tomorrow at 9 am", "every Monday", "03-15 09:00"),
    ],
)
def test_merge_keeps_uncorrected_fields(original, correction, expected):
    assert MOMENT.parse(original).merge(MOMENT.parse(correction)).resolve(NOW) == make_datetime(expected)


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        (make_datetime("03-13 22:00"), "7 am", "2027-03-14T07:00:00-04:00"),
        (make_datetime("03-13 22:00"), "in 8 hours", "2027-03-14T07:00:00-04:00"),
        (make_datetime("03-13 22:00"), "2:30 am", "2027-03-14T03:30:00-04:00"),
        (make_datetime("03-13 22:00"), "in a day", "2027-03-14T22:00:00-04:00"),
        (make_datetime("11-07 01:45"), "in 30 minutes", "2027-11-07T01:15:00-05:00"),
        (make_datetime("11-07 01:45"), "1:30 am", "2027-11-07T01:30:00-05:00"),
        (make_datetime("11-07 01:45", fold=1), "1:30 am", "2027-11-08T01:30:00-05:00"),
    ],
)
def test_moment_resolves_across_dst_transition(now, text, expected):
    assert MOMENT.parse(text).resolve(now).isoformat() == expected


@pytest.mark.parametrize(
    ("text", "rrule"),
    [
        ("daily", "FREQ=DAILY"),
        ("on weekends", "FREQ=WEEKLY;BYDAY=SA,SU"),
        ("Monday through Thursday", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH"),
        ("Monday, Wednesday and Friday", "FREQ=WEEKLY;BYDAY=MO,WE,FR"),
        ("every day except Sunday", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA"),
        ("every other Tuesday", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU"),
        ("every 3 weeks on Monday", "FREQ=WEEKLY;INTERVAL=3;BYDAY=MO"),
        ("every half hour", "FREQ=MINUTELY;INTERVAL=30"),
        ("on the 1st and 15th of every month", "FREQ=MONTHLY;BYMONTHDAY=1,15"),
        ("the last Friday of every month", "FREQ=MONTHLY;BYDAY=-1FR"),
        ("every year on May 3rd", "FREQ=YEARLY;BYMONTH=5;BYMONTHDAY=3"),
        ("every day until Friday", "FREQ=DAILY;UNTIL=20270312T235959"),
    ],
)
def test_recurrence_round_trips_through_rrule_and_formatting(text, rrule):
    assert RECURRENCE.parse(text).rrule(NOW) == rrule
    assert RECURRENCE.parse(format_recurrence(Recurrence.from_rrule(rrule))).rrule(NOW) == rrule


def list_occurrences(rrule, first, count):
    occurrences = [first]
    while len(occurrences) < count and occurrences[-1]:
        occurrences.append(Recurrence.from_rrule(rrule).next(first, occurrences[-1]))
    return [occurrence and f"{occurrence:%m-%d %H:%M}" for occurrence in occurrences]


def test_recurrence_keeps_wall_time_across_dst_transition():
    assert list_occurrences("FREQ=DAILY", make_datetime("03-13 02:30"), 3) == [
        "03-13 02:30",
        "03-14 03:30",
        "03-15 02:30",
    ]
    assert list_occurrences("FREQ=DAILY", make_datetime("11-06 01:30"), 3) == [
        "11-06 01:30",
        "11-07 01:30",
        "11-08 01:30",
    ]
    assert list_occurrences("FREQ=HOURLY", make_datetime("03-14 01:00"), 3) == [
        "03-14 01:00",
        "03-14 03:00",
        "03-14 04:00",
    ]


def test_recurrence_ends_at_until_date_or_maximum_year():
    assert list_occurrences("FREQ=DAILY;UNTIL=20270311T235959", NOW, 5) == ["03-10 14:00", "03-11 14:00", None]
    last = datetime(9999, 12, 31, 18, tzinfo=NEW_YORK)
    assert Recurrence("HOURLY").next(last, last) is None


@given(st.integers(0, 365 * 1440), st.integers(1, 800 * 1440) | st.integers(1, 10 * 1440))
def test_formatted_moment_round_trips(start_minutes, delay_minutes):
    now = (datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=start_minutes)).astimezone(NEW_YORK)
    expected = (now.astimezone(UTC) + timedelta(minutes=delay_minutes)).astimezone(NEW_YORK)
    assert MOMENT.parse(format_moment(expected, now)).resolve(now) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Friday week", "2027-03-19"),
        ("a fortnight today", "2027-03-24"),
        ("Tuesday in two weeks", "2027-03-23"),
        ("two Sundays from now", "2027-03-21"),
        ("the Friday before Christmas", "2027-12-24"),
        ("the Saturday after the 20th", "2027-03-27"),
        ("3 days prior to June 5", "2027-06-02"),
        ("the second Tuesday next month", "2027-04-13"),
        ("the end of next week", "2027-03-19"),
        ("early next week", "2027-03-15"),
        ("mid-April", "2027-04-15"),
        ("the start of next year", "2028-01-01"),
        ("the end of the year", "2027-12-31"),
        ("next year on June 5", "2028-06-05"),
        ("18-Nov-29", "2029-11-18"),
        ("March 3rd 3000", "3000-03-03"),
        ("2027-12-16T12:23", "2027-12-16"),
    ],
)
def test_date_relative_to_other_date_or_period_resolves(sentence, expected):
    assert MOMENT.parse(sentence).date(NOW).isoformat() == expected


@pytest.mark.parametrize("sentence", ["in a trillion years", "99999999 hours from now", "12/31/9999 at midnight"])
def test_out_of_range_date_is_rejected(sentence):
    with pytest.raises(UnclearTimeError, match="beyond my calendar"):
        extract_moment(sentence).resolve(NOW)


VOCABULARY = """at for in on the of and a to from every other next last this until except before after past half quarter
am pm o'clock noon midnight morning night tonight tomorrow monday friday weekdays may february christmas easter year
years month day days hours minutes ago now one five twelve twenty thirty hundred thousand trillion oh point minus
0 7 24 31 99 730 2400 9999 1st 31st 0th 7:30 8:6:30 0.0 1/2 0/0 2/30 13/13/2020 -5 9999-99-99
12/31/9999 week fridays end pst % ² ٣"""


@settings(max_examples=600)
@given(st.lists(st.sampled_from(VOCABULARY.split()), max_size=9).map(" ".join) | st.text(max_size=30))
def test_arbitrary_text_resolves_to_future_time_or_raises_unclear_time(text):
    words = text.split()
    for grammar in (NUMBER, ORDINAL, PERCENT, DURATION, RECURRENCE, MOMENT):
        grammar.parse(text)
        assert all(0 <= span.start < span.end <= len(words) for span in grammar.find_spans(words))
    moment = reduce(Moment.merge, (span.value for span in MOMENT.find_spans(words)), Moment())
    with suppress(UnclearTimeError):
        moment.date(NOW)
    with suppress(UnclearTimeError):
        assert moment.resolve(NOW).timestamp() >= NOW.timestamp()
        assert moment.repeat is None or format_recurrence(Recurrence.from_rrule(moment.repeat.rrule(NOW)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("20 minutes before my 5 pm call", "03-10 16:40"),
        ("an hour after 3", "03-10 16:00"),
        ("half an hour before tomorrow's 9 am meeting", "03-11 08:30"),
        ("ten minutes before the meeting at 3 tomorrow", "03-11 14:50"),
        ("the night before Friday", "03-11 20:00"),
        ("the night before my 6 am flight on Friday", "03-11 20:00"),
        ("12 noon tomorrow", "03-11 12:00"),
        ("12 midnight", "03-11 00:00"),
        ("9 am São Paulo time tomorrow", "03-11 07:00"),
        ("at 9 tomorrow morning London time", "03-11 04:00"),
        ("9 pm UTC-3", "03-10 19:00"),
    ],
)
def test_offset_or_zoned_time_is_one_moment(text, expected):
    assert MOMENT.parse(text).resolve(NOW) == make_datetime(expected)


@settings(max_examples=50, derandomize=True)
@given(st.integers(1, 300), st.sampled_from(["before", "after"]), st.sampled_from(["the meeting", "lunch", "I leave"]))
def test_offset_from_event_requires_time_and_answer_completes_it(minutes, direction, event):
    moment = extract_moment(f"remind me {minutes} minutes {direction} {event}")
    with pytest.raises(UnclearTimeError, match="what time"):
        moment.resolve(NOW)
    expected = make_datetime("03-11 12:00") + timedelta(minutes=minutes if direction == "after" else -minutes)
    assert moment.merge(MOMENT.parse("tomorrow at noon")).resolve(NOW) == expected


@pytest.mark.parametrize(
    ("sentence", "rrule"),
    [
        ("at 7 Monday to Thursday", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH"),
        ("8 am Mon-Wed", "FREQ=WEEKLY;BYDAY=MO,TU,WE"),
        ("8 am Mon-Wed-Fri", "FREQ=WEEKLY;BYDAY=MO,WE,FR"),
        ("at 7 except on weekends", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"),
        ("weekdays apart from Wednesday at 7", "FREQ=WEEKLY;BYDAY=MO,TU,TH,FR"),
        ("every weekday at 8 to take pills except Friday", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH"),
        ("for the next three days wake me at 7", "FREQ=DAILY;COUNT=3"),
        ("at 7 until Friday", "FREQ=DAILY;UNTIL=20270312T235959"),
        ("every day at 8 to take pills until Friday", "FREQ=DAILY;UNTIL=20270312T235959"),
        ("at 7 for the next four Tuesdays", "FREQ=WEEKLY;BYDAY=TU;COUNT=4"),
        ("at 7 am for three days", "FREQ=DAILY;COUNT=3"),
        ("every day from Monday to Thursday at 7", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH"),
        ("every day at 7 except this Friday", "FREQ=DAILY;X-EXDATE=20270312"),
        ("every hour three times", "FREQ=HOURLY;COUNT=3"),
        ("every day at 7 for two weeks except weekends", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR;COUNT=10"),
    ],
)
def test_ranges_exceptions_and_bounds_restrict_series(sentence, rrule):
    assert extract_moment(sentence).repeat.rrule(NOW) == rrule
    assert RECURRENCE.parse(format_recurrence(Recurrence.from_rrule(rrule))).rrule(NOW) == rrule


@settings(max_examples=50, derandomize=True)
@given(st.integers(1, 20), st.integers(0, 23), st.sampled_from(["for the next {} days", "every hour {} times"]))
def test_bounded_series_has_expected_occurrence_count(count, hour, bound):
    moment = MOMENT.parse(f"at {hour:02}:30 {bound.format(count)}")
    assert list_occurrences(moment.repeat.rrule(NOW), moment.resolve(NOW), 30).index(None) == count


def test_zoned_series_follows_its_own_zone_across_local_dst_transition():
    moment = MOMENT.parse("every day at 3 pm London time from Saturday")
    assert list_occurrences(moment.repeat.rrule(NOW), moment.resolve(NOW), 2) == ["03-13 10:00", "03-14 11:00"]


@pytest.mark.parametrize(
    ("excluded_day", "expected"),
    [("tomorrow", ["03-12 07:00", "03-13 07:00"]), ("Friday the 12th", ["03-11 07:00", "03-13 07:00"])],
)
def test_series_skips_excluded_date(excluded_day, expected):
    moment = MOMENT.parse(f"every day at 7 except {excluded_day}")
    assert moment.repeat.frequency == "DAILY"
    assert list_occurrences(moment.repeat.rrule(NOW), moment.resolve(NOW), 2) == expected


def test_ordinary_word_before_time_is_not_a_zone():
    assert extract_moment("at 7 pm bath time").zone is None
