"""Reads MultiWOZ 2.0 or 2.1 (Budzianowski et al., 2018; Eric et al., 2020): the dialogues and the venue databases."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from assistant.errors import HarkenError

DOMAINS = ("attraction", "hotel", "restaurant", "taxi", "train")

type Split = Literal["val", "test"]
type Venue = Mapping[str, str]
type Databases = Mapping[str, Sequence[Venue]]  # By domain.

_UNSET_VALUES = ("", "not mentioned", "none")
_SLOT_NAMES = {"leaveAt": "leave_at", "arriveBy": "arrive_by", "trainID": "train_id", "entrance fee": "entrance_fee"}
_SPACE_BEFORE_CLITIC_OR_PUNCTUATION = re.compile(r"\s+(?=n't\b|'(?:s|m|d|ll|re|ve)\b|[.,?!;](?:\s|$))")


def get_slot_name(field_name: str) -> str:
    return _SLOT_NAMES.get(field_name, field_name)


class DomainState(BaseModel):
    semi: dict[str, str] = {}  # The search constraints.
    book: dict[str, JsonValue] = {}


class Turn(BaseModel):
    text: str
    metadata: dict[str, DomainState] = {}  # In a system turn: the state after the preceding user turn.
    dialog_act: dict[str, list[tuple[str, str]]] = {}  # By "Domain-Act": (slot, value) pairs.

    @property
    def natural_text(self) -> str:
        """`text` without the spaces that the corpus's tokenizer inserted."""
        return " ".join(_SPACE_BEFORE_CLITIC_OR_PUNCTUATION.sub("", self.text).split())

    def get_state(self) -> dict[str, str]:
        """Return the labelled values of the five domains, by "domain.slot"."""
        return {
            f"{domain}.{get_slot_name(name)}": value
            for domain, state in self.metadata.items()
            for name, value in (state.semi | state.book).items()
            if domain in DOMAINS and isinstance(value, str) and value not in _UNSET_VALUES
        }


class DomainGoal(BaseModel):
    info: dict[str, str] = {}  # The constraints that the final venue must meet.
    reqt: list[str] = []  # The attributes that the user must obtain.
    book: dict[str, JsonValue] = {}


class Dialogue(BaseModel):
    goal: dict[str, Annotated[DomainGoal | JsonValue, Field(union_mode="left_to_right")]]
    log: list[Turn]  # The user's and the system's turns alternate.

    def get_exchanges(self) -> list[tuple[Turn, Turn]]:
        return list(zip(self.log[::2], self.log[1::2], strict=False))

    def get_domain_goals(self) -> dict[str, DomainGoal]:
        goals = ((domain, self.goal.get(domain)) for domain in DOMAINS)
        return {domain: goal for domain, goal in goals if isinstance(goal, DomainGoal) and goal.info}


def read_dialogues(directory: Path, split: Split) -> dict[str, Dialogue]:
    """Read `SPLIT.json`, or else `SPLIT.json.zip`, and return the dialogues by ID."""
    path = directory / f"{split}.json"
    dialogues = _read_json(path if path.exists() else path.with_suffix(".json.zip"), TypeAdapter(dict[str, Dialogue]))
    if not any(dialogue.get_exchanges() for dialogue in dialogues.values()):
        raise HarkenError(f"The {split} split in {directory} has no dialogues.")
    return dialogues


def read_databases(directory: Path) -> Databases:
    """Read `db/DOMAIN_db.json`. A taxi is not searched for, so that domain has no venues."""
    adapter = TypeAdapter(list[dict[str, JsonValue]])
    return {
        domain: [
            {get_slot_name(name): value for name, value in row.items() if isinstance(value, str) and value != "?"}
            for row in _read_json(directory / "db" / f"{domain}_db.json", adapter)
        ]
        for domain in DOMAINS
        if domain != "taxi"
    }


def _read_json[T](path: Path, adapter: TypeAdapter[T]) -> T:
    try:
        source = zipfile.Path(path, path.stem) if path.suffix == ".zip" else path
        return adapter.validate_json(source.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "the text"
        raise HarkenError(f"{path} is not in the MultiWOZ format: {location}: {first_error['msg']}.") from error
    except (OSError, UnicodeError, zipfile.BadZipFile) as error:
        raise HarkenError(f"{path} could not be read: {getattr(error, 'strerror', None) or error}.") from error
