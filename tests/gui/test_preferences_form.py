from PySide6.QtWidgets import QLineEdit

from assistant.dialogue.preferences import Preferences, edit_preferences, load_preferences
from assistant.storage.collections import Store
from assistant_gui.settings.preferences import create_preferences_form
from tests.support.gui_driver import find_controls, submit_text


def test_form_shows_and_saves_preferences(qtbot):
    store = Store()
    preferences = Preferences(name="Alex", clock_format="24-hour", instructions=["Never use emoji."])
    edit_preferences(store, preferences).apply()
    qtbot.addWidget(form := create_preferences_form(store))
    form.show()
    assert {"Alex", "Never use emoji."} <= {text_input.text() for text_input in form.findChildren(QLineEdit)}
    submit_text(find_controls(form, "Call me", QLineEdit)[0], "Sam")
    assert load_preferences(store) == preferences.model_copy(update={"name": "Sam"})
