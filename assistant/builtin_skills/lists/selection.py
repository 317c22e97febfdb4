"""Resolve the user's words to lists and their items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from assistant.builtin_skills.lists.items import ListItem, get_item_collection
from assistant.language.en.list_items import LIST_NAME_SYNONYMS, find_words_after_list_name, normalize_list_name
from assistant.language.en.phonetics import match_names
from assistant.skills.api import Choice, Context, NotMine, Targets, listing
from assistant.text.spelling import make_spelling_key

MAX_LISTED_ITEMS = 100  # Also applies to a request for "the whole list".


class Settings(BaseModel):
    usual: str = Field("shopping", min_length=1, title="Usual list", description="The one that “my list” means.")
    most_read: int = Field(12, ge=3, le=MAX_LISTED_ITEMS, title="Items to read aloud")


Ctx = Context[Settings]


def resolve_list_name(ctx: Ctx, requested_name: str | None) -> str:
    """Return the existing list that `requested_name` is a spelling or synonym of, or else its normalized form.

    With no name, default to the last list used, then the only list, then the `usual` setting.
    """
    if unparsed_text := find_words_after_list_name(requested_name):
        raise NotMine(f"I didn't understand “{unparsed_text}”, so I've left your lists as they are.")
    names = get_list_names(ctx)
    name = normalize_list_name(requested_name)
    if not name:
        return ctx.last if isinstance(ctx.last, str) else names[0] if len(names) == 1 else ctx.settings.usual
    key = make_item_key(name).removesuffix("s")
    spellings = [existing for existing in names if make_item_key(existing).removesuffix("s") == key]
    synonyms = [existing for group in LIST_NAME_SYNONYMS if name in group for existing in names if existing in group]
    return name if name in names else next(iter(spellings or synonyms), name)


def resolve_source_name(ctx: Ctx, requested_name: str | None) -> str:
    """Resolve like `resolve_list_name`, but accept a near match, which `select_targets` marks as inexact."""
    name = resolve_list_name(ctx, requested_name)
    return find_similar_list_name(ctx, name) or name


def find_similar_list_name(ctx: Ctx, name: str) -> str | None:
    """Return the existing list whose name resembles `name`, or None if there is none or `name` itself exists."""
    names = get_list_names(ctx)
    # Compare only names with equal word counts, so that "Christmas shopping" and "shopping" stay distinct.
    candidates = (existing for existing in names if len(existing.split()) == len(name.split()))
    return None if name in names or name == ctx.last else next(iter(match_names(name, candidates)), None)


def get_list_names(ctx: Ctx) -> list[str]:
    return [*dict.fromkeys(item.list for item in get_item_collection(ctx.store).all().values())]


def get_list_items(ctx: Ctx, name: str) -> dict[int, ListItem]:
    return {key: item for key, item in get_item_collection(ctx.store).all().items() if item.list == name}


def find_items(
    ctx: Ctx, texts: Sequence[str], list_name: str | None, is_done: bool | None = None
) -> tuple[dict[int, ListItem], list[str]]:
    """Return the items that `texts` select, and the texts that select none. Raises NotMine if no item is selected.

    Unless `is_done` is None, only items in that state are considered.
    """
    name = resolve_source_name(ctx, list_name)
    stored_items = get_item_collection(ctx.store).all()
    all_items = {key: item for key, item in stored_items.items() if is_done in (None, item.is_done)}
    candidates = {key: item for key, item in all_items.items() if item.list == name}
    selected_items: dict[int, ListItem] = {}
    missing_names = []
    for text in texts:
        if not list_name and make_item_key(text) not in {make_item_key(item.text) for item in candidates.values()}:
            # An exact match on another list takes priority over a near match on the default list.
            exact_items = {
                key: item for key, item in all_items.items() if make_item_key(item.text) == make_item_key(text)
            }
            matches = _select_items(ctx, exact_items or candidates, text) or _select_items(ctx, all_items, text)
        else:
            matches = _select_items(ctx, candidates, text)
        selected_items |= matches
        missing_names += [text] * (not matches)
    if not selected_items:
        raise NotMine(f"I can't find {listing(missing_names, 'or')} on your {name} list.")
    return selected_items, missing_names


def select_targets(
    ctx: Ctx, items: Mapping[int, ListItem], list_name: str | None, item_names: Sequence[str], by_topic: bool = False
) -> Targets[int]:
    """Select among `items`. The selection is inexact if `list_name` only resembles the name of their list."""
    targets = ctx.targets(build_choices(items), *item_names, by_topic=by_topic)
    source_names = {item.list for item in items.values()}
    is_list_exact = not normalize_list_name(list_name) or source_names == {resolve_list_name(ctx, list_name)}
    return replace(targets, is_exact=targets.is_exact and is_list_exact)


def build_choices(items: Mapping[int, ListItem]) -> list[Choice[int]]:
    return [Choice(key, item.text, key=key) for key, item in items.items()]


def index_items(ctx: Ctx, list_name: str) -> dict[str, int]:
    return {make_item_key(item.text): key for key, item in get_list_items(ctx, list_name).items()}


def make_item_key(text: str) -> str:
    """Return the spelling key of `text`. Its symbols are kept, so that "C++" differs from "C"."""
    return make_spelling_key(text) + re.sub(r"[^+#%$€£]", "", text)


def describe_missing(names: Sequence[str]) -> str:
    return f" I can't find {listing(names, 'or')}." if names else ""


def _select_items(ctx: Ctx, items: Mapping[int, ListItem], text: str) -> dict[int, ListItem]:
    return {key: items[key] for key in ctx.pick_many(build_choices(items), text)}
