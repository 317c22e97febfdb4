"""The form for the user's standing preferences, which are in the store and not in the settings file."""

from pydantic import BaseModel
from PySide6.QtWidgets import QWidget

from assistant.dialogue.preferences import edit_preferences, load_preferences
from assistant.storage.collections import Store
from assistant_gui.forms.form import Form


def create_preferences_form(store: Store) -> QWidget:
    def save_model(model: BaseModel, changed_fields: list[str]) -> None:
        changes = {name: getattr(model, name) for name in changed_fields}
        edit_preferences(store, load_preferences(store).model_copy(update=changes)).apply()

    return Form(
        type(load_preferences(store)),
        lambda: load_preferences(store).model_dump(mode="json"),
        save_model,
        save_secret=lambda name, secret: None,  # No preference is a secret.
    )
