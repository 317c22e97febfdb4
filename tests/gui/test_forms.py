from enum import Enum
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, Field, SecretStr, model_validator
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QSlider

from assistant_gui.forms.form import Form
from assistant_gui.settings.hotkey import HotkeyEditor
from tests.support.gui_driver import click_button, find_controls, get_visible_text, submit_text


class Size(Enum):
    SMALL = 1
    LARGE = 2


class Routine(BaseModel):
    phrase: str = Field(min_length=1)
    steps: list[str] = []


class AllFieldTypes(BaseModel):
    on: bool = False
    level: int = Field(80, ge=0, le=100)
    speed: float = Field(1.0, gt=0)
    unit: Literal["metric", "imperial"] = "metric"
    size: Size = Size.SMALL
    address: str = Field("", pattern="^(http.*)?$")
    directory: Path | None = None
    limit: int | None = None
    token: SecretStr = SecretStr("")
    names: tuple[str, ...] = ("Ada",)
    aliases: dict[str, str] = {}
    routines: list[Routine] = []
    corner: tuple[int, int] = (0, 0)
    low: int = 1
    high: int = 2

    @model_validator(mode="after")
    def validate_range(self):
        if self.low > self.high:
            raise ValueError("low is above high")
        return self


@pytest.fixture
def form(qtbot):
    def save_model(model, _changed):
        widget.saved = model

    defaults, secrets = AllFieldTypes(), {}
    widget = None
    widget = Form(
        AllFieldTypes,
        lambda: (widget.saved if widget else defaults).model_dump(mode="json"),
        save_model,
        secrets.__setitem__,
    )
    widget.saved, widget.secrets = defaults, secrets
    qtbot.addWidget(widget)
    widget.show()
    return widget


def get_text_input(form, name, index=-1):
    return find_controls(form, name, QLineEdit)[index]


def get_spin_box(form, name):
    return find_controls(form, name, QDoubleSpinBox)[0]


def add_entry(qtbot, form, name, index=0):
    click_button(form, f"Add to {name}", index)
    qtbot.wait(1)  # The event loop shows the new widgets.


def test_each_scalar_type_is_edited_and_saved(qtbot, form):
    click_button(form, "On")
    submit_text(get_spin_box(form, "Level"), "35")
    submit_text(get_spin_box(form, "Speed"), "0.125")
    for name in ("Unit", "Size"):
        qtbot.keyClick(find_controls(form, name, QComboBox)[0], Qt.Key.Key_Down)
    submit_text(get_text_input(form, "Directory"), "/some where")
    submit_text(get_text_input(form, "Corner"), "[3, 4]")
    click_button(form, "Set Limit")
    qtbot.wait(1)
    submit_text(get_spin_box(form, "Limit"), "7")
    assert form.saved == AllFieldTypes(
        on=True,
        level=35,
        speed=0.125,
        unit="imperial",
        size=Size.LARGE,
        directory="/some where",
        corner=(3, 4),
        limit=7,
    )
    submit_text(get_text_input(form, "Directory"), "")
    click_button(form, "Set Limit")
    assert (form.saved.directory, form.saved.limit) == (None, None)


def test_slider_change_is_saved(form):
    find_controls(form, "Level", QSlider)[0].setValue(20)
    assert form.saved.level == 20


def test_collection_entries_can_be_added_and_removed(qtbot, form):
    add_entry(qtbot, form, "Names")
    submit_text(get_text_input(form, "Names"), "Grace")
    click_button(form, "Remove from Names", 0)
    add_entry(qtbot, form, "Aliases")
    submit_text(get_text_input(form, "Aliases: name"), "browser")
    submit_text(get_text_input(form, "Aliases"), "Firefox")
    add_entry(qtbot, form, "Routines")
    add_entry(qtbot, form, "Steps")
    submit_text(get_text_input(form, "Steps"), "mute")
    assert "Not saved. Entry 1, phrase: this must be filled in." in get_visible_text(form)
    submit_text(get_text_input(form, "Phrase"), "good night")
    routines = [Routine(phrase="good night", steps=["mute"])]
    assert form.saved == AllFieldTypes(names=("Grace",), aliases={"browser": "Firefox"}, routines=routines)
    assert "Not saved" not in get_visible_text(form)


def test_duplicate_mapping_key_is_rejected(qtbot, form):
    for target in ("Firefox", "Chromium"):
        add_entry(qtbot, form, "Aliases")
        submit_text(get_text_input(form, "Aliases"), target)
        submit_text(get_text_input(form, "Aliases: name"), "browser")
    assert form.saved.aliases == {"browser": "Firefox"}
    assert "two named “browser”" in get_visible_text(form)


def test_invalid_field_shows_error_without_blocking_other_fields(form):
    submit_text(get_text_input(form, "Address"), "nonsense")
    click_button(form, "On")
    assert form.saved == AllFieldTypes(on=True)
    assert form.rows["address"].error_label.text().startswith("Not saved.")
    assert not form.rows["on"].error_label.text()


def test_interdependent_fields_are_saved_together(form):
    submit_text(get_spin_box(form, "Low"), "5")
    assert "Low is above high." in get_visible_text(form)
    submit_text(get_spin_box(form, "High"), "9")
    assert (form.saved.low, form.saved.high) == (5, 9)


def test_secret_is_stored_outside_settings(qtbot, form):
    submit_text(get_text_input(form, "Token"), "hunter2")
    qtbot.waitUntil(lambda: "Saved in the system keyring" in get_visible_text(form))
    assert form.secrets == {"token": "hunter2"}
    assert form.saved == AllFieldTypes()
    assert get_text_input(form, "Token").text() == ""


@pytest.mark.parametrize(
    ("key", "modifiers", "expected_keys"),
    [
        (Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier, "Ctrl+Alt+K"),
        (Qt.Key.Key_F9, Qt.KeyboardModifier.NoModifier, "F9"),
        (Qt.Key.Key_K, Qt.KeyboardModifier.ShiftModifier, "Ctrl+Space"),
        (Qt.Key.Key_Escape, Qt.KeyboardModifier.NoModifier, "Ctrl+Space"),
        (Qt.Key.Key_Backspace, Qt.KeyboardModifier.NoModifier, ""),
    ],
)
def test_hotkey_editor_records_key_combination(qtbot, key, modifiers, expected_keys):
    editor = HotkeyEditor("Talk hotkey", "Ctrl+Space", suspend_hotkeys=lambda _: None)
    qtbot.addWidget(editor)
    editor.button.click()
    qtbot.keyClick(editor.button, key, modifiers)
    assert editor.get_value() == expected_keys
