"""Validate the user's settings for each skill."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from assistant.settings.choices import normalize_choices
from assistant.settings.schema import Settings
from assistant.skills.api import NoSettings, Skill


@dataclass(frozen=True)
class SkillInfo:
    name: str
    title: str
    description: str = ""
    settings: type[BaseModel] = NoSettings
    enabled: bool = False
    examples: tuple[str, ...] = ()
    error_message: str = ""
    has_connection_test: bool = False  # See `SkillRegistry.test_connection`.


@dataclass(frozen=True)
class ConfiguredSkill:
    skill: Skill[Any]
    settings: BaseModel  # The defaults, if the user's settings are invalid.
    enabled: bool
    error_message: str = ""
    missing_setup: str = ""

    @property
    def unavailable_reason(self) -> str:
        """The reply that explains why the skill cannot be used, or "" if it can."""
        if not self.enabled:
            setup = f" It also needs {self.missing_setup}." if self.missing_setup else ""
            return f"{self.skill.title} is switched off. You can switch it on in Settings, under Skills.{setup}"
        return self.error_message

    @property
    def info(self) -> SkillInfo:
        skill = self.skill
        intents = [command.intent for command in skill.commands.values() if command.intent.examples]
        examples = tuple(intent.templates[0].display_text for intent in intents)
        return SkillInfo(
            skill.name,
            skill.title,
            skill.description,
            skill.settings,
            self.enabled,
            examples,
            self.error_message,
            has_connection_test=skill.test_connection is not None,
        )


def configure_skills(skills: Mapping[str, Skill[Any]], settings: Settings) -> dict[str, ConfiguredSkill]:
    return {name: _configure_skill(skill, settings.skills.get(name, {})) for name, skill in skills.items()}


def _configure_skill(skill: Skill[Any], user_settings: Mapping[str, Any]) -> ConfiguredSkill:
    values = dict(user_settings)
    enabled = values.pop("enabled", skill.enabled)
    defaults = skill.settings.model_construct()

    def report_invalid_field(field: object, reason: str) -> ConfiguredSkill:
        error_message = (
            f"The {skill.title} setting {field} is wrong: {reason}. You can fix it in Settings, under Skills."
        )
        return ConfiguredSkill(skill, defaults, enabled is not False, error_message)

    if not isinstance(enabled, bool):
        return report_invalid_field("enabled", "it should be true or false")
    if unknown_fields := set(values) - set(skill.settings.model_fields):
        return report_invalid_field(min(unknown_fields), "there is no such setting")
    try:
        settings = skill.settings.model_validate(normalize_choices(skill.settings, values))
        missing_setup = skill.needs(settings)
    except ValidationError as error:
        first_error = error.errors()[0]
        return report_invalid_field(".".join(map(str, first_error["loc"])), first_error["msg"])
    except Exception as error:  # Third-party validators and `needs` may raise anything.
        return ConfiguredSkill(skill, defaults, enabled, f"{skill.title} failed to read its settings: {error}.")
    error_message = f"{skill.title} needs {missing_setup}. You can set that up in Settings, under Skills."
    return ConfiguredSkill(skill, settings, enabled, error_message if enabled and missing_setup else "", missing_setup)
