"""Letter case in choices, and the encodings of the settings file."""

from enum import Enum, StrEnum
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from assistant.builtin_skills import weather
from assistant.settings import toml_file
from assistant.settings.schema import Settings, WindowSettings
from assistant.skills.api import Skill
from assistant.skills.configuration import configure_skills

type Size = Literal["small", "XL"]


class Color(StrEnum):
    RED = "red"


class Level(Enum):
    HIGH = "High"


class Cup(BaseModel):
    size: Size = "small"


class PluginSettings(BaseModel):
    color: Color = Color.RED
    level: Annotated[Level | None, Field(title="Level")] = None
    sizes: tuple[Size, ...] = ()
    cups: dict[str, Cup] = {}
    unit: Literal["mb", "MB"] = "mb"
    label: str = ""


def configure_skill(skill, **values):
    return configure_skills({skill.name: skill}, Settings(skills={skill.name: values}))[skill.name]


def test_choices_in_every_section_ignore_case():
    toml_file.get_path().write_text(
        '[listening]\npatience = "Patient"\nmode = "Wake-Word"\nwake_word = "ALEXA"\nvocabulary = ["Quick"]\n'
        '[models]\nllm = "None"\nstt = "AUTO"\nvoice = "/Voices/Amy.onnx"\nstt_device = "CPU"\n'
        '[chat]\nfill_commands = "Off"\n[window]\ntheme = "Dark"\n'
    )
    settings, errors = toml_file.load()
    listening, models = settings.listening, settings.models
    assert errors == []
    assert (listening.patience, listening.mode, listening.wake_word) == ("patient", "wake-word", "alexa")
    assert (models.llm, models.stt, models.stt_device) == ("none", "auto", "cpu")
    assert (settings.chat.fill_commands, settings.window.theme) == ("off", "dark")
    assert (listening.vocabulary, models.voice) == (("Quick",), "/Voices/Amy.onnx")


def test_builtin_skill_choice_ignores_case():
    configured = configure_skill(weather.skill, units="Imperial", place="Metric")
    assert (configured.error_message, configured.settings.units, configured.settings.place) == (
        "",
        "imperial",
        "Metric",
    )


def test_third_party_choices_ignore_case_at_any_depth():
    values = {"color": "RED", "level": "high", "sizes": ["Small", "xl"], "cups": {"Red": {"size": "Xl"}}}
    configured = configure_skill(Skill("plugin", PluginSettings), **values, unit="MB", label="RED")
    assert configured.settings == PluginSettings(
        level=Level.HIGH, sizes=("small", "XL"), cups={"Red": Cup(size="XL")}, unit="MB", label="RED"
    )


@pytest.mark.parametrize("values", [{"color": "Blue"}, {"unit": "Mb"}], ids=["unknown", "ambiguous"])
def test_invalid_choice_is_reported(values):
    assert "is wrong" in configure_skill(Skill("plugin", PluginSettings), **values).error_message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("term", ["€950", "£5", "25°", "™", "a–b"])
def test_single_non_ascii_character_survives_load_and_save(term, encoding):
    toml_file.get_path().write_text(f'[listening]\nvocabulary = ["{term}"]\n', encoding)
    settings, errors = toml_file.load()
    assert (settings.listening.vocabulary, errors) == ((term,), [])
    toml_file.save(settings, settings.model_copy(update={"window": WindowSettings(theme="dark")}))
    assert f'"{term}"' in toml_file.get_path().read_text("utf-8")
