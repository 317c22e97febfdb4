"""The stored list item, its due date, and the replacement of all or part of its text."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal, NamedTuple

from assistant.dialogue.deletion import is_same_name
from assistant.entities.datetimes import Moment
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.formatting import format_relative_day, format_time
from assistant.language.en.list_items import is_task
from assistant.language.en.numbers import NUMBER
from assistant.storage.collections import Collection, Store
from assistant.text.spelling import find_phrase

type Priority = Literal["high", "normal", "low"]

PRIORITIES: tuple[Priority, ...] = ("high", "normal", "low")  # In sort order.


@dataclass(frozen=True)
class ListItem:
    """Stored: do not rename the fields, and give each new field a default."""

    list: str
    text: str
    due_date: dt.date | None = None
    due_time: dt.time | None = None  # Local wall-clock time. Set only together with `due_date`.
    priority: Priority = "normal"
    is_done: bool = False

    @property
    def urgency_key(self) -> tuple[int, dt.date, dt.time]:
        """The sort key: by priority, then by due time, with undated items last."""
        return PRIORITIES.index(self.priority), self.due_date or dt.date.max, self.due_time or dt.time.max

    def is_due_by(self, day: dt.date) -> bool:
        """Return whether the item is open, and due on or before `day`."""
        return not self.is_done and self.due_date is not None and self.due_date <= day

    def is_overdue(self, now: dt.datetime) -> bool:
        is_time_past = self.due_time is not None and self.due_time < now.time()
        return self.is_due_by(now.date() if is_time_past else now.date() - dt.timedelta(1))

    def format_due_time(self, today: dt.date) -> str:
        """Format as "Friday at 5 PM", or return "" if the item has no due date."""
        if self.due_date is None:
            return ""
        time_text = f" at {format_time(self.due_time)}" if self.due_time else ""
        return f"{format_relative_day(self.due_date, today)}{time_text}"

    def format_text(self, today: dt.date) -> str:
        """Format as "pay the rent (high priority, due Friday)"."""
        details = [f"{self.priority} priority"] * (self.priority != "normal")
        details += [f"due {self.format_due_time(today)}"] * (self.due_date is not None)
        return f"{self.text} ({', '.join(details)})" if details else self.text


def get_item_collection(store: Store) -> Collection[ListItem]:
    return store.collection("list_items", ListItem)


class Replacement(NamedTuple):
    text: str
    is_exact: bool  # False if the request has another plausible reading.


def parse_due_date(text: str) -> Moment | None:
    """Parse one future occasion. A bare number is rejected, because in a correction it is more likely a quantity."""
    moment = MOMENT.parse(text)
    return moment if moment and not moment.repeat and NUMBER.parse(text) is None else None


def replace_item_text(text: str, old: str, new: str) -> Replacement:
    """Return the item `text` with `new` in place of `old`, which names all of it or some of its words."""
    words = text.split()
    quantity_length = next((span.end for span in NUMBER.find_spans(words) if span.start == 0), 0)
    name = " ".join(words[quantity_length:])
    if NUMBER.parse(new) is not None and NUMBER.parse(old) is None:  # "change the lemons to three"
        return Replacement(f"{new} {name}", is_exact=is_same_name(old, name) or is_same_name(old, text))
    if is_same_name(old, text):
        return Replacement(new, is_exact=True)
    if len(spans := find_phrase(text, old)) != 1:
        return Replacement(new, is_exact=False)
    prefix, suffix = text[: spans[0].start], text[spans[0].end :]
    if is_task(text) or NUMBER.parse(old) is not None:
        return Replacement(new if is_task(new) and prefix else prefix + new + suffix, is_exact=not is_task(new))
    keeps_quantity = is_same_name(old, name) and not NUMBER.find_spans(new.split())
    # A head noun stands for the whole item: "swap milk for juice" must not turn "oat milk" into "oat juice".
    return Replacement(prefix + new + suffix if suffix or keeps_quantity else new, is_exact=keeps_quantity)
