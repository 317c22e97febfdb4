"""Named lists, such as shopping and to-do lists."""

import re
from dataclasses import replace
from typing import Annotated, Any

from assistant.builtin_skills.lists.items import ListItem, get_item_collection, parse_due_date, replace_item_text
from assistant.builtin_skills.lists.reading import parse_due_period, plan_reading
from assistant.builtin_skills.lists.selection import (
    Ctx,
    Settings,
    build_choices,
    describe_missing,
    find_items,
    find_similar_list_name,
    get_list_items,
    get_list_names,
    index_items,
    make_item_key,
    resolve_list_name,
    resolve_source_name,
    select_targets,
)
from assistant.builtin_skills.lists.updates import plan_item_update, serialize_due_date, update_item
from assistant.dialogue.reference_resolution import is_reference
from assistant.entities.datetimes import Moment
from assistant.language.en import list_items
from assistant.language.en.list_items import (
    ITEM_PRONOUN,
    PLACEHOLDER_ITEM,
    normalize_list_name,
    split_items,
)
from assistant.skills.api import (
    Ask,
    Choice,
    Deletion,
    Items,
    Missing,
    Name,
    NotMine,
    Parsed,
    Plan,
    Skill,
    Targets,
    Trashed,
    count,
    listing,
    plan_deletion,
    storing,
)
from assistant.skills.examples import load_examples
from assistant.storage.trash import Trash

skill = Skill(
    "list",
    Settings,
    title="Lists",
    description="Keeps shopping lists, to-do lists and any others.",
    examples=load_examples("list"),
)
DueDate = Annotated[Moment, Parsed(parse_due_date, "when it is due, such as: Friday")]
DuePeriod = Annotated[str, Parsed(parse_due_period, "the day or week in which the items are due")]
ItemPriority = Annotated[str, Parsed(list_items.parse_priority, "one of: high, normal, low")]

_LIST_PATTERN = r"lists?\b|checklist|to-? ?do|groceries|shopping"
_TASK_PATTERN = r"tasks?\b|(?:over)?due\b|priorit|ticked|(?:checked|crossed) off"
_COMPLETION_PATTERN = (
    r"(?:tick|check|cross|strik|scratch)\w*\b.*\boff\b|(?:cross|strike) out|put a (?:tick|check)"
    r"|mark(?! is).*(?:done|complete|finished|bought)"
    r"|^i(?:'ve| have)? (?:done|finished|completed|bought)"
    rf"|(?:done|complete|finish|tick).*(?:{_LIST_PATTERN}|task)|(?:{_LIST_PATTERN}|task).*(?:done|complete|finished)"
)


@skill.command("add", requires=rf"{_LIST_PATTERN}|out of|buy|need|task")
def add_items(
    ctx: Ctx,
    items: Annotated[Items, Ask("What shall I add?")],
    list: Name | None = None,
    due: DueDate | None = None,
    priority: ItemPriority | None = None,
) -> Plan:
    """Add to a list."""
    if all(map(ITEM_PRONOUN.fullmatch, items)):
        items = _get_removed_texts(ctx)
    if all(map(PLACEHOLDER_ITEM.fullmatch, items)):
        raise Missing("items", "What shall I add?")
    name = resolve_list_name(ctx, list or list_items.find_implied_list_name(ctx.heard))
    if list_items.OTHER_SKILL_NOUN.fullmatch(name) and "list" not in ctx.heard.lower():
        raise NotMine  # A misclassified "add three minutes to my timer".
    fields = ({"due": due} if due else {}) | ({"priority": priority} if priority else {})
    existing_keys, stored_items = index_items(ctx, name), get_item_collection(ctx.store).all()
    new_items = {}
    for spelling_key, text in {make_item_key(text): text for text in items}.items():
        key = existing_keys.get(spelling_key) or ctx.store.new_key()
        stored_item = stored_items.get(key)
        item = stored_item if stored_item and not stored_item.is_done else ListItem(name, text)
        if fields or item is not stored_item:
            new_items[key] = update_item(ctx, item, fields)
    slots = {"list": name} | (serialize_due_date(next(iter(new_items.values()))) if due else {})
    if not new_items:
        return Plan(f"Your {name} list already has {listing(items)}.", result=name, slots=slots)
    texts = [item.format_text(ctx.now.date()) for item in new_items.values()]
    reply = f"{ctx.vary('Okay', 'Done')}, added {listing(texts)} to {_describe_destination(ctx, name)}."
    return storing(get_item_collection(ctx.store).edit(new_items), reply, about=[*new_items], result=name, slots=slots)


@skill.command("remove", destructive=True, requires=rf"{_LIST_PATTERN}|task")
def remove_items(ctx: Ctx, items: Annotated[Items, Ask("What shall I take off?")], list: Name | None = None) -> Plan:
    """Take something off a list."""
    selected_items, missing_names = find_items(ctx, items, list)
    targets = select_targets(ctx, selected_items, list, items)
    list_names = [*dict.fromkeys(selected_items[key].list for key in targets.values)]
    summary = f"{listing(targets.names)} off your {f'{list_names[0]} list' if len(list_names) == 1 else 'lists'}"
    reply = f"Okay, took {summary}.{describe_missing(missing_names)}"
    slots = {"items": targets.names, "list": list_names[0]}
    return _plan_removal(
        ctx, Deletion(targets, f"Take {summary}?"), reply, about=targets.values, result=list_names[0], slots=slots
    )


@skill.command(
    "replace", destructive=True, requires=r"swap|replac|chang|switch|substitut|instead|edit|renam|correct|make"
)
def replace_item(
    ctx: Ctx,
    old: Annotated[Name, Ask("Which item shall I change?")],
    new: Annotated[Name, Ask("What shall I change it to?")],
    list: Name | None = None,
) -> Plan:
    """Change an item on a list."""
    try:
        matches, _ = find_items(ctx, [old], list)
    except NotMine as rejection:  # "Replace the fuse with a bigger one" is not about a list.
        raise NotMine(rejection.reason if re.search(_LIST_PATTERN, ctx.heard, re.IGNORECASE) else "") from None
    if len(matches) > 1:
        raise NotMine("I can change one item at a time.")
    [(key, item)] = matches.items()
    targets = select_targets(ctx, matches, list, [])
    replacement = replace_item_text(item.text, item.text if is_reference(old) else old, new)
    first_text, *other_texts = split_items(replacement.text) or [replacement.text]
    existing_keys = index_items(ctx, item.list)
    is_duplicate = existing_keys.get(make_item_key(first_text), key) != key
    changes = {key: None if is_duplicate else replace(item, text=first_text)} | {
        ctx.store.new_key(): ListItem(item.list, text)
        for text in other_texts
        if make_item_key(text) not in existing_keys
    }
    summary = f"{item.text} to {listing([first_text, *other_texts])} on your {item.list} list"
    return storing(
        get_item_collection(ctx.store).edit(changes),
        f"Okay, changed {summary}.",
        deletion=Deletion(replace(targets, is_exact=targets.is_exact and replacement.is_exact), f"Change {summary}?"),
        about=[*changes],
        result=item.list,
        slots={"list": item.list},
    )


@skill.command(
    "move", destructive=True, requires=rf"(?:move|transfer|shift|switch|belong|instead|put|take).*(?:{_LIST_PATTERN})"
)
def move_items(
    ctx: Ctx,
    items: Annotated[Items, Ask("What shall I move?")],
    to: Annotated[Name, Ask("To which list?")],
    list: Name | None = None,
) -> Plan:
    """Move something to another list."""
    destination = resolve_list_name(ctx, to)
    selected_items, missing_names = find_items(ctx, items, list)
    targets = select_targets(ctx, selected_items, list, items)
    if all(selected_items[key].list == destination for key in targets.values):
        return Plan(f"Your {destination} list already has {listing(targets.names)}.", result=destination)
    existing_keys = index_items(ctx, destination)
    changes = {
        key: replace(item, list=destination) if existing_keys.get(make_item_key(item.text), key) == key else None
        for key, item in selected_items.items()
        if key in targets.values
    }
    summary = f"{listing(targets.names)} to {_describe_destination(ctx, destination)}"
    return storing(
        get_item_collection(ctx.store).edit(changes),
        f"Okay, moved {summary}.{describe_missing(missing_names)}",
        deletion=Deletion(targets, f"Move {summary}?"),
        about=[*changes],
        result=destination,
        slots={"items": targets.names, "to": destination},
    )


@skill.command("rename", requires=rf"(?:renam|name|call|title).*(?:{_LIST_PATTERN})|list.*(?:name|called)")
def rename_list(ctx: Ctx, to: Annotated[Name, Ask("What shall I call it?")], list: Name | None = None) -> Plan:
    """Rename a list."""
    old_name, new_name = resolve_source_name(ctx, list), normalize_list_name(to)
    if not (items := get_list_items(ctx, old_name)):
        raise NotMine(f"You have no {old_name} list.")
    if not new_name or new_name == old_name:
        raise Missing("to", "What shall I call it?")
    existing_keys = index_items(ctx, new_name)
    changes = {  # An item that both lists have is kept once.
        key: None if make_item_key(item.text) in existing_keys else replace(item, list=new_name)
        for key, item in items.items()
    }
    question = None if old_name == resolve_list_name(ctx, list) else f"Rename your {old_name} list to {new_name}?"
    return storing(
        get_item_collection(ctx.store).edit(changes),
        f"Okay, your {old_name} list is now your {new_name} list.",
        confirm=f"You already have a {new_name} list. Merge {old_name} into it?" if existing_keys else question,
        result=new_name,
        slots={"list": old_name, "to": new_name},
    )


@skill.command("complete", requires=_COMPLETION_PATTERN)
def complete_items(ctx: Ctx, items: Annotated[Items, Ask("What shall I tick off?")], list: Name | None = None) -> Plan:
    """Tick something off a list."""
    return plan_item_update(ctx, items, list, {"is_done": True})


@skill.command(
    "reopen", requires=r"un-?(?:tick|check|cross|mark|done)|re-?open|not (?:\w+ )?(?:done|finished)|incomplete"
)
def reopen_items(ctx: Ctx, items: Annotated[Items, Ask("What shall I untick?")], list: Name | None = None) -> Plan:
    """Untick something on a list."""
    return plan_item_update(ctx, items, list, {"is_done": False})


@skill.command("change", requires=r"due\b|deadline|priorit|urgent|important|task|to-? ?do")
def change_items(
    ctx: Ctx,
    items: Annotated[Items, Ask("Which item?")],
    list: Name | None = None,
    due: DueDate | None = None,
    priority: ItemPriority | None = None,
) -> Plan:
    """Change when a list item is due, or its priority."""
    priority = priority or list_items.find_implied_priority(ctx.heard)
    clears_due_date = list_items.DUE_DATE_REMOVAL.search(ctx.heard)
    if not (due or priority or clears_due_date):
        if "priorit" in ctx.heard.lower():
            raise Missing("priority", "High, normal or low priority?")
        raise Missing("due", "When is it due?")
    fields = ({"priority": priority} if priority else {}) | ({"due": due} if due or clears_due_date else {})
    return plan_item_update(ctx, items, list, fields)


@skill.command("read", read_only=True, requires=rf"{_LIST_PATTERN}|buy|need|{_TASK_PATTERN}")
def read_list(ctx: Ctx, list: Name | None = None, item: Name | None = None, due: DuePeriod | None = None) -> Plan:
    """Hear a list."""
    return plan_reading(ctx, list, item, due)


@skill.command("clear", destructive=True, requires=rf"{_LIST_PATTERN}|{list_items.DONE_ITEMS.pattern}")
def clear_list(ctx: Ctx, list: Name | None = None) -> Plan:
    """Clear a list."""
    if list and re.search(r"\b(?:from|off|on) (?:my|the|our)\b", list, re.IGNORECASE):
        raise NotMine  # "Remove the milk from my shopping list" belongs to `remove`.
    if list_items.DONE_ITEMS.search(ctx.heard):
        return _plan_done_removal(ctx, list)
    names = get_list_names(ctx)
    if not list and re.search(r"\ball (?:of )?(?:my |the )?lists\b", ctx.heard, re.IGNORECASE) and names:
        items = get_item_collection(ctx.store).all()
        list_names = ctx.targets([Choice(name, name, [f"{name} list"]) for name in names]).values
        targets = Targets(
            build_choices({key: item for key, item in items.items() if item.list in list_names}), is_exact=False
        )
        summary = f"{count(len(list_names), 'list')}, {listing(list_names)}"
        question = f"Clear {summary}, with {count(len(targets.choices), 'item')}?"
        return _plan_removal(ctx, Deletion(targets, question), "Cleared.")
    if not list and ctx.last is None and len(names) > 1:
        list = ctx.pick([Choice(name, name, [name]) for name in names], ask="Which list?")
    name = resolve_source_name(ctx, list)
    if not (items := get_list_items(ctx, name)):
        return Plan(f"Your {name} list is already empty.", result=name, slots={"list": name})
    targets = select_targets(ctx, items, list, [])
    summary = f"{count(len(targets.choices), 'item')} off your {name} list"
    deletion = Deletion(targets, f"Clear {summary}: {listing(targets.names, most=5)}?")
    return _plan_removal(ctx, deletion, f"Cleared, {summary}.", result=name, slots={"list": name})


@skill.names
def get_name_hints(ctx: Ctx) -> list[str]:
    return [f"{name} list" for name in get_list_names(ctx)]


def _plan_removal(ctx: Ctx, deletion: Deletion, reply: str, **fields: Any) -> Plan:
    identities = {choice.identity for choice in deletion.targets.choices}
    items = {key: item for key, item in get_item_collection(ctx.store).all().items() if key in identities}
    trashed = {key: Trashed(f"{item.list} list", item.text, item.text) for key, item in items.items()}
    return plan_deletion(
        ctx, get_item_collection(ctx.store).edit(dict.fromkeys(items)), reply, deletion, trashed, **fields
    )


def _plan_done_removal(ctx: Ctx, list_name: str | None) -> Plan:
    name = resolve_source_name(ctx, list_name) if list_name else None
    all_items = get_item_collection(ctx.store).all()
    items = {key: item for key, item in all_items.items() if item.is_done and name in (None, item.list)}
    if not items:
        return Plan("Nothing is ticked off.")
    targets = select_targets(ctx, items, list_name, [])
    summary = count(len(targets.choices), "ticked item")
    deletion = Deletion(targets, f"Clear {summary}: {listing(targets.names, most=5)}?")
    return _plan_removal(ctx, deletion, f"Cleared, {summary}.", result=name)


def _get_removed_texts(ctx: Ctx) -> list[str]:
    """Return the items that the previous command took off a list: the antecedent in "put it back"."""
    entries = Trash(ctx.store).get_entries().values()
    return [entry.text for entry in entries if entry.key in ctx.referents.recent_keys]


def _describe_destination(ctx: Ctx, name: str) -> str:
    """Point out a new list whose name resembles an existing one, which may be a recognition error."""
    return f"{'a new' if find_similar_list_name(ctx, name) else 'your'} {name} list"
