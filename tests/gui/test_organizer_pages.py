"""The pages for lists, notes, reminders, alarms and the trash, and the cards that show their records."""

from datetime import date

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox

from assistant.builtin_skills.lists.items import ListItem
from assistant.events import Action
from assistant_gui import formatting
from assistant_gui.conversation.cards import ActionCard
from tests.support.gui_driver import (
    answer_dialog,
    click_button,
    find_controls,
    get_visible_text,
    press_keys,
    submit_text,
    wait_for_condition,
    wait_for_text,
)


def get_rows(page):
    model = page.list.model()
    return [model.index(row).data(Qt.ItemDataRole.AccessibleTextRole) for row in range(model.rowCount())]


def get_texts(page):
    return [value.text for _, value in page.records]


def test_note_is_created_edited_deleted_and_restored_by_keyboard(qtbot, window):
    press_keys(window, "Ctrl+4")
    wait_for_text(qtbot, window, "No notes yet")
    page = window.open_page("Notes")
    press_keys(window, "Shift+Tab", "Return")
    qtbot.keyClicks(window.shell.focusWidget(), "<b>Boiler</b>")
    press_keys(window, "Ctrl+Return")
    wait_for_condition(qtbot, lambda: get_texts(page) == ["<b>Boiler</b>"])
    press_keys(window, "Down", "Return", "Return", "x", "Ctrl+Return")
    wait_for_condition(qtbot, lambda: get_texts(page) == ["<b>Boiler</b>\nx"])
    press_keys(window, "Return", "y", "Esc")
    assert (page.editor, window.shell.focusWidget()) == (None, page.list)
    press_keys(window, "Del")
    wait_for_text(qtbot, page, "Moved 1 note to the trash.")
    trash = window.open_page("Trash")
    wait_for_condition(qtbot, lambda: trash.records)
    press_keys(window, "Down", "Del")
    answer_dialog(trash, "Cancel")
    qtbot.keyClick(trash.list, Qt.Key.Key_Return)
    wait_for_text(qtbot, trash, "The trash is empty")
    assert [note.text for _, note in window.session.organizer.notes.list_records()] == ["<b>Boiler</b>\nx"]


def test_quitting_saves_an_open_editor(qtbot, window, launch_window):
    window.open_page("Notes").open_editor(None)
    qtbot.keyClicks(window.shell.focusWidget(), "Unsaved")
    notes = launch_window().session.organizer.notes
    assert [note.text for _, note in notes.list_records()] == ["Unsaved"]


def test_list_items_are_added_ticked_moved_searched_and_cleared(qtbot, window):
    window.session.organizer.lists.save_item(ListItem("shopping", "milk"))
    page = window.open_page("Lists")
    wait_for_condition(qtbot, lambda: page.records and find_controls(page, "List")[0].currentText() == "Shopping")
    submit_text(find_controls(page, "Add an item")[0], "stamps")
    wait_for_condition(qtbot, lambda: get_texts(page) == ["milk", "stamps"])
    qtbot.mouseClick(page.list.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 20))
    wait_for_condition(qtbot, lambda: page.records[0].value.is_done)
    click_button(page, "Clear ticked")
    wait_for_condition(qtbot, lambda: get_texts(page) == ["stamps"])
    click_button(page, "Undo the deletion")
    wait_for_condition(qtbot, lambda: get_texts(page) == ["milk", "stamps"])
    page.open_editor(page.records[1])
    find_controls(page.editor, "List", QComboBox)[0].setCurrentText("Errands")
    submit_text(find_controls(page, "Due")[0], "tomorrow")
    wait_for_condition(qtbot, lambda: get_rows(page) == ["stamps. Tomorrow"])
    page.search.setText("MILK")
    wait_for_condition(qtbot, lambda: get_rows(page) == ["milk. Shopping"])


def test_reminder_editor_keeps_input_after_error(qtbot, window):
    page = window.open_page("Reminders")
    click_button(page, "New reminder")
    submit_text(find_controls(page, "What")[0], "Bins")
    wait_for_text(qtbot, page, "That is not a time")
    page.open_editor(None)
    assert "Save or cancel this first." in get_visible_text(page)
    submit_text(find_controls(page, "When")[0], "every other Thursday at 6 pm")
    wait_for_condition(qtbot, lambda: page.records)
    assert get_rows(page)[0].startswith("Bins.")
    assert get_rows(page)[0].endswith("Every other Thursday")


def test_slots_are_formatted_as_words():
    slots = {"repeat": "FREQ=WEEKLY;INTERVAL=2;BYDAY=TH", "due": date.today().isoformat()}
    assert formatting.format_slots(Action("reminder.set", slots)) == "Repeat: every other Thursday   ·   Due: Today"


def test_commands_update_pages_and_cards_and_every_control_is_reachable(qtbot, window, tmp_path):
    harken, start = window.session.harken, f"{date.today():%Y%m%d}"
    (tmp_path / "work.ics").write_text(
        f"BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART;VALUE=DATE:{start}\nSUMMARY:<i>Offsite</i>\nEND:VEVENT\nEND:VCALENDAR\n"
    )
    window.session.update_settings("skills", calendar={"enabled": True, "files": [str(tmp_path / "work.ics")]})
    harken.teaching.list_lessons()  # Loads the NLU.
    window.shell.resize(400, 480)
    lists_page = window.open_page("Lists")
    harken.send_text("Add pay the rent to my to-do list for today")
    wait_for_condition(qtbot, lambda: get_rows(lists_page) == ["pay the rent. Today"])

    window.show_home_page()
    click_button(window.conversation, "pay the rent")
    wait_for_condition(qtbot, lambda: harken.organizer.lists.list_records()[0].value.is_done)
    click_button(window.conversation, "pay the rent")
    today = window.open_page("Today")
    wait_for_text(qtbot, today, "pay the rent")
    assert "All day\n" in get_visible_text(today)
    assert "<i>Offsite</i>" in get_visible_text(today)

    window.show_home_page()
    harken.send_text("What's on my calendar today?")
    wait_for_condition(qtbot, lambda: "<i>Offsite</i>" in get_visible_text(window.findChildren(ActionCard)[-1]))
    window.open_page("Settings", "calendar")
    click_button(window, "Test connection")
    wait_for_text(qtbot, window, "Found 1 event")
    (tmp_path / "work.ics").write_text("Not a calendar")
    click_button(window, "Test connection")
    wait_for_text(qtbot, window, "isn't a complete iCalendar file")

    for title in ("Today", "Lists", "Notes", "Reminders", "Alarms", "History", "Trash"):
        page = window.open_page(title)
        if hasattr(page, "open_editor"):
            page.open_editor(None)
        qtbot.wait(10)
        focused_widgets = set()
        for _ in range(30):
            press_keys(window, "Tab")
            focused_widgets.add(window.shell.focusWidget())
        buttons = {button for button in page.findChildren(QAbstractButton) if button.isVisible() and button.isEnabled()}
        assert buttons <= focused_widgets, title
        assert all(control.accessibleName() for control in focused_widgets), title
        assert all(window.rect().contains(button.mapTo(window, button.rect().bottomRight())) for button in buttons), (
            title
        )
