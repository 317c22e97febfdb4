"""The main window content: a header, the navigation, banners and a stack of pages."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QWidget

from assistant.builtin_skills.calls import SILENCE_CALL
from assistant.events import (
    AssistantState,
    ComponentStatusChanged,
    Event,
    Notice,
    RingingChanged,
    ShowRequested,
    StateChanged,
)
from assistant.storage.history import History, HistoryRecord
from assistant_gui import formatting, theme
from assistant_gui.assistant_bridge import Session
from assistant_gui.background_tasks import run_in_background
from assistant_gui.banners import BannerStack
from assistant_gui.conversation.page import ConversationPage
from assistant_gui.history.controller import HistoryController
from assistant_gui.history.page import HistoryPage
from assistant_gui.main_window import Shell
from assistant_gui.navigation import Destination, NavigationBar
from assistant_gui.organizer.editor import RecordEditor
from assistant_gui.organizer.lists_page import ListsPage
from assistant_gui.organizer.pages import AlarmsPage, NotesPage, RemindersPage, TrashPage
from assistant_gui.organizer.record_page import RecordPage
from assistant_gui.organizer.today_page import TodayPage
from assistant_gui.overlay import Overlay
from assistant_gui.settings.page import SettingsPage
from assistant_gui.setup_wizard import SetupWizard
from assistant_gui.tray import Tray
from assistant_gui.widgets.controls import Button, IconButton, Label, Logo, update_variant
from assistant_gui.widgets.layouts import center_widget, create_column, create_row, delete_widget
from assistant_models import CatalogEntry

_MIN_WIDTH_FOR_SIDEBAR = 700
_DESTINATIONS = (
    Destination("Conversation", "chat", "Ctrl+1"),
    Destination("Today", "sun", "Ctrl+2"),
    Destination("Lists", "list", "Ctrl+3"),
    Destination("Notes", "note", "Ctrl+4"),
    Destination("Reminders", "reminder", "Ctrl+5"),
    Destination("Alarms", "alarm", "Ctrl+6"),
    Destination("History", "history", "Ctrl+H"),
    Destination("Trash", "trash", "Ctrl+7"),
)
_ORGANIZER_PAGE_TYPES: dict[str, Callable[[Session], QWidget]] = {
    "Today": TodayPage,
    "Lists": ListsPage,
    "Notes": NotesPage,
    "Reminders": RemindersPage,
    "Alarms": AlarmsPage,
    "Trash": TrashPage,
}


def _get_local_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


class Window(QWidget):
    def __init__(self, shell: Shell, session: Session, history: History) -> None:
        super().__init__()
        self.shell, self.session = shell, session
        self.history_controller = HistoryController(session, history)
        self.conversation = ConversationPage(session)
        # Otherwise the next rating would store the erased turns again.
        self.history_controller.current_conversation_erased.connect(self.conversation.start_new_conversation)
        self.history_controller.conversation_selected.connect(self._continue_conversation)
        self.history = HistoryPage(session, self.history_controller)
        self.settings = SettingsPage(session, self.history_controller)
        self.setup_wizard: SetupWizard | None = None
        self.banners = BannerStack(session)
        self.overlay = Overlay(session, shell.isActiveWindow)
        self._pages = QStackedWidget()
        self._pages_by_title = {"Conversation": self.conversation, "History": self.history, "Settings": self.settings}
        for page in self._pages_by_title.values():
            self._pages.addWidget(page)
        self._navigation = NavigationBar(_DESTINATIONS, self.open_page)
        page_column = create_column(center_widget(self.banners), self._pages, spacing=0)
        page_column.setStretch(1, 1)
        self._body = create_row(self._navigation, page_column, spacing=0)
        create_column(self._create_header(), self._body, parent=self, spacing=0).setStretch(1, 1)
        self.setAcceptDrops(True)
        session.page_requested.connect(self.open_page)
        self.tray = Tray(session, self, self._create_actions())
        shell.should_close_to_tray = lambda: session.settings.window.close_to_tray
        session.event_received.connect(self._on_event)
        session.settings_changed.connect(self._apply_theme)
        theme.get_application().styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()
        for message in session.harken.settings_problems:
            session.event_received.emit(Notice(message, "warning"))
        run_in_background(
            self,
            session.harken.models.get_missing_models,
            self._show_initial_page,
            lambda _: self._show_initial_page([]),
        )

    def open_page(self, title: str, subject: str = "") -> QWidget:
        """Show a page, creating it on first use. `subject` is the name of a list or a skill, or an ISO date."""
        if title not in self._pages_by_title:
            self._pages_by_title[title] = _ORGANIZER_PAGE_TYPES[title](self.session)
            self._pages.addWidget(self._pages_by_title[title])
        match page := self._pages_by_title[title]:
            case ListsPage() if subject:
                page.select_list(subject)
            case TodayPage() if subject:
                page.select_day(date.fromisoformat(subject))
            case SettingsPage() if subject:
                page.open_page("Skills", subject)
        self.show_page((self.setup_wizard or page) if page is not self.settings else page)
        return page

    def show_page(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        is_settings = page is self.settings
        self._title_label.setText("Settings" if is_settings else "Harken")
        self._back_button.setVisible(is_settings)
        self._logo.setVisible(not is_settings)
        self._settings_button.setChecked(is_settings)
        self._navigation.setVisible(not is_settings and self.setup_wizard is None)
        self._navigation.set_current(
            next((title for title, other in self._pages_by_title.items() if other is page), "")
        )
        for button in (self._new_conversation_button, self._mute_button):
            button.setVisible(self.setup_wizard is None)
        self.banners.show_downloads = page is not self.setup_wizard
        self._update_status_button()
        page.setFocus()

    def show_home_page(self) -> None:
        self.show_page(self.setup_wizard or self.conversation)
        if wizard := self.setup_wizard:  # The model selection may have changed.
            run_in_background(
                wizard,
                self.session.harken.models.get_missing_models,
                wizard.show_missing_models,
                self.session.show_error,
            )

    def open_settings(self, name: str) -> None:
        self.settings.open_page(name)
        self.show_page(self.settings)

    def shut_down(self) -> None:
        self.tray.hide()
        self.overlay.close()
        self.shell.hide()
        for editor in self.findChildren(RecordEditor):
            if editor.is_modified:
                editor.save_record()
        self.session.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = self.width() >= _MIN_WIDTH_FOR_SIDEBAR
        self._body.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)
        self._navigation.set_sidebar_mode(is_wide)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.setup_wizard is None and _get_local_paths(event):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the source would delete the file.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.show_home_page()
        self.conversation.open_files(_get_local_paths(event))

    def _create_header(self) -> QWidget:
        self._back_button = IconButton("back", "Back (Esc)", self.show_home_page, size=30)
        self._logo, self._title_label = Logo(30), Label("Harken", scale=1.15, bold=True, wrap=False)
        self.status_button = Button("", lambda: self.open_settings("Status"), "status")
        self._mute_button = IconButton("microphone", "Mute the microphone (Ctrl+M)", self._toggle_mute)
        self._new_conversation_button = IconButton("compose", "New conversation (Ctrl+N)", self._start_new_conversation)
        self._settings_button = IconButton("settings", "Settings (Ctrl+,)", self._toggle_settings)
        self._settings_button.setCheckable(True)
        header = QWidget()
        toolbar = create_row(self._mute_button, self._new_conversation_button, self._settings_button, spacing=2)
        create_row(
            self._back_button,
            self._logo,
            self._title_label,
            self.status_button,
            None,
            toolbar,
            parent=header,
            margins=(18, 10, 14, 8),
        )
        return header

    def _create_actions(self) -> list[QAction]:
        """Register the keyboard shortcuts and return the actions for the tray menu."""

        def create_action(title: str, keys: Sequence[str], callback: Callable[[], object]) -> QAction:
            action = QAction(title, self, shortcutVisibleInContextMenu=False, autoRepeat=False)
            action.setShortcuts([QKeySequence(key) for key in keys])
            action.triggered.connect(lambda: callback())
            self.addAction(action)
            return action

        def raise_and_show_page(page: QWidget) -> None:
            self.shell.bring_to_front()
            self.show_page(page)

        create_action("New conversation", ["Ctrl+N"], self._start_new_conversation)
        for title, _, shortcut in _DESTINATIONS:
            create_action(title, [shortcut], partial(self.open_page, title))
        create_action("Search", ["Ctrl+F"], self._focus_search)
        create_action("Attach a file", ["Ctrl+O"], self._select_file)
        create_action("Type", ["Ctrl+L"], self.show_home_page)
        create_action("Stop", ["Esc"], self._on_escape)
        create_action("Close", ["Ctrl+W"], self.shell.close)
        self._mute_action = create_action("Mute the microphone", ["Ctrl+M"], self._toggle_mute)
        self._mute_action.setCheckable(True)
        return [
            create_action("Open Harken", [], self.shell.bring_to_front),
            create_action("Listen", ["Ctrl+Space"], self._listen_once),
            self._mute_action,
            create_action("Settings", ["Ctrl+,"], lambda: raise_and_show_page(self.settings)),
            create_action("Quit", ["Ctrl+Q"], self.shell.quit_requested.emit),
        ]

    def _show_initial_page(self, missing_entries: Sequence[CatalogEntry]) -> None:
        # Replace the splash screen only now, so that no input reaches an assistant that has not started.
        self.shell.set_content(self)
        self.show()
        if not missing_entries:
            self.session.start()
            self.show_page(self.conversation)
            return
        self.setup_wizard = SetupWizard(self.session, missing_entries)
        self.setup_wizard.finished.connect(self._close_setup_wizard)
        self.setup_wizard.model_selection_requested.connect(lambda: self.open_settings("Models"))
        self._pages.addWidget(self.setup_wizard)
        self.show_page(self.setup_wizard)
        self.shell.show()  # Overrides a hidden start.

    def _close_setup_wizard(self) -> None:
        wizard, self.setup_wizard = self.setup_wizard, None
        self.show_page(self.conversation)
        if wizard:
            delete_widget(wizard)

    def _on_event(self, event: Event) -> None:
        match event:
            case StateChanged(state):
                self._mute_action.setChecked(state is AssistantState.MUTED)
                if state is AssistantState.MUTED:
                    self._mute_button.set_icon("muted", "Unmute the microphone (Ctrl+M)", "error")
                else:
                    self._mute_button.set_icon("microphone", "Mute the microphone (Ctrl+M)")
            case ComponentStatusChanged():
                self._update_status_button()
            case RingingChanged(texts) if texts:
                theme.get_application().alert(self.shell)
            case ShowRequested():
                self.shell.bring_to_front()

    def _update_status_button(self) -> None:
        components = self.session.harken.component_statuses.values()
        failed_labels = [
            formatting.COMPONENT_LABELS[component.component] for component in components if component.status == "failed"
        ]
        if failed_labels:
            self.status_button.set_title(formatting.format_count(len(failed_labels), "problem"))
        else:
            self.status_button.set_title(
                "Starting…"
                if not components or any(component.status == "loading" for component in components)
                else "Ready"
            )
        self.status_button.setToolTip(
            f"Not working: {', '.join(failed_labels)}" if failed_labels else "See how each part is doing"
        )
        update_variant(self.status_button, "alarm" if failed_labels else "status")
        self.status_button.setVisible(self._pages.currentWidget() not in (self.settings, self.setup_wizard))

    def _apply_theme(self) -> None:
        theme.apply_theme(self.session.settings.window.theme)

    def _toggle_settings(self) -> None:
        if self._pages.currentWidget() is self.settings:
            self.show_home_page()
        else:
            self.show_page(self.settings)

    def _focus_search(self) -> None:
        """Focus the search input of the current page or, if it has none, of the history."""
        if not isinstance(page := self._pages.currentWidget(), RecordPage):
            page = self.history
            page.close_conversation()
            self.open_page("History")
        page.search.setFocus()
        page.search.selectAll()

    def _select_file(self) -> None:
        if self.setup_wizard is None:
            self.show_home_page()
            self.conversation.select_file()

    def _continue_conversation(self, records: Sequence[HistoryRecord]) -> None:
        self.conversation.continue_conversation(records)
        self.show_home_page()

    def _toggle_mute(self) -> None:
        self.session.harken.set_muted(not self.session.harken.muted)

    def _listen_once(self) -> None:
        self.session.harken.press_talk_key()
        self.session.harken.release_talk_key()

    def _start_new_conversation(self) -> None:
        self.conversation.start_new_conversation()
        self.show_home_page()

    def _on_escape(self) -> None:
        if self.banners.alarm_banner.isVisible():
            self.session.harken.run_command(SILENCE_CALL)
        elif self.history.conversation_view:
            self.history.close_conversation()
        elif self._pages.currentWidget() not in (self.conversation, self.setup_wizard):
            self.show_home_page()
        else:
            self.session.harken.stop_speaking()
