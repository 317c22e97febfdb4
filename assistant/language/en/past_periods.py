"""Parse a period that has begun, such as "yesterday", "since Monday" or "in the last hour"."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from assistant.entities.clock_times import DayPart
from assistant.entities.datetimes import Moment
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION

_PREPOSITION = re.compile(r"(?:(?P<since>since|after)|from|on|in|over|during|for|within|earlier)\s+")
_TRAILING_LENGTH = re.compile(r"(?:the (?:last|past)|past|last(?! (?:week|month|night)$)) (?P<length>.+)")
_CALENDAR_PERIOD = re.compile(r"(?P<which>this|last) (?P<unit>week|month)")
_NIGHT = re.compile(r"overnight|last night|the night")
_NIGHT_START, _NIGHT_LENGTH = time(18), timedelta(hours=14)


@dataclass(frozen=True)
class PastPeriod:
    text: str  # As spoken.
    anchor: Moment | timedelta | str  # A day or part of one, a length that ends now, or a named period.
    is_open: bool = False  # It extends to the present: "since Monday".

    def __str__(self) -> str:
        return self.text

    def resolve(self, now: datetime) -> tuple[datetime, datetime]:
        """Return [start, end) in the zone of `now`."""
        end_of_today = _get_midnight(now.date() + timedelta(1), now)
        if isinstance(self.anchor, timedelta):
            return datetime.fromtimestamp(
                max(0, now.timestamp() - self.anchor.total_seconds()), now.tzinfo
            ), end_of_today
        if isinstance(self.anchor, Moment):
            start, end = _resolve_moment(self.anchor, now)
        else:
            start, end = _resolve_named_period(self.anchor, now)
        return start, end_of_today if self.is_open else end


def parse_past_period(text: str) -> PastPeriod | None:
    phrase = text.lower().removesuffix("'s")
    preposition = _PREPOSITION.match(phrase)
    phrase, is_open = (phrase[preposition.end() :], bool(preposition["since"])) if preposition else (phrase, False)
    if _CALENDAR_PERIOD.fullmatch(phrase) or _NIGHT.fullmatch(phrase):
        return PastPeriod(text, phrase, is_open)
    match = _TRAILING_LENGTH.fullmatch(phrase)
    if match and (length := DURATION.parse(match["length"]) or DURATION.parse(f"one {match['length']}")):
        return PastPeriod(text, length)
    moment = MOMENT.parse(phrase)
    is_day = moment and (moment.day or moment.part) and not (moment.clock or moment.repeat or moment.offset)
    return PastPeriod(text, moment, is_open) if moment and is_day else None


def _resolve_moment(moment: Moment, now: datetime) -> tuple[datetime, datetime]:
    midnight = _get_midnight(moment.date(now, past=True), now)
    if moment.part is None:
        return midnight, midnight + timedelta(1)
    hours = (0, 12) if moment.part is DayPart.MORNING else (min(moment.part.hours), max(moment.part.hours))
    return midnight + timedelta(hours=hours[0]), midnight + timedelta(hours=hours[1])


def _resolve_named_period(name: str, now: datetime) -> tuple[datetime, datetime]:
    today = now.date()
    if not (match := _CALENDAR_PERIOD.fullmatch(name)):
        start = datetime.combine(today - timedelta(1), _NIGHT_START, now.tzinfo)
        return start, start + _NIGHT_LENGTH

    def get_first_day(day: date) -> date:
        return day - timedelta(day.weekday()) if match["unit"] == "week" else day.replace(day=1)

    first_day, end_day = get_first_day(today), today + timedelta(1)
    if match["which"] == "last":
        first_day, end_day = get_first_day(first_day - timedelta(1)), first_day
    return _get_midnight(first_day, now), _get_midnight(end_day, now)


def _get_midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo)
