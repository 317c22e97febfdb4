"""Reads the Schema-Guided Dialogue format (Rastogi et al., 2020): a schema and dialogues in each split directory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, TypeAdapter, ValidationError

from assistant.errors import HarkenError


class SchemaElement(BaseModel):
    name: str
    description: str


class SchemaSlot(SchemaElement):
    is_categorical: bool = False
    possible_values: list[str] = []


class SchemaIntent(SchemaElement):
    is_transactional: bool = False
    required_slots: list[str] = []
    optional_slots: dict[str, str] = {}


class Service(BaseModel):
    service_name: str
    slots: list[SchemaSlot]
    intents: list[SchemaIntent]


class Act(BaseModel):
    act: str
    slot: str = ""
    values: list[str] = []


class Goal(BaseModel):
    active_intent: str = "NONE"
    slot_values: dict[str, list[str]] = {}  # All surface forms of each value so far.


class Frame(BaseModel):
    """The annotations of one turn for one service."""

    service: str
    actions: list[Act] = []
    state: Goal = Goal()


class Utterance(BaseModel):
    speaker: Literal["USER", "SYSTEM"]
    utterance: str
    frames: list[Frame]


class Dialogue(BaseModel):
    services: list[str]
    turns: list[Utterance]


@dataclass(frozen=True)
class Corpus:
    services: Mapping[str, Service]  # Only the services that `dialogues` use.
    dialogues: Sequence[Dialogue]

    def __add__(self, other: Self) -> Corpus:
        return Corpus({**self.services, **other.services}, [*self.dialogues, *other.dialogues])

    @property
    def has_user_frames(self) -> bool:
        return any(turn.frames for dialogue in self.dialogues for turn in dialogue.turns if turn.speaker == "USER")


def read_corpus(directory: Path) -> Corpus:
    """Read `schema.json`, and `dialogues*.json` (a list) or `dialogues*.jsonl` (one per line), from `directory`."""
    path = directory / "schema.json"
    dialogues: list[Dialogue] = []
    try:
        schema = TypeAdapter(list[Service]).validate_json(path.read_text(encoding="utf-8-sig"))
        for path in sorted(directory.glob("dialogues*.json*")):
            text = path.read_text(encoding="utf-8-sig")
            if path.suffix == ".jsonl":
                dialogues += [Dialogue.model_validate_json(line) for line in text.split("\n") if line.strip()]
            else:
                dialogues += TypeAdapter(list[Dialogue]).validate_json(text)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "the text"
        raise HarkenError(
            f"{path} is not in the Schema-Guided Dialogue format: {location}: {first_error['msg']}."
        ) from error
    except (OSError, UnicodeError) as error:
        raise HarkenError(f"{path} could not be read: {getattr(error, 'strerror', None) or error}.") from error
    if not dialogues:
        raise HarkenError(f"{directory} has no dialogues in a file named dialogues*.json or dialogues*.jsonl.")
    used_services = {frame.service for dialogue in dialogues for turn in dialogue.turns for frame in turn.frames}
    services = {service.service_name: service for service in schema if service.service_name in used_services}
    if unknown_services := used_services - services.keys():
        raise HarkenError(
            f"The schema in {directory} lacks the service {min(unknown_services)}, which its dialogues use."
        )
    return Corpus(services, dialogues)
