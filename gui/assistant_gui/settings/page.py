"""The settings navigation and the current settings page."""

from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QWidget

from assistant.events import ComponentStatusChanged, Event, SettingsChanged
from assistant_gui.assistant_bridge import Session
from assistant_gui.component_status import ComponentStatusRow
from assistant_gui.forms.fields import ChoiceEditor
from assistant_gui.history.controller import HistoryController
from assistant_gui.settings import models, sections
from assistant_gui.settings.lessons import LessonsPage
from assistant_gui.settings.memory import MemoryPage
from assistant_gui.settings.privacy import build_privacy_page
from assistant_gui.settings.skills import SkillsPage
from assistant_gui.settings.status import StatusPage
from assistant_gui.settings.tools import build_tools_page
from assistant_gui.settings.training import TrainingController, TrainingPage
from assistant_gui.widgets.controls import set_variant
from assistant_gui.widgets.layouts import (
    Card,
    FormRow,
    ScrollColumn,
    clear_layout,
    create_column,
    create_row,
    wrap_layout,
)

_MIN_WIDTH_FOR_SIDEBAR = 640


def _create_loading_card(session: Session) -> QWidget:
    return Card(
        FormRow("Not ready yet", "This page opens once Harken understands commands."),
        ComponentStatusRow(session, "nlu"),
    )


class SettingsPage(QWidget):
    """Rebuilds a page each time it is opened, so that it shows the current settings."""

    def __init__(self, session: Session, history_controller: HistoryController) -> None:
        super().__init__()
        self._skill_name = ""  # The skill whose details the Skills page opens with.
        downloads = models.DownloadManager(session)
        training = TrainingController(session)
        self.pages: dict[str, Callable[[], list[QWidget]]] = {
            "General": lambda: sections.build_general_page(session),
            "Sound": lambda: sections.build_sound_page(session),
            "Listening": lambda: sections.build_listening_page(session),
            "Voice": lambda: models.build_voice_page(session, downloads),
            "Skills": lambda: [
                SkillsPage(session, services.skills, self._skill_name)
                if (services := session.harken.services)
                else _create_loading_card(session)
            ],
            "Lessons": lambda: [LessonsPage(session) if session.harken.services else _create_loading_card(session)],
            "Conversation": lambda: sections.build_conversation_page(session),
            "Tools": lambda: build_tools_page(session),
            "Memory": lambda: [
                MemoryPage(session, services.memory)
                if (services := session.harken.services)
                else _create_loading_card(session)
            ],
            "Models": lambda: models.build_models_page(session, downloads),
            "Training": lambda: [TrainingPage(session, training)],
            "Privacy": lambda: build_privacy_page(session, history_controller),
            "Status": lambda: [StatusPage(session)],
        }
        self.sidebar = set_variant(QListWidget(), "sidebar")
        self.sidebar.setAccessibleName("Settings pages")
        self.sidebar.setFixedWidth(self.fontMetrics().horizontalAdvance("Conversation") + 64)
        self.sidebar.addItems(list(self.pages))
        for index in range(self.sidebar.count()):
            self.sidebar.item(index).setSizeHint(QSize(0, self.fontMetrics().height() + 20))
        self.sidebar.setCurrentRow(0)
        self.sidebar.currentRowChanged.connect(self._rebuild_page)
        self._menu = ChoiceEditor("Settings pages", {name: name for name in self.pages}, "General").make_full_width()
        self._menu.edited.connect(lambda: self.open_page(self._menu.get_value()))
        self._sidebar_container = wrap_layout(create_row(self.sidebar, margins=(12, 3, 0, 12)))
        self._menu_container = wrap_layout(create_row(self._menu, margins=(20, 4, 20, 8)))
        self._page_layout = create_column()
        create_row(
            self._sidebar_container,
            create_column(self._menu_container, self._page_layout, spacing=0),
            parent=self,
            spacing=0,
        )
        self.setFocusProxy(self.sidebar)
        session.event_received.connect(self._on_event)

    def open_page(self, name: str, skill_name: str = "") -> None:
        self._skill_name = skill_name
        self.sidebar.setCurrentRow(list(self.pages).index(name))

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._rebuild_page()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._skill_name = ""
            clear_layout(self._page_layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = self.width() >= _MIN_WIDTH_FOR_SIDEBAR
        self._sidebar_container.setVisible(is_wide)
        self._menu_container.setVisible(not is_wide)
        self.setFocusProxy(self.sidebar if is_wide else self._menu)

    def _on_event(self, event: Event) -> None:
        is_nlu_ready = isinstance(event, ComponentStatusChanged) and (event.component, event.status) == ("nlu", "ready")
        is_voice_stale = isinstance(event, SettingsChanged) and self.sidebar.currentItem().text() == "Voice"
        if is_voice_stale or (is_nlu_ready and self.sidebar.currentItem().text() in ("Skills", "Lessons", "Memory")):
            self._rebuild_page()

    def _rebuild_page(self) -> None:
        name = self.sidebar.currentItem().text()
        self._menu.set_options({name: name for name in self.pages}, name)
        clear_layout(self._page_layout)
        if self.isVisible():
            self._page_layout.addWidget(ScrollColumn(*self.pages[name](), None, margins=(20, 4, 20, 20)))
