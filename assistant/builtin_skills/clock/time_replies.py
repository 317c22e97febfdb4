"""Replies to time and time-zone queries."""

import datetime as dt

from assistant.entities.datetimes import Moment
from assistant.language.en.formatting import format_duration, format_list, format_relative_day, format_time
from assistant.language.en.places import Location
from assistant.skills.api import Plan
from assistant.text.sentences import capitalize_first

_MAX_LISTED_ZONES = 4


def format_local_times(location: Location, instant: dt.datetime) -> str:
    """Return text such as "4 AM tomorrow in Tokyo". With over two UTC offsets, name one city per offset."""
    by_offset: dict[dt.timedelta | None, dt.datetime] = {}
    for zone in location.zones:
        by_offset.setdefault(instant.astimezone(zone).utcoffset(), instant.astimezone(zone))
    times = list(by_offset.values())[:_MAX_LISTED_ZONES]
    if len(times) <= 2:
        return f"{_format_time_and_day(times[0], instant)} in {'most of ' if times[1:] else ''}{location.name}"
    return format_list(
        f"{_format_time_and_day(time, instant)} in {str(time.tzinfo).rpartition('/')[2].replace('_', ' ')}"
        for time in times
    )


def _format_time_and_day(instant: dt.datetime, now: dt.datetime) -> str:
    return (
        format_time(instant)
        if instant.date() == now.date()
        else f"{format_time(instant)} {format_relative_day(instant.date(), now.date())}"
    )


def plan_time_conversion(
    now: dt.datetime, moment: Moment, target_location: Location | None, local_zone: dt.tzinfo | None
) -> Plan:
    """Answer "what time is it in Tokyo when it's 3 PM here", and "what time will it be in five hours".

    `now` is in the zone in which `moment` is given.
    """
    instant = moment.resolve(now)
    target_time = instant.astimezone(target_location.zones[0] if target_location else local_zone)
    day_offset = 0 if moment.zone else (target_time.date() - instant.date()).days
    day_suffix = {1: " the next day", -1: " the day before"}.get(day_offset, "")
    text = _format_time_and_day(target_time, now) if moment.delay else format_time(target_time) + day_suffix
    prefix = "That was" if instant < now else "That's"
    if moment.clock and not (moment.clock.is_24_hour or moment.part) and target_time.tzinfo is not now.tzinfo:
        prefix = f"{format_time(instant)} is"  # AM or PM was inferred, so state it.
    place = f" in {target_location.name}" if target_location else "" if now.tzinfo is local_zone else " here"
    return Plan(f"{prefix} {text}{place}.", slots={"at": instant.isoformat()})


def describe_zone_difference(
    now: dt.datetime, target_location: Location | None, origin_location: Location | None
) -> str:
    if target_location is None:
        return f"{origin_location.name if origin_location else 'This computer'} is on {_format_utc_offset(now)}."
    target_time = now.astimezone(target_location.zones[0])
    offset_difference = target_time.replace(tzinfo=None) - now.replace(tzinfo=None)
    origin_name = origin_location.name if origin_location else "here"
    relation = (
        f"{format_duration(offset_difference)} {'ahead of' if offset_difference > dt.timedelta() else 'behind'}"
        if offset_difference
        else "the same as"
    )
    return (
        f"{target_location.name} is on {_format_utc_offset(target_time)}, "
        f"{relation} {origin_name}. It's {format_local_times(target_location, now)}."
    )


def _format_utc_offset(instant: dt.datetime) -> str:
    hours = (instant.utcoffset() or dt.timedelta()) / dt.timedelta(hours=1)
    return f"UTC {'plus' if hours > 0 else 'minus'} {abs(hours):g}" if hours else "UTC"


def describe_time_until(now: dt.datetime, moment: Moment) -> str:
    minutes = max(1, round((moment.resolve(now).timestamp() - now.timestamp()) / 60))
    text = format_duration(dt.timedelta(minutes=minutes))
    return f"{capitalize_first(text)}."
