import re
from pathlib import Path
from tomllib import loads

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from assistant.settings import toml_file
from assistant.settings.chat_schema import ChatSettings, Persona
from assistant.settings.recovery import repair_toml
from assistant.settings.schema import ListeningSettings, Settings, WindowSettings

CUSTOM_SETTINGS = Settings(listening=ListeningSettings(patience="patient"), skills={"volume": {"loud": 60}})


def test_saved_settings_round_trip():
    toml_file.save(Settings(), CUSTOM_SETTINGS)
    assert toml_file.load() == (CUSTOM_SETTINGS, [])
    toml_file.save(CUSTOM_SETTINGS, Settings())
    assert toml_file.load() == (Settings(), [])


def test_invalid_value_is_reported_ignored_and_preserved():
    toml_file.get_path().write_text('# mine\n[listening]\nmode = "telepathy"\npatience = "quick"\nhotky = "F9"\n')
    settings, errors = toml_file.load()
    assert (settings.listening.mode, settings.listening.patience) == ("push-to-talk", "quick")
    assert ["listening.mode" in errors[0], "listening.hotky" in errors[1]] == [True, True]
    toml_file.save(settings, settings.model_copy(update={"skills": {"timer": {"enabled": False}}}))
    assert all(text in toml_file.get_path().read_text() for text in ("# mine", "telepathy", "hotky", "enabled = false"))


def test_file_with_bom_and_crlf_loads():
    toml_file.get_path().write_bytes('\ufeff[listening]\r\nvocabulary = ["Zoë"]\r\n'.encode())
    assert toml_file.load() == (Settings(listening=ListeningSettings(vocabulary=("Zoë",))), [])


@pytest.mark.parametrize("content", [b"[listening\nmode = ", b"\x81\x8d\x00", bytes(300)])
def test_unreadable_file_is_backed_up_before_save(content):
    toml_file.get_path().write_bytes(content)
    settings, [error] = toml_file.load()
    assert "settings.toml" in error
    toml_file.save(settings, CUSTOM_SETTINGS)
    [backup_path] = toml_file.get_path().parent.glob("settings.toml.damaged-*")
    assert (backup_path.read_bytes(), toml_file.load()) == (content, (CUSTOM_SETTINGS, []))


HANDWRITTEN_TOML = """\
[listening]
vocabulary = [
    "Zoë",
    "O’Brien",
]

[[chat.personas]]
name = "René"
profile = "You are patient."

[skills.routine.routines]
"focus time" = "pause the music"

[privacy]
keep_history = false
"""


def write_and_load(content):
    toml_file.get_path().write_bytes(content.encode() if isinstance(content, str) else content)
    return toml_file.load()


def replace_quotes(text, opening, closing):
    return re.sub(r'"(.*?)"', rf"{opening}\1{closing}", text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        HANDWRITTEN_TOML.replace("\n", "\r\n"),
        replace_quotes(HANDWRITTEN_TOML, *"“”"),
        replace_quotes(HANDWRITTEN_TOML, *"‘’"),
        HANDWRITTEN_TOML.replace(" =", "\u00a0="),
    ],
    ids=["crlf", "curly", "single curly", "no-break spaces"],
)
def test_editor_encodings_and_typography_are_accepted(text, encoding):
    expected, _ = write_and_load(HANDWRITTEN_TOML)
    assert (expected.listening.vocabulary, expected.chat.personas[0].name) == (("Zoë", "O’Brien"), "René")
    assert write_and_load(text.encode(encoding)) == (expected, [])
    toml_file.save(expected, changed := expected.model_copy(update={"window": WindowSettings(theme="dark")}))
    assert toml_file.load() == (changed, [])


@pytest.mark.parametrize(
    "directory", [r"C:\Users\Zoë\My Documents", r"D:\notes\today", "E:\\", r"\\nas\me", r"~\notes"]
)
@pytest.mark.parametrize("quote_template", ['"{}"', "“{}”", "'{}'"])
def test_windows_path_backslashes_are_literal(directory, quote_template):
    settings, errors = write_and_load(f"[chat]\nfolders = [{quote_template.format(directory)}]\n")
    assert (settings.chat.folders, errors) == ((Path(directory),), [])
    toml_file.get_path().unlink()
    toml_file.save(Settings(), settings)
    assert toml_file.load() == (settings, [])


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "expected_location"),
    [
        ('"You are patient."', '"You are patient.', "line 9 is"),
        ('"O’Brien",\n]', '"O’Brien",', "lines 2 to 4 are"),
        ("[skills.routine.routines]", "[skills.routine.routines", "lines 11 to 12 are"),
        ("keep_history = false", "keep_history = false\n\nsent from my phone", "line 17 is"),
        ('name = "René"', 'name = "René"\nname = "Rene"', "line 9 is"),
    ],
)
def test_invalid_line_is_reported_and_other_settings_load(valid_text, invalid_text, expected_location):
    settings, [error] = write_and_load(HANDWRITTEN_TOML.replace(valid_text, invalid_text))
    assert f"settings.toml: {expected_location} ignored" in error
    assert (settings.privacy.keep_history, settings.chat.personas[0].name) == (False, "René")


def test_overwritten_invalid_persona_is_backed_up():
    settings, [_] = write_and_load(content := '[[chat.personas]]\nprofile = "An hour of writing, and no name."\n')
    toml_file.save(settings, Settings(chat=ChatSettings(personas=[Persona(name="Bo")])))
    assert [backup_path.read_text() for backup_path in toml_file.get_path().parent.glob("*.damaged-*")] == [content]


@given(st.integers(0, len(HANDWRITTEN_TOML)), st.integers(0, 20), st.text("[]{}\"'“”=\\#.,\n\r\0 a1", max_size=8))
def test_repair_yields_valid_toml_after_any_edit(start, deleted_length, inserted_text):
    text, _ = repair_toml(HANDWRITTEN_TOML[:start] + inserted_text + HANDWRITTEN_TOML[start + deleted_length :])
    assert tomlkit.parse(text).unwrap() == loads(text)
