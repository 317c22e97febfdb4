"""Read one list aloud, or the items of all lists that are due, important or done."""

import datetime as dt
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from assistant.builtin_skills.lists.items import ListItem, get_item_collection, parse_due_date
from assistant.builtin_skills.lists.selection import (
    MAX_LISTED_ITEMS,
    Ctx,
    build_choices,
    find_similar_list_name,
    get_list_items,
    get_list_names,
    resolve_list_name,
)
from assistant.entities.dates import UnclearTimeError
from assistant.language.en import list_items
from assistant.language.en.formatting import format_relative_day
from assistant.language.en.reply_formatting import format_sentence
from assistant.skills.api import Missing, NotMine, Plan, count, listing

_WEEK = re.compile(r"(?:(?P<next>next)|this|(?:by|at) the(?: end of the)?) week(?P<weekend>end)?", re.IGNORECASE)

type _ItemFilter = tuple[str, Callable[[ListItem], bool]]  # A description such as "due today", and its predicate.


def parse_due_period(text: str) -> str | None:
    """Return `text` if it names a day or a week."""
    return text if _WEEK.fullmatch(text) or parse_due_date(text) else None


def plan_reading(ctx: Ctx, list_name: str | None, item_name: str | None, due: str | None) -> Plan:
    if not list_name and re.search(r"\blists\b", ctx.heard, re.IGNORECASE):
        names = get_list_names(ctx)
        return Plan(f"You have {count(len(names), 'list')}: {listing(names)}." if names else "You have no lists.")
    name = resolve_list_name(ctx, list_name or list_items.find_implied_list_name(ctx.heard))
    if similar_name := find_similar_list_name(ctx, name):
        plan = plan_reading(ctx, similar_name, item_name, due)
        return replace(plan, confirm=f"You have no {name} list. Read {similar_name}?")
    items = get_list_items(ctx, name)
    if not items and list_items.OTHER_SKILL_NOUN.match(name):
        raise NotMine(f"You have no {name} list.")
    if not item_name and (item_filter := _select_filter(ctx, list_name or "", due)):
        return _plan_filtered_reading(ctx, name if list_name else None, *item_filter)
    if not items:
        plan = Plan(f"Your {name} list is empty.")
    elif item_name:
        plan = _plan_lookup(ctx, name, items, item_name)
    elif open_items := {key: item for key, item in items.items() if not item.is_done}:
        by_priority = dict(sorted(open_items.items(), key=lambda pair: pair[1].urgency_key[0]))
        plan = _plan_listing(ctx, f"Your {name} list has", by_priority)
    else:
        plan = Plan(f"Everything on your {name} list is ticked off.")
    return replace(plan, result=name, slots={"list": name})


def _select_filter(ctx: Ctx, list_name: str, due: str | None) -> _ItemFilter | None:
    request, today = ctx.heard.replace(list_name, "", 1), ctx.now.date()
    if list_items.DONE_ITEMS.search(request):
        return "ticked off", lambda item: item.is_done
    if list_items.OVERDUE_ITEMS.search(request):
        return "overdue", lambda item: item.is_overdue(ctx.now)
    if due:
        first_day, last_day, description = _resolve_period(ctx, due)
        first_day = dt.date.min if first_day <= today else first_day  # What is overdue is due now.
        return description, lambda item: item.is_due_by(last_day) and (item.due_date or first_day) >= first_day
    if list_items.IMPORTANT_ITEMS.search(request):
        return "of high priority", lambda item: not item.is_done and item.priority == "high"
    if list_items.DUE_ITEMS.search(request):
        return "with a due date", lambda item: item.is_due_by(dt.date.max)
    return None


def _resolve_period(ctx: Ctx, due: str) -> tuple[dt.date, dt.date, str]:
    """Return the first and last day of `due`, and their description."""
    today = ctx.now.date()
    if week := _WEEK.fullmatch(due):
        monday = today - dt.timedelta(today.weekday()) + dt.timedelta(7 if week["next"] else 0)
        first_day = monday + dt.timedelta(5 if week["weekend"] else 0)
        return first_day, monday + dt.timedelta(6), f"due {due.lower()}"
    moment = parse_due_date(due)
    assert moment, f"`parse_due_period` rejects {due!r}"
    try:
        day = moment.date(ctx.now)
    except UnclearTimeError as error:
        raise Missing("due", str(error)) from error
    if re.search(r"\b(?:by|before)\b", ctx.heard, re.IGNORECASE):
        return today, day, f"due by {format_relative_day(day, today)}"
    return day, day, f"due {format_relative_day(day, today)}"


def _plan_filtered_reading(
    ctx: Ctx, list_name: str | None, description: str, is_selected: Callable[[ListItem], bool]
) -> Plan:
    items = get_list_items(ctx, list_name) if list_name else get_item_collection(ctx.store).all()
    selected_items = sorted(
        (pair for pair in items.items() if is_selected(pair[1])), key=lambda pair: pair[1].urgency_key
    )
    scope = f" on your {list_name} list" if list_name else ""
    if not selected_items:
        return Plan(f"You have nothing {description}{scope}.", result=list_name)
    plan = _plan_listing(ctx, f"{count(len(selected_items), 'item')} {description}{scope}:", dict(selected_items))
    return replace(plan, result=list_name or selected_items[0][1].list)


def _plan_lookup(ctx: Ctx, list_name: str, items: Mapping[int, ListItem], item_name: str) -> Plan:
    keys = ctx.matching(build_choices(items), list_items.strip_item_descriptor(item_name))
    texts = [items[key].format_text(ctx.now.date()) + ", ticked off" * items[key].is_done for key in keys]
    if not keys:
        return Plan(f"No, I can't find {item_name} on your {list_name} list.")
    if list_items.DUE_ITEMS.search(ctx.heard):
        due_text = items[keys[0]].format_due_time(ctx.now.date())
        answer = f"{items[keys[0]].text} {f'is due {due_text}' if due_text else 'has no due date'}"
        return Plan(format_sentence(answer), about=keys[:1])
    return Plan(f"Yes, your {list_name} list has {listing(texts)}.", about=keys)


def _plan_listing(ctx: Ctx, opening: str, items: Mapping[int, ListItem]) -> Plan:
    max_items = MAX_LISTED_ITEMS if list_items.FULL_LIST_REQUEST.search(ctx.heard) else ctx.settings.most_read
    texts = [item.format_text(ctx.now.date()) for item in items.values()]
    listed_count = max_items if len(items) <= max_items else max_items - 1
    return Plan(f"{opening} {listing(texts, most=max_items)}.", about=[*items][:listed_count])
