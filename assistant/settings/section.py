"""The base class of the settings sections."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from assistant.settings.choices import normalize_choices


class Section(BaseModel):
    """Immutable. Unknown keys are rejected, so that a misspelled key is reported."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _normalize_choices(cls, values: Any) -> Any:
        return normalize_choices(cls, values)
