from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from tests.support.gui_driver import find_controls, get_visible_text, wait_for_condition, wait_for_text


def test_choosing_a_language_offers_its_voice(qtbot, window):
    window.open_settings("Voice")
    wait_for_text(qtbot, window, "LJSpeech")
    assert "Siwis" not in get_visible_text(window)
    (combo_box,) = find_controls(window, "Language", QComboBox)
    qtbot.keyClick(combo_box, Qt.Key.Key_G)
    wait_for_condition(qtbot, lambda: window.session.settings.models.language == "de")
    wait_for_text(qtbot, window, "On this computer, Thorsten (German)")
    assert "Siwis" not in get_visible_text(window)
