"""Build the plan that moves stored records to the trash, or erases them if the user asked for that."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from assistant.dialogue.plan import Deletion, Plan
from assistant.erasure import erase_all_copies, erase_quotations
from assistant.errors import HarkenError
from assistant.storage.collections import Edit, Store
from assistant.storage.trash import Trash, TrashEntry

if TYPE_CHECKING:
    from assistant.skills.api import Context


class Trashed(NamedTuple):
    """How a deleted record appears in the trash."""

    category: str  # The record's type or container: "note", "shopping list".
    label: str  # Its name in replies.
    text: str  # The user's own words in it, which are erased from the history.
    restored_value: object = None  # The value to restore, if it differs from the deleted record.


def trash_records[T](
    store: Store, edit: Edit[T], trashed: Mapping[int, Trashed], command: str, now: datetime
) -> dict[int, TrashEntry]:
    """Apply `edit` and add the records named in `trashed` to the trash, atomically. Return the new entries."""
    entries = {}
    with store.transaction():
        batch = store.new_key()
        for key, record in trashed.items():
            value = edit.collection.dump_json(record.restored_value or edit.before[key])
            entries[store.new_key()] = TrashEntry(
                edit.collection.name, key, value, command, record.category, record.label, record.text, now, batch
            )
        edit.apply()
        Trash(store).add_entries(entries)
    return entries


def plan_deletion[T](
    ctx: Context[Any], edit: Edit[T], say: str, deletion: Deletion, trashed: Mapping[int, Trashed], **fields: Any
) -> Plan:
    """Return a plan that applies `edit` and keeps the records named in `trashed`. `fields` are passed to `Plan`."""
    store, trash = ctx.store, Trash(ctx.store)
    texts = [record.text for record in trashed.values()]
    entries: dict[int, TrashEntry] = {}

    def erase_records() -> None:
        erase_all_copies(store, ctx.skill, texts)
        edit.apply()

    def move_to_trash() -> None:
        entries.clear()
        entries.update(trash_records(store, edit, trashed, ctx.command, ctx.now))
        # Searching the history must not delay the reply.
        ctx.run_in_background(lambda: erase_quotations(store, ctx.skill, texts))

    def restore_records() -> None:
        with store.transaction():
            if not entries.keys() <= trash.get_entries().keys():
                raise HarkenError("That is no longer in the trash.")
            trash.remove_entries(entries)
            edit.revert()

    if ctx.referents.is_permanent and trashed:
        return Plan("Erased for good.", do=erase_records, deletion=deletion, **fields)
    return Plan(say, do=move_to_trash, undo=restore_records, deletion=deletion, **fields)
