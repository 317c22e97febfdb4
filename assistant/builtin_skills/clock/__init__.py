"""Time and date queries, in the local time zone or another."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Annotated

from assistant.builtin_skills.clock import date_replies, time_replies
from assistant.entities.dates import MONTHS, TODAY, Holiday, RelativeDate, UnclearTimeError, resolve_nearest_date
from assistant.entities.datetimes import Moment
from assistant.language.en.clock_questions import (
    ZoneConversion,
    find_unknown_words,
    parse_conversion,
    parse_counted_days,
    refers_to_previous_place,
)
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from assistant.language.en.formatting import format_date, format_list, format_time
from assistant.language.en.holidays import OTHER_CALENDARS
from assistant.language.en.places import UTC_OFFSET, Location, extract_location, find_location, find_locations
from assistant.skills.api import Ask, Context, Keywords, Missing, Name, NoSettings, NotMine, Parsed, Plan, Skill, When
from assistant.skills.examples import load_examples
from assistant.text.tokens import split_words

skill = Skill(
    "clock",
    NoSettings,
    description="Tells the time and the date, here and around the world.",
    examples=load_examples("clock"),
)

_LOCAL_PLACE_REFERENCE = re.compile(
    r"here|home|local( time)?|(my|this|our) (own )?(time ?zone|time|area|location|city|town)", re.I
)
_NON_PLACE_PHRASE = re.compile(r"(right |at the |this )?(now|moment|currently|exactly|please|today|there|minute)", re.I)
_EVENT_TIME_QUESTION = re.compile(
    r"\bwhat time (does|did|should|shall|can|must|are|was|were|am|(will|would)(?! (it|that))"
    r"|do(?! (you|we|they) (have|make|got))|is(?! (it|now|this|that|showing|on|in)\b))\b"
    r"|\b(much|many|long|best|good|first|last|next) times?\b|\btime (to|of(?! day)|left)\b|\b(change|set|switch)\b",
    re.IGNORECASE,
)
_EVENT_DATE_QUESTION = re.compile(
    r"\b(day|date|year|month|week) (is|was|does|did|do|will|should|can|are)"
    r"(?! (it|this|that|we|you|what|today|now|currently)\b)\b ."
    r"|\b(when|until|till|since|before)\b|\bdate (of|for) (?!this|the day)",
    re.IGNORECASE,
)
_ZONE_COMPARISON = re.compile(r"\b(difference|ahead|behind|(what|which)('s| is)? (the )?time ?zone)\b", re.IGNORECASE)
_PAST_REFERENCE = re.compile(r"\b(was|did|since|ago|born)\b", re.IGNORECASE)
_OTHER_CALENDAR_NAME = re.compile(rf"\b({OTHER_CALENDARS})\b", re.IGNORECASE)
_COUNTDOWN_QUESTION = re.compile(r"\bhow (long|many \w+|much time)\b.* (until|till|to|before)\b", re.IGNORECASE)
_CALENDAR_PERIOD = re.compile(
    rf"\b((this|next|last|the) (month|year)|\d{{4}}|{'|'.join(MONTHS)})( \w+)?$", re.IGNORECASE
)
_SLOT_MARKUP = re.compile(r"\[.*?\]\(\w+\)")
_MIN_GREGORIAN_YEAR = 1583

ElapsedDuration = Annotated[dt.timedelta, Parsed(DURATION.parse, "how long ago, such as: two hours")]
DateQueryType = Annotated[
    str,
    Keywords(
        leap=r"leap years?",
        length=r"(\w*days|weeks|weekends|months) ((are|is|there|left|remain\w*) )*(in|of|this|next|does)",
        days=r"how (many|long|far|soon|old)|days (left|until|till|to|since)|count ?down",
        week=r"(what|which) week|week number",
        year=r"(what|which|current) year|what('s| is) the year",
        month=r"(what|which|current) month|what('s| is) the month",
    ),
]


@skill.command(
    "time", read_only=True, requires=r"time|\w*clock|hour|late\b|ahead|behind|\d* ?[ap]\.?m\b|noon|night|morning"
)
def get_time(
    ctx: Context[NoSettings],
    place: Name | None = None,
    at: Annotated[When, Ask("At what time?")] | None = None,
    origin: Name | None = None,
    ago: ElapsedDuration | None = None,
) -> Plan | str:
    """Hear the time."""
    if at and at.clock and _COUNTDOWN_QUESTION.search(ctx.heard):
        _require_known_words(ctx.heard)
        with _reprompt_on_unclear_time("at"):
            return time_replies.describe_time_until(ctx.now, at)
    is_time_calculation = at and at.clock and (place or origin or at.zone or DURATION.find_spans(ctx.heard.split()))
    if _EVENT_TIME_QUESTION.search(ctx.heard) and not (is_time_calculation or (ago and "was it" in ctx.heard.lower())):
        raise NotMine
    if (offset := UTC_OFFSET.search(ctx.heard)) and offset[3]:  # The 5:30 in "UTC+5:30" is not a time of day.
        place, at = offset[0], None
    elif conversion := _parse_conversion(ctx, at, place, origin):
        _require_known_words(ctx.heard)
        return _plan_conversion(ctx.now, conversion)
    if place and not (at or ago or origin) and len(locations := find_locations(place)) > 1:
        _require_known_words(ctx.heard, place)
        return f"It's {format_list(time_replies.format_local_times(location, ctx.now) for location in locations)}."
    target_location, origin_location = _resolve_location(place), _resolve_location(origin)
    _require_known_words(ctx.heard, place, origin)
    if not (place or origin or (at and at.zone)):
        target_location = extract_location(ctx.heard)
    if not (target_location or origin_location):
        target_location = _resolve_place_reference(ctx)
    now = ctx.now.astimezone(origin_location.zones[0]) if origin_location else ctx.now
    at = Moment(delay=-ago) if ago and _PAST_REFERENCE.search(ctx.heard) else at
    if at and at.has_time:
        return _plan_conversion(ctx.now, ZoneConversion(at, origin_location, target_location))
    if _ZONE_COMPARISON.search(ctx.heard) or (target_location and origin_location):
        reply = time_replies.describe_zone_difference(now, target_location, origin_location)
    elif target_location := target_location or origin_location:
        reply = f"It's {time_replies.format_local_times(target_location, ctx.now)}."
    elif re.search(r"\b(date|and day|day and)\b", ctx.heard, re.IGNORECASE):
        reply = f"It's {format_time(now)} on {format_date(now.date())}."
    else:
        reply = f"It's {format_time(now)}."
    offers = {"place": target_location.name} if target_location else {}
    return Plan(reply, offers=offers, result=ZoneConversion(target=target_location))


@skill.command("date", read_only=True, requires=r"\w*day|date|month|year|week|when|how|tomorrow")
def get_date(
    ctx: Context[NoSettings], day: When | None = None, place: Name | None = None, asking: DateQueryType | None = None
) -> Plan | str:
    """Hear the date."""
    transcript = ctx.heard
    location = _resolve_location(place) or extract_location(transcript) or _resolve_place_reference(ctx)
    _require_known_words(transcript, place)
    if counted_days := parse_counted_days(transcript):  # The slot has "working days" as a recurrence.
        day = next((span.value for span in MOMENT.find_spans(counted_days.remainder.split())), None)
    if asking == "leap":
        if re.search(r"\bwhat('s| is| are)( a)? leap", transcript, re.IGNORECASE):
            raise NotMine
        return f"{date_replies.describe_leap_year(transcript, ctx.now.date())}."
    if asking == "length" and _CALENDAR_PERIOD.search(transcript) and not _COUNTDOWN_QUESTION.search(transcript):
        return f"{date_replies.describe_period_length(transcript, ctx.now.date())}."
    is_count_query = asking in ("days", "length")
    if day is None and (is_count_query or _EVENT_DATE_QUESTION.search(transcript)):
        raise NotMine
    if day and day.repeat and not (is_count_query and _parse_date_range(transcript, ctx.now.date())):
        raise NotMine
    holiday = day.day.name if day and isinstance(day.day, Holiday) else ""
    if holiday and (place or _OTHER_CALENDAR_NAME.search(transcript)):
        raise NotMine  # Holiday dates vary by country and calendar, and only one set is known.
    now = ctx.now.astimezone(location.zones[0]) if location else ctx.now
    today, day = now.date(), day or Moment(day=TODAY)
    with _reprompt_on_unclear_time("day"):
        if is_count_query and day.clock:
            return time_replies.describe_time_until(now, day)
        if is_count_query and (date_range := _parse_date_range(transcript, today)):
            return f"{date_replies.format_date_span(*date_range, transcript)}."
        date = day.date(now, past=bool(_PAST_REFERENCE.search(transcript)))
    if is_count_query and re.search(r"\b(until|till|to|before) next (month|year)$", transcript, re.IGNORECASE):
        _, date, _ = date_replies.parse_period(transcript, today)
    if date.year < _MIN_GREGORIAN_YEAR or (day.clock and day.day and re.search(r"\b\d{4}$", transcript)):
        return f"I can't say: my calendar begins in {_MIN_GREGORIAN_YEAR}."
    if is_count_query:
        reply = date_replies.describe_date_distance(holiday, date, today, transcript)
    elif asking and not holiday:
        value = {"week": f"week {date.isocalendar().week}", "month": MONTHS[date.month - 1], "year": date.year}[asking]
        reply = f"{'It' if date == today else 'That'}'s {value}"
    else:
        reply = date_replies.describe_date(holiday, date, today) + (f" in {location.name}" if location else "")
    offers = {"time": date} | ({"place": location.name} if location else {})
    return Plan(f"{reply}.", slots={"day": date.isoformat()}, offers=offers, result=ZoneConversion(target=location))


def _require_known_words(transcript: str, *place_names: str | None) -> None:
    """Raise NotMine if `transcript` has a word that the answer would ignore."""
    resolved_names = [name for name in place_names if name and find_locations(name)]
    if find_unknown_words(transcript, _get_example_words(), resolved_names):
        raise NotMine


@cache
def _get_example_words() -> frozenset[str]:
    """Return the words of the examples outside their slots."""
    examples = (example for command in load_examples("clock").values() for example in command.examples)
    return frozenset(word for example in examples for word in split_words(_SLOT_MARKUP.sub(" ", example)))


def _get_previous_query(ctx: Context[NoSettings]) -> ZoneConversion:
    return ctx.last if isinstance(ctx.last, ZoneConversion) else ZoneConversion()


def _resolve_place_reference(ctx: Context[NoSettings]) -> Location | None:
    """Return the location that "there" refers to, or None if the transcript has no such reference."""
    if not refers_to_previous_place(ctx.heard):
        return None
    previous = _get_previous_query(ctx)
    if location := previous.target or previous.origin:
        return location
    raise Missing("place", "Where?")


def _parse_conversion(
    ctx: Context[NoSettings], at: Moment | None, place: str | None, origin: str | None
) -> ZoneConversion | None:
    """Parse a conversion from the transcript. An elliptical follow-up replaces the time or target of the last one."""
    previous = _get_previous_query(ctx)
    if conversion := parse_conversion(ctx.heard, previous.target or previous.origin):
        return conversion
    if not (previous.time and at and at.clock):
        return None
    if MOMENT.parse(ctx.heard):
        return replace(previous, time=at) if place or origin else None
    if any(span.value.clock for span in MOMENT.find_spans(ctx.heard.split())):
        return None
    return replace(previous, target=_resolve_location(place))


def _plan_conversion(now: dt.datetime, conversion: ZoneConversion) -> Plan:
    origin, target = conversion.origin, conversion.target
    for location in filter(None, (origin, target)):
        if not location.has_uniform_time:
            raise NotMine(f"{location.name} has several time zones. Try a city.")
    with _reprompt_on_unclear_time("at"):
        plan = time_replies.plan_time_conversion(
            now.astimezone(origin.zones[0]) if origin else now, conversion.time or Moment(), target, now.tzinfo
        )
    return replace(plan, result=conversion)


@contextmanager
def _reprompt_on_unclear_time(slot: str) -> Iterator[None]:
    try:
        yield
    except UnclearTimeError as error:
        raise Missing(slot, str(error)) from error


def _parse_date_range(transcript: str, today: dt.date) -> tuple[dt.date, dt.date] | None:
    """Parse a range such as "from June 1st to Christmas". The end is its first occurrence after the start."""
    match = re.search(r"\b(?:between|from) (.+?) (?:and|to|until|till) (.+)", transcript, re.IGNORECASE)
    start_moment, end_moment = map(MOMENT.parse, match.groups()) if match else (None, None)
    if not (start_moment and start_moment.day and end_moment and end_moment.day):
        return None
    start = resolve_nearest_date(start_moment.day, today, past=isinstance(end_moment.day, RelativeDate))
    return start, resolve_nearest_date(end_moment.day, today if isinstance(end_moment.day, RelativeDate) else start)


def _resolve_location(name: str | None) -> Location | None:
    """Return the location called `name`, or None for the user's own. Raise NotMine if it is unknown."""
    if name is None or _LOCAL_PLACE_REFERENCE.fullmatch(name) or _NON_PLACE_PHRASE.fullmatch(name):
        return None
    if location := find_location(name) or extract_location(f"in {name}"):
        return location
    # The message prevents a fallback to chat, where the language model would hallucinate a time.
    raise NotMine(f"I don't know the time zone of {name}. Try a large city near it.")
