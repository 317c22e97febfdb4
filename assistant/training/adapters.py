"""The report that is stored with each adapter, and the operations that list, use and revert adapters."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from assistant.errors import HarkenError
from assistant.llm.adapter_store import AdapterStore
from assistant.paths import get_training_directory, open_private_file
from assistant.training.job import Method, Metrics

METHOD_TITLES: dict[Method, str] = {"sft": "SFT", "dpo": "DPO", "ppo": "RLOO, TRL's successor to PPO"}
_REPORT_FILENAME = "report.json"

# "ready" passed the gate but is not in use. "retired" has been deleted with feedback that it was trained on.
type AdapterStatus = Literal["active", "ready", "rejected", "retired"]


@dataclass(frozen=True)
class Check:
    name: str
    before: float
    after: float
    detail: str
    is_passed: bool

    def format_result(self) -> str:
        return f"{self.before:g} before, {self.after:g} after ({self.detail})"


@dataclass(frozen=True)
class ReplyComparison:
    prompt: str
    before: str
    after: str


@dataclass(frozen=True)
class AdapterReport:
    method: Method
    model_name: str
    model_key: str
    created_at: datetime
    example_count: int  # The user's own examples in the training set.
    model_written_count: int
    scale: float  # The fraction of the trained change that the adapter applies.
    checks: list[Check]
    replies: list[ReplyComparison]
    metrics: Metrics  # The trainer's own, on held-out rows.

    @property
    def is_accepted(self) -> bool:
        return all(check.is_passed for check in self.checks)

    def format_origin(self) -> str:
        return (
            f"{METHOD_TITLES[self.method]}, on {self.model_name}, {self.created_at:%Y-%m-%d %H:%M}. "
            f"{self.example_count:,} of your examples and {self.model_written_count:,} model-written."
        ) + (f" Applied at {self.scale:.0%} strength." if self.scale < 1 else "")

    def format_rejection(self) -> str:
        return f"It failed on {' and '.join(check.name.lower() for check in self.checks if not check.is_passed)}."

    def write(self, directory: Path) -> None:
        with open_private_file(directory / _REPORT_FILENAME) as file:
            file.write(TypeAdapter(AdapterReport).dump_json(self).decode())


@dataclass(frozen=True)
class Adapter:
    name: str
    status: AdapterStatus
    report: AdapterReport | None  # None if it is retired.


class AdapterService:
    def __init__(self) -> None:
        self.store = AdapterStore(get_training_directory())

    def list_adapters(self) -> list[Adapter]:
        """Return every adapter, oldest first. Each base model can have one that is active."""
        return list(map(self.get_adapter, self.store.list_names()))

    def get_adapter(self, name: str) -> Adapter:
        if name not in self.store.list_names():
            raise HarkenError(f"There is no adapter called {name}. `harken train --list` shows them.")
        try:
            report = TypeAdapter(AdapterReport).validate_json(
                (self.store.get_directory(name) / _REPORT_FILENAME).read_bytes()
            )
        except FileNotFoundError, ValidationError:
            return Adapter(name, "retired", None)
        is_active = self.store.find_active_name(report.model_key) == name
        return Adapter(name, "active" if is_active else "ready" if report.is_accepted else "rejected", report)

    def use_adapter(self, name: str) -> str:
        """Activate an adapter that passed the gate, and return a sentence for the user."""
        if (report := self.get_adapter(name).report) is None:
            raise HarkenError(f"{name} was retired when feedback that it was trained on was erased. Train again.")
        if not report.is_accepted:
            raise HarkenError(f"{name} was rejected, and cannot be used. {report.format_rejection()}")
        self.store.activate_adapter(name, report.model_key)
        return f"{name} is now in use, whenever the language model is {report.model_name}."

    def revert_adapter(self, name: str | None = None) -> str:
        """Deactivate `name`, by default the last to be activated, and return a sentence for the user."""
        if not (name := name or self.store.find_active_name()):
            raise HarkenError("No adapter is in use, so there is nothing to revert.")
        report = self.get_adapter(name).report
        self.store.deactivate_adapter(name)
        previous_name = report and self.store.find_active_name(report.model_key)
        return f"{name} is no longer in use. Harken is back to {previous_name or 'the untrained model'}."
