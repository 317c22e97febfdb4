"""The user's standing preferences: one record in the store, read by skills, chat and the settings window."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from assistant.storage.collections import Collection, Edit, Store

MAX_NAME_CHARS = 40
MAX_INSTRUCTION_CHARS = 200
MAX_INSTRUCTIONS = 10
_RECORD_KEY = 1


class Preferences(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str = Field("", max_length=MAX_NAME_CHARS, title="Call me")
    clock_format: Literal["12-hour", "24-hour"] = Field("12-hour", title="Clock")
    instructions: tuple[Annotated[str, Field(min_length=1, max_length=MAX_INSTRUCTION_CHARS)], ...] = Field(
        (),
        max_length=MAX_INSTRUCTIONS,
        title="Standing instructions",
        description='For the language model, as in "Use British spelling."',
    )


def load_preferences(store: Store) -> Preferences:
    return _get_collection(store).get(_RECORD_KEY) or Preferences()


def edit_preferences(store: Store, preferences: Preferences) -> Edit[Preferences]:
    """Prepare a reversible change to `preferences`."""
    return _get_collection(store).edit({_RECORD_KEY: None if preferences == Preferences() else preferences})


def _get_collection(store: Store) -> Collection[Preferences]:
    return store.collection("preferences", Preferences)
