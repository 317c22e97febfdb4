"""Turn the spoken title, time and duration into the fields of a new or changed event."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from assistant.builtin_skills.calendar.selection import Ctx
from assistant.builtin_skills.common.event_search import TimeWindow, get_midnight
from assistant.calendars.editing import EventDraft
from assistant.calendars.event import CalendarEvent
from assistant.entities.clock_times import ClockTime
from assistant.entities.dates import RelativeDate, UnclearTimeError, Weekday, translate_date_range_errors
from assistant.entities.datetimes import Moment
from assistant.entities.time_ranges import ONE_DAY, CalendarUnit, TimeRange, resolve_daytime_hour
from assistant.language.en import calendar_cues
from assistant.skills.api import HarkenError, Missing

MAX_TITLE_CHARACTERS = 200
MAX_DURATION = timedelta(366)

_BLOCK_TITLE = "Busy"
_MAX_MERIDIEM_DISTANCE_HOURS = 3


def build_new_draft(ctx: Ctx, text: str | None, moment: Moment | None, duration: timedelta | None) -> EventDraft:
    """Raise Missing for the title or the time if it is absent or unclear."""
    is_block = calendar_cues.has_block_verb(ctx.heard)
    title = calendar_cues.make_title(text or "") or (_BLOCK_TITLE if is_block else "")
    if not title:
        raise Missing("text", "What should I call it?")
    if moment is None:
        raise Missing("time", "When?")
    time = TimeRange.from_moment(moment)
    if time.repeat and time.repeat.step:
        raise HarkenError("An event can repeat once a day at most.")
    with _requesting_time(time):
        if _is_all_day(time, title, duration, is_block):
            days = time.resolve_days(ctx.now)
            start = get_midnight(days.first, ctx.now)
            draft = EventDraft(title, start, start + (duration or timedelta(days.day_count)), is_all_day=True)
        elif is_block and time.part and not time.has_time and not duration:
            window = TimeWindow.from_moment(time, ctx.now)
            day_start = get_midnight(window.days.first, ctx.now) + timedelta(hours=ctx.settings.day_start_hour)
            draft = EventDraft(title, day_start if window.start < day_start < window.end else window.start, window.end)
        else:
            start = _resolve_new_start(ctx, time, title)
            length = duration or timedelta(minutes=ctx.settings.event_minutes)
            draft = EventDraft(title, start, start + time.length if time.length else _add_elapsed_time(start, length))
    return _validate_draft(draft)


def build_changed_draft(
    ctx: Ctx, event: CalendarEvent, time: Moment | None, duration: timedelta | None, title: str | None
) -> EventDraft:
    """A new day keeps the clock time, a new clock time keeps the day, and both keep the duration."""
    draft = replace(EventDraft.from_event(event), title=calendar_cues.make_title(title or "") or event.title)
    sign = calendar_cues.parse_change_sign(ctx.heard.lower().replace(event.title.lower(), "", 1))
    if duration and calendar_cues.has_shift_verb(ctx.heard) and not time:
        time, duration = Moment(delay=duration), None
    if time:
        with _requesting_time(time):
            start = _resolve_moved_start(ctx, event, time, sign)
        is_all_day = event.is_all_day and start == get_midnight(start.date(), ctx.now)
        length = event.duration if is_all_day == event.is_all_day else timedelta(minutes=ctx.settings.event_minutes)
        if calendar_cues.names_end(ctx.heard):
            draft = replace(draft, end=start if time.delay is None else event.end + (start - event.start))
        else:
            draft = replace(draft, start=start, end=start + length, is_all_day=is_all_day)
    if duration:
        if draft.is_all_day and duration % ONE_DAY:
            raise HarkenError("That's an all-day event. Give it a time first.")
        draft = replace(draft, end=draft.end + sign * duration if sign and not time else draft.start + duration)
    return _validate_draft(draft, allows_instant=not event.duration)


def _is_all_day(time: TimeRange, title: str, duration: timedelta | None, is_block: bool) -> bool:
    if time.clock or time.delay is not None or time.part:
        return False
    if duration:
        return not duration % ONE_DAY
    is_named_all_day = time.is_all_day or calendar_cues.is_all_day_title(title) or is_block
    is_vague = time.unit and not is_named_all_day and time.unit is not CalendarUnit.WEEKEND
    if is_vague or (time.is_all_day and not (time.day or time.repeat)):
        raise UnclearTimeError("Which day?")
    return bool(is_named_all_day or time.last_day)


def _resolve_new_start(ctx: Ctx, time: TimeRange, title: str) -> datetime:
    if time.delay is not None:
        return time.resolve(ctx.now).replace(second=0, microsecond=0)
    if not time.clock:
        raise UnclearTimeError(time.problem or "At what time?")
    if time.unit and not time.repeat:
        raise UnclearTimeError("Which day?")
    hour = resolve_daytime_hour(time.clock, time.part or calendar_cues.infer_day_part(title))
    is_today = time.date(ctx.now) == ctx.now.date() and not time.repeat
    has_passed = get_midnight(ctx.now.date(), ctx.now) + time.clock.get_offset_from_midnight(hour) <= ctx.now
    if not (time.clock.is_24_hour or (time.day and is_today and has_passed)):  # "Today at eight" may still be 8 PM.
        time = replace(time, clock=replace(time.clock, hour=hour, is_24_hour=True), part=None)
    return time.resolve(ctx.now)


def _resolve_moved_start(ctx: Ctx, event: CalendarEvent, time: Moment, sign: int) -> datetime:
    if time.repeat and len(time.repeat.weekdays) != 1:
        raise HarkenError("I can't change how often an event repeats. Cancel it, and add it again.")
    if time.offset and not time.event:  # "An hour earlier"
        return _shift_date(event.start, months=time.offset.months, days=time.offset.days, seconds=time.offset.seconds)
    if time.delay and sign and (months := calendar_cues.count_named_months(ctx.heard, time.delay)):
        return _shift_date(event.start, months=sign * months)
    if time.delay is not None:
        return event.start + sign * time.delay if sign else time.resolve(ctx.now).replace(second=0, microsecond=0)
    if isinstance(time.day, RelativeDate) and time.day.from_now and sign:  # "Two days later"
        return _shift_date(event.start, months=sign * time.day.months, days=sign * time.day.days)
    day = _resolve_moved_day(ctx, event, time)
    if time.zone:
        return replace(time, day=Moment.on(day).day).resolve(ctx.now)
    if time.problem:
        raise UnclearTimeError(time.problem)
    if time.part and not time.clock and event.start.hour not in time.part.hours:
        raise UnclearTimeError("At what time?")
    clock = time.clock or ClockTime(event.start.hour, event.start.minute, is_24_hour=True)
    return get_midnight(day, ctx.now) + clock.get_offset_from_midnight(_resolve_moved_hour(event, clock, time))


def _resolve_moved_day(ctx: Ctx, event: CalendarEvent, time: Moment) -> date:
    day, today = event.start.date(), ctx.now.date()
    if time.repeat:
        return day + timedelta(time.repeat.weekdays[0] - day.weekday())
    if isinstance(time.day, RelativeDate) and time.day.months and not time.day.from_now:
        target = time.date(ctx.now)  # "Next month" keeps the day of the month, and "next year" also the month.
        return _shift_date(day, year=target.year, month=target.month if time.day.months % 12 else day.month)
    if time.day == RelativeDate(7):  # "Next week" keeps the weekday.
        return today + timedelta(7 - today.weekday() + day.weekday())
    if isinstance(time.day, Weekday) and time.day.week_offset is None:  # The one nearest to the event.
        candidates = [candidate for candidate in time.day.get_candidate_dates(day) if candidate >= today]
        return min(candidates, key=lambda candidate: abs(candidate - day), default=time.date(ctx.now))
    return time.date(ctx.now) if time.day else day


def _resolve_moved_hour(event: CalendarEvent, clock: ClockTime, time: Moment) -> int:
    """Prefer the reading of an ambiguous hour that is near the old one: dinner moves from 7 PM to "eight"."""
    if not (clock.is_24_hour or time.part or event.is_all_day):
        for hour in (clock.hour % 12, clock.hour % 12 + 12):
            if abs(hour - event.start.hour) <= _MAX_MERIDIEM_DISTANCE_HOURS and hour > 5:
                return hour
    return resolve_daytime_hour(clock, time.part)


def _shift_date[T: date](value: T, **fields: int) -> T:
    """`fields` are passed to `relativedelta`, which clamps the day to the length of the month."""
    shifted: T = value + relativedelta(**fields)
    return shifted


def _add_elapsed_time(start: datetime, duration: timedelta) -> datetime:
    return (start.astimezone(UTC) + min(duration, MAX_DURATION + ONE_DAY)).astimezone(start.tzinfo)


def _validate_draft(draft: EventDraft, allows_instant: bool = False) -> EventDraft:
    if len(draft.title) > MAX_TITLE_CHARACTERS:
        raise HarkenError(f"An event's title can have {MAX_TITLE_CHARACTERS} characters at most.")
    if draft.end < draft.start or (draft.end == draft.start and not allows_instant):
        raise HarkenError("That would end before it starts.")
    if draft.end - draft.start > MAX_DURATION:
        raise HarkenError("An event can last a year at most.")
    return draft


@contextmanager
def _requesting_time(time: Moment) -> Iterator[None]:
    """Turn UnclearTimeError into a prompt. The answer completes `time` if that is partial, and else replaces it."""
    try:
        with translate_date_range_errors():
            yield
    except UnclearTimeError as error:
        is_partial = not time.has_time or bool(time.problem) or bool(TimeRange.from_moment(time).unit)
        raise Missing("time", str(error), keep=is_partial) from error
