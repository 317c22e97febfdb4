"""Clock times and parts of the day."""

from dataclasses import dataclass, replace
from datetime import timedelta
from enum import Enum


class DayPart(Enum):
    """A part of the day: its first and last hour (above 24 is the next morning) and its default hour."""

    AM = (0, 11, None)
    PM = (12, 23, None)
    MORNING = (5, 11, 9)
    BREAKFAST = (5, 11, 8)
    MID_MORNING = (5, 11, 10)
    LUNCH = (11, 14, 12)
    AFTERNOON = (12, 18, 15)
    MID_AFTERNOON = (12, 18, 14)
    EVENING = (16, 24, 18)
    DINNER = (17, 22, 19)
    NIGHT = (18, 28, 20)
    BEDTIME = (20, 26, 22)

    def __init__(self, first_hour: int, last_hour: int, default_hour: int | None) -> None:
        self.hours = range(first_hour, last_hour + 1)
        self.default_hour = default_hour

    def resolve_hour(self, spoken_hour: int) -> int:
        """Convert the 12-hour `spoken_hour` to the hour nearest to this part of the day."""
        if self is DayPart.MORNING:
            return spoken_hour % 12
        middle = (self.hours[0] + self.hours[-1]) / 2
        return min(range(spoken_hour % 12, 36, 12), key=lambda hour: abs(hour - middle))


@dataclass(frozen=True)
class ClockTime:
    """A time as spoken: "ten to seven" is hour 7, minute -10. Midnight is hour 24, the end of its day."""

    hour: int
    minute: int = 0
    second: int = 0
    is_24_hour: bool = False  # False if the hour can be either AM or PM.
    is_invalid: bool = False

    def get_offset_from_midnight(self, hour: int) -> timedelta:
        return timedelta(hours=hour, minutes=self.minute, seconds=self.second)

    def add_seconds(self, seconds: int) -> ClockTime:
        """Return the time `seconds` later. The hour stays as spoken, because it determines AM or PM."""
        minutes, second = divmod(self.second + seconds, 60)
        return replace(self, minute=self.minute + minutes, second=second)


INVALID_TIME = ClockTime(0, is_invalid=True)
