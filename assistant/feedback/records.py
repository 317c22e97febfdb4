"""The user's ratings and rewrites of chat replies: stored locally, and exported for TRL's trainers."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, permutations
from pathlib import Path
from typing import Literal

from assistant.errors import HarkenError
from assistant.events import TurnResult
from assistant.llm.adapter_store import AdapterStore
from assistant.paths import get_training_directory
from assistant.storage.collections import Store

MAX_REWRITE_CHARS = 2000

# "replaced" is a reply for which the user asked for another, and "kept" is the alternative that they accepted.
FeedbackLabel = Literal["written", "good", "kept", "replaced", "bad"]
_LABEL_RANKS: dict[FeedbackLabel, int] = {"written": 3, "good": 2, "kept": 1, "replaced": 0, "bad": 0}
type FeedbackContext = tuple[tuple[str, str], ...]  # The earlier turns, as (transcript, reply) pairs.


@dataclass(frozen=True)
class FeedbackRecord:
    context: FeedbackContext
    heard: str
    reply: str
    verdict: FeedbackLabel
    at: datetime
    features: str = ""  # The reward model's serialized features, so that training need not run the encoder.

    @property
    def is_liked(self) -> bool:
        return self.verdict in ("written", "good")

    @property
    def is_rejected(self) -> bool:
        return self.verdict in ("replaced", "bad")


def iter_preference_pairs(records: Sequence[FeedbackRecord]) -> Iterator[tuple[int, int]]:
    """Yield the (chosen, rejected) indices of every two differently ranked replies to one prompt and context."""
    indices_by_prompt = defaultdict(list)
    for index, record in enumerate(records):
        indices_by_prompt[record.context, record.heard].append(index)
    for indices in indices_by_prompt.values():
        for chosen, rejected in permutations(indices, 2):
            if _LABEL_RANKS[records[chosen].verdict] > _LABEL_RANKS[records[rejected].verdict]:
                yield chosen, rejected


class FeedbackStore:
    """Thread-safe, and cheap to construct. Removing or changing a record retires the adapters trained on it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._records = store.collection("feedback", FeedbackRecord)

    def get_records(self) -> Mapping[int, FeedbackRecord]:
        """Return the records by id, oldest first: the same object until they change."""
        return self._records.all()

    def replace_records(self, old_ids: Sequence[int], new_records: Sequence[FeedbackRecord]) -> list[int]:
        """Replace the records atomically, and return the new ids."""
        added_records = {self._store.new_key(): record for record in new_records}
        self._write_records({**dict.fromkeys(old_ids), **added_records})
        return list(added_records)

    def remove(self, *ids: int) -> None:
        self._write_records(dict.fromkeys(ids))

    def clear(self) -> None:
        self._retire_adapters(lambda _: True)
        self._records.clear()

    def erase_matching(self, is_private: Callable[[str], bool]) -> None:
        """Erase the records whose prompt or reply `is_private`, and remove such turns from the others' context."""
        changes: dict[int, FeedbackRecord | None] = {}
        for record_id, record in self.get_records().items():
            context = tuple(turn for turn in record.context if not any(map(is_private, turn)))
            if is_private(record.heard) or is_private(record.reply):
                changes[record_id] = None
            elif context != record.context:
                changes[record_id] = dataclasses.replace(record, context=context)
        if changes:
            self._write_records(changes)

    def erase_turn(self, turn_result: TurnResult, rewrite_command: str) -> None:
        """Erase the records that quote `turn_result`, including a rewrite that it dictated with `rewrite_command`."""
        transcript, reply = turn_result.heard.strip(), turn_result.reply.strip()
        is_rewrite = rewrite_command in turn_result.intents
        self.erase_matching(
            lambda text: (
                bool(text)
                and (
                    text in (transcript, reply) or (is_rewrite and text.rstrip(".").casefold() in transcript.casefold())
                )
            )
        )

    def export_datasets(self, output_directory: Path) -> dict[str, int]:
        """Write a JSON Lines file for each of TRL's conversational data set types, and return the row counts."""
        records = list(self.get_records().values())
        files: dict[str, list[dict[str, object]]] = {
            "demonstrations.jsonl": [
                {"prompt": _build_prompt_messages(record), "completion": _build_reply_messages(record)}
                for record in records
                if record.is_liked
            ],
            "preferences.jsonl": [
                {
                    "prompt": _build_prompt_messages(records[chosen]),
                    "chosen": _build_reply_messages(records[chosen]),
                    "rejected": _build_reply_messages(records[rejected]),
                }
                for chosen, rejected in iter_preference_pairs(records)
            ],
            "ratings.jsonl": [
                {
                    "prompt": _build_prompt_messages(record),
                    "completion": _build_reply_messages(record),
                    "label": record.is_liked,
                }
                for record in records
                if record.is_liked or record.verdict == "bad"
            ],
        }
        if existing_name := next((name for name in files if (output_directory / name).exists()), None):
            raise HarkenError(
                f"{output_directory / existing_name} is there already. Choose another folder, or remove it."
            )
        files = {name: rows for name, rows in files.items() if rows}  # `datasets` rejects an empty file.
        try:
            for name, rows in files.items():
                output_directory.mkdir(0o700, parents=True, exist_ok=True)
                (output_directory / name).touch(0o600)
                (output_directory / name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        except OSError as error:
            raise HarkenError(f"The feedback could not be exported to {output_directory}: {error.strerror}.") from error
        return {name: len(rows) for name, rows in files.items()}

    def _write_records(self, changes: Mapping[int, FeedbackRecord | None]) -> None:
        self._retire_adapters(changes.__contains__)  # First, so that a crash leaves no adapter without its feedback.
        self._records.write(changes)

    def _retire_adapters(self, is_erased: Callable[[int], bool]) -> None:
        if self._store.path:  # A dry run has its own feedback, in memory.
            AdapterStore(get_training_directory(self._store.path.parent)).retire_adapters(is_erased)


def _build_prompt_messages(record: FeedbackRecord) -> list[dict[str, str]]:
    context_messages = [
        [_build_message("user", transcript), _build_message("assistant", reply)] for transcript, reply in record.context
    ]
    return [*chain(*context_messages), _build_message("user", record.heard)]


def _build_reply_messages(record: FeedbackRecord) -> list[dict[str, str]]:
    return [_build_message("assistant", record.reply)]


def _build_message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}
