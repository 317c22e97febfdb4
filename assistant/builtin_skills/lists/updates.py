"""Tick list items off, and change their due time and priority."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from assistant.builtin_skills.lists.items import ListItem, get_item_collection
from assistant.builtin_skills.lists.selection import Ctx, describe_missing, find_items, select_targets
from assistant.dialogue.reference_resolution import is_reference
from assistant.entities.dates import UnclearTimeError
from assistant.entities.datetimes import Moment
from assistant.language.en.list_items import ITEM_UPDATE_CUE, strip_item_descriptor
from assistant.skills.api import Deletion, Missing, NotMine, Plan, listing, storing


def plan_item_update(ctx: Ctx, texts: Sequence[str], list_name: str | None, fields: Mapping[str, Any]) -> Plan:
    """Return a plan that applies `update_item` with `fields` to the items that `texts` select."""
    texts, is_done = [strip_item_descriptor(text, ctx.heard) for text in texts], fields.get("is_done")
    # "I bought a car" and "make it important" concern a list only if they identify an item.
    is_explicit = bool(list_name or ITEM_UPDATE_CUE.search(ctx.heard))
    if not (is_explicit or ctx.referents.recent_keys) and any(map(is_reference, texts)):
        raise NotMine
    try:
        items, missing_names = find_items(ctx, texts, list_name, is_done=is_done is False)
    except NotMine:
        if not is_explicit:
            raise NotMine from None
        items, missing_names = find_items(ctx, texts, list_name)
    targets = select_targets(ctx, items, list_name, texts, by_topic=True)
    if not (is_explicit or targets.is_exact):
        raise NotMine
    updated_items = {key: update_item(ctx, items[key], fields) for key in targets.values}
    first_item, names = updated_items[targets.values[0]], listing(targets.names)
    slots = {"items": [*targets.names], "list": first_item.list} | serialize_due_date(first_item)
    plan_fields: dict[str, Any] = {"about": targets.values, "result": first_item.list, "slots": slots}
    if is_done is None:
        reply = f"Okay: {listing([item.format_text(ctx.now.date()) for item in updated_items.values()])}."
    elif all(items[key].is_done == is_done for key in updated_items):
        return Plan(f"You {'have already' if is_done else "haven't"} ticked off {names}.", **plan_fields)
    else:
        reply = f"Okay, {'ticked off' if is_done else 'unticked'} {names}."
    question = f"Did you mean {listing(targets.names, most=5)}?"
    return storing(
        get_item_collection(ctx.store).edit(updated_items),
        reply + describe_missing(missing_names),
        confirm=None if targets.is_exact else question,
        deletion=Deletion(targets, question) if ctx.referents.exception else None,
        **plan_fields,
    )


def update_item(ctx: Ctx, item: ListItem, fields: Mapping[str, Any]) -> ListItem:
    """Return `item` with `fields` replaced. The key "due" holds a Moment, or None to remove the due date."""
    changes = dict(fields)
    if "due" in changes:
        due = changes.pop("due")
        changes["due_date"], changes["due_time"] = _resolve_due_date(ctx, item, due) if due else (None, None)
    return replace(item, **changes)


def serialize_due_date(item: ListItem) -> dict[str, Any]:
    return {"due": f"{item.due_date}" + (f"T{item.due_time:%H:%M}" if item.due_time else "")} if item.due_date else {}


def _resolve_due_date(ctx: Ctx, item: ListItem, due: Moment) -> tuple[dt.date, dt.time | None]:
    """A new clock time keeps the future day of `item`, and a new day keeps its time."""
    if due.clock and not due.day and item.due_date and item.due_date > ctx.now.date():
        due = Moment.on(item.due_date).merge(due)
    try:
        if due.clock or (due.delay and due.delay < dt.timedelta(1)):
            due_datetime = due.resolve(ctx.now)
            return due_datetime.date(), due_datetime.time().replace(second=0, microsecond=0)
        return due.date(ctx.now), item.due_time
    except UnclearTimeError as error:
        raise Missing("due", str(error)) from error
