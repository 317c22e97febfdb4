"""The skills page: a switch, a settings form and a phrase preview for each built-in or third-party skill."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError
from PySide6.QtWidgets import QWidget

from assistant.settings.choices import normalize_choices
from assistant.skills.configuration import SkillInfo
from assistant.skills.registry import SkillRegistry
from assistant.storage.secrets import set_secret
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.forms.form import Form
from assistant_gui.preview import CommandPreview
from assistant_gui.settings.lessons import SuggestionsCard
from assistant_gui.theme import Tone
from assistant_gui.widgets.controls import (
    Button,
    IconButton,
    Label,
    Switch,
    create_caption,
    create_text_input,
    notify_screen_reader,
)
from assistant_gui.widgets.focus import scroll_to_top
from assistant_gui.widgets.layouts import (
    Card,
    FlowLayout,
    FormRow,
    clear_layout,
    create_column,
    create_heading,
    create_row,
    wrap_layout,
)

_MAX_EXAMPLES = 8


class PhrasePreviewRow(FormRow):
    def __init__(self, session: Session) -> None:
        self.text_input = create_text_input("Phrase to try", "Type a phrase")
        preview = CommandPreview(session, self.text_input, "Not a command: it would go to conversation.")
        super().__init__(
            "Try a phrase",
            "See what Harken would make of it. Nothing is done.",
            below=create_column(self.text_input, preview),
        )


class ConnectionTestRow(FormRow):
    def __init__(self, session: Session, skill: SkillInfo) -> None:
        self._session, self._skill_name, self._is_testing = session, skill.name, False
        super().__init__("Connection", "Check the settings above.", Button("Test connection", self._start_test))

    def _start_test(self) -> None:
        if not self._is_testing:
            self._is_testing = True
            self.detail.show_text("Connecting…", "muted")
            run_in_background(
                self,
                partial(self._session.harken.test_connection, self._skill_name),
                partial(self._show_result, "good"),
                partial(self._show_result, "error"),
            )

    def _show_result(self, tone: Tone, message: str) -> None:
        self._is_testing = False
        self.detail.show_text(message, tone)
        notify_screen_reader(self, message)


def _update_skill_settings(session: Session, skill: str, values: dict[str, Any]) -> None:
    merged = session.settings.skills.get(skill, {}) | values
    # TOML has no null, so omit None values.
    session.update_settings("skills", **{skill: {name: value for name, value in merged.items() if value is not None}})


def _create_enable_switch(session: Session, skill: SkillInfo) -> Switch:
    switch = Switch(skill.title, bool(session.settings.skills.get(skill.name, {}).get("enabled", skill.enabled)))
    switch.toggled.connect(lambda is_checked: _update_skill_settings(session, skill.name, {"enabled": is_checked}))
    return switch


def _get_effective_values(model: type[BaseModel], saved_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the defaults of `model` overridden by those `saved_values` that pass validation."""
    try:
        return model.model_validate(normalize_choices(model, saved_values)).model_dump(mode="json")
    except ValidationError as error:
        invalid_keys = {detail["loc"][0] for detail in error.errors() if detail["loc"]} & saved_values.keys()
        return (
            _get_effective_values(model, {name: saved_values[name] for name in saved_values.keys() - invalid_keys})
            if invalid_keys
            else dict(saved_values)
        )


def _create_settings_form(session: Session, skill: SkillInfo) -> QWidget:
    def get_values() -> dict[str, Any]:
        saved_values = session.settings.skills.get(skill.name, {})
        return _get_effective_values(
            skill.settings, {name: saved_values[name] for name in saved_values.keys() & skill.settings.model_fields}
        )

    def save_model(model: BaseModel, changed_fields: list[str]) -> None:
        _update_skill_settings(session, skill.name, model.model_dump(mode="json", include=set(changed_fields)))

    try:
        return Form(skill.settings, get_values, save_model, partial(set_secret, skill.name))
    except PydanticUserError:
        return create_caption(
            "These settings have a type that no form can show. Set them in the settings file.", "warning"
        )


class SkillsPage(QWidget):
    """Shows either the skill list or the details of one skill."""

    def __init__(self, session: Session, registry: SkillRegistry, skill_name: str = "") -> None:
        super().__init__()
        self._session, self._registry = session, registry
        self._body = create_column(parent=self, spacing=10)
        if skill := next((skill for skill in registry.list_skills() if skill.name == skill_name), None):
            self._show_skill(skill)
        else:
            self._show_list()

    def _set_widgets(self, *widgets: QWidget) -> None:
        clear_layout(self._body)
        for widget in widgets:
            self._body.addWidget(widget)

    def _show_list(self) -> None:
        skills = sorted(self._registry.list_skills(), key=lambda skill: skill.title)
        self._set_widgets(Card(PhrasePreviewRow(self._session)), Card(*map(self._create_summary_row, skills)))

    def _create_summary_row(self, skill: SkillInfo) -> FormRow:
        details_button = IconButton("forward", f"{skill.title} settings", lambda: self._show_skill(skill), size=30)
        summary_row = FormRow(
            skill.title, skill.description, _create_enable_switch(self._session, skill), details_button
        )
        summary_row.error_label.show_text(skill.error_message, "warning")
        return summary_row

    def _show_skill(self, skill: SkillInfo) -> None:
        back_button = IconButton("back", "All skills", self._show_list, size=30)
        widgets = [
            wrap_layout(
                create_row(
                    back_button, Label(skill.title, scale=1.15, bold=True), _create_enable_switch(self._session, skill)
                )
            )
        ]
        widgets += [create_caption(skill.description), create_caption(skill.error_message, "warning")]
        if skill.settings.model_fields:
            widgets.append(_create_settings_form(self._session, skill))
        if skill.has_connection_test:
            widgets.append(Card(ConnectionTestRow(self._session, skill)))
        preview_row = PhrasePreviewRow(self._session)
        widgets.append(Card(preview_row))
        if phrases := skill.examples[:_MAX_EXAMPLES]:
            chips = [Button(phrase, partial(preview_row.text_input.setText, phrase), "chip") for phrase in phrases]
            widgets += [
                create_heading("Things to say"),
                wrap_layout(FlowLayout(*chips)),
                SuggestionsCard(self._session, skill.name),
            ]
        self._set_widgets(*widgets)
        back_button.setFocus()
        scroll_to_top(self)
