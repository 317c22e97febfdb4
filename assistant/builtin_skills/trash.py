"""List, restore and erase what other skills have deleted."""

import re
from collections.abc import Mapping
from itertools import groupby

from assistant.builtin_skills.common.restoration import restore_from_trash
from assistant.builtin_skills.common.reversal import Reversal
from assistant.calendars import open_calendars
from assistant.erasure import erase_trash_entries
from assistant.language.en.lexicon import extract_stems
from assistant.language.en.reply_formatting import format_sentence
from assistant.skills.api import (
    Choice,
    Context,
    Deletion,
    Name,
    NoSettings,
    NotMine,
    Plan,
    Skill,
    Text,
    count,
    listing,
)
from assistant.skills.examples import load_examples
from assistant.storage.trash import Trash, TrashEntry

skill = Skill(
    "trash",
    NoSettings,
    description="Keeps what you delete for 30 days, and brings it back.",
    examples=load_examples("trash"),
)

_TRASH_PATTERN = r"trash|(?:the|my|recycle) bin\b"
_GENERIC_STEMS = extract_stems(
    "deleted removed cancelled cleared erased last latest thing item entry everything one back"
)
_QUANTIFIER = re.compile(r"\b(?:all|every\w*|notes|alarms|reminders|lists|routines|events)\b", re.IGNORECASE)


@skill.command("list", read_only=True, sensitive=True, requires=rf"{_TRASH_PATTERN}|deleted|did i delete")
def list_entries(ctx: Context[NoSettings], text: Text | None = None) -> str:
    """Hear what is in the trash."""
    if entries := _find_entries(ctx, text):
        return f"The trash has {_describe_entries(entries)}."
    return "There's nothing like that in the trash." if text else "The trash is empty."


@skill.command(
    "restore", sensitive=True, requires=rf"back\b(?! up)(?<!^back)|restor|recover|undelet|undo\b|{_TRASH_PATTERN}"
)
def restore_entries(ctx: Context[NoSettings], text: Name | None = None) -> Plan:
    """Bring back something that was deleted."""
    entries = _find_entries(ctx, text)
    if not entries:
        is_explicit = re.search(rf"restor|recover|undelet|\b(?:my|{_TRASH_PATTERN})", ctx.heard, re.IGNORECASE)
        raise NotMine("I can't find that in the trash." if is_explicit or not text else "")
    if not _QUANTIFIER.search(text or ""):
        entries = _select_last_batch(entries)
    reversal = Reversal()

    def restore_records() -> None:
        reversal.function = restore_from_trash(
            ctx.store, entries, lambda: open_calendars(ctx.app_settings, ctx.store, ctx.dry_run), ctx.now
        )

    return Plan(f"Restored. {format_sentence(_describe_entries(entries))}", do=restore_records, undo=reversal)


@skill.command("empty", destructive=True, sensitive=True, requires=rf"{_TRASH_PATTERN}|for good|permanently|forever")
def erase_entries(ctx: Context[NoSettings], text: Text | None = None) -> Plan:
    """Erase what is in the trash."""
    entries = _find_entries(ctx, text)
    if not entries:
        raise NotMine("There's nothing like that in the trash." if text else "The trash is empty.")
    if not (text or re.search(_TRASH_PATTERN, ctx.heard, re.IGNORECASE)):  # "Delete it for good."
        entries = _select_last_batch(entries)
    targets = ctx.targets([Choice(key, entry.label, [entry.text], key) for key, entry in entries.items()])
    entries = {key: entries[key] for key in targets.values}
    return Plan(
        "Erased for good.",
        do=lambda: erase_trash_entries(ctx.store, entries),
        deletion=Deletion(targets, f"Erase {_describe_entries(entries)}?"),
    )


@skill.due
def erase_expired_entries(ctx: Context[NoSettings]) -> list[str]:
    if expired := Trash(ctx.store).get_expired_entries(ctx.now):
        Trash(ctx.store).remove_entries(expired)
    return []


def _find_entries(ctx: Context[NoSettings], text: str | None) -> dict[int, TrashEntry]:
    """Return the unexpired entries whose category and words include every keyword of `text`, oldest first."""
    trash = Trash(ctx.store)
    expired, query_stems = trash.get_expired_entries(ctx.now), extract_stems(text or "") - _GENERIC_STEMS
    return {
        key: entry
        for key, entry in trash.get_entries().items()
        if key not in expired
        and (not query_stems or query_stems <= extract_stems(f"{entry.category} {entry.label} {entry.text}"))
    }


def _select_last_batch(entries: Mapping[int, TrashEntry]) -> dict[int, TrashEntry]:
    last_batch = max(entry.batch for entry in entries.values())
    return {key: entry for key, entry in entries.items() if entry.batch == last_batch}


def _describe_entries(entries: Mapping[int, TrashEntry]) -> str:
    """Name the entries by category, the most recently deleted first."""
    descriptions = []
    for category, group in groupby(entries.values(), lambda entry: entry.category):
        labels = [entry.label for entry in group]
        if category.endswith(" list"):
            descriptions.append(f"{listing(labels, most=5)} from your {category}")
        else:
            descriptions.append(f"{count(len(labels), category)}, {listing(labels, most=3)}")
    descriptions.reverse()
    return "; ".join(descriptions[:4]) + "; and more" * (len(descriptions) > 4)
