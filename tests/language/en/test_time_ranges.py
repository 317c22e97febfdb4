import pytest

from assistant.language.en.time_ranges import TIME_RANGE
from tests.support.dialogue_driver import NOW


@pytest.mark.parametrize(
    ("text", "expected_days", "expected_hours"),
    [
        ("this week", "03-10 03-14", (0, 24)),
        ("next week", "03-15 03-21", (0, 24)),
        ("this weekend", "03-13 03-14", (0, 24)),
        ("in March", "03-10 03-31", (0, 24)),
        ("the next three days", "03-10 03-13", (0, 24)),
        ("Monday to Wednesday", "03-15 03-17", (0, 24)),
        ("from June 3 to 7", "06-03 06-07", (0, 24)),
        ("tomorrow from 11 to 1", "03-11 03-11", (11, 13)),
        ("2-3:30pm on Friday", "03-12 03-12", (14, 15.5)),
        ("from 10 pm to 1 am", "03-10 03-10", (22, 25)),
        ("from ten to eleven", "03-10 03-10", (10, 11)),
        ("quarter to eleven", "03-10 03-10", (10.75, 10.75)),
        ("Friday afternoon", "03-12 03-12", (12, 18)),
        ("tomorrow after lunch", "03-11 03-11", (13, 24)),
        ("before noon", "03-10 03-10", (0, 12)),
    ],
)
def test_range_resolves_to_days_and_hours(text, expected_days, expected_hours):
    time_range = TIME_RANGE.parse(text)
    assert " ".join(f"{day:%m-%d}" for day in time_range.resolve_days(NOW)) == expected_days
    assert tuple(offset.total_seconds() / 3600 for offset in time_range.resolve_hours()) == expected_hours
