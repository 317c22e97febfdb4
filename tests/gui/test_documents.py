"""Citations and skipped files in the window."""

from pathlib import Path
from types import SimpleNamespace

from PySide6.QtWidgets import QPlainTextEdit

from assistant.events import ResponseUpdated, Route, TurnResult, TurnStarted
from assistant_gui.settings.sections import _IndexingStatus
from tests.support.gui_driver import click_button, wait_for_condition


def test_citation_link_opens_its_file(window, qtbot, monkeypatch, tmp_path):
    opened_paths, path = [], tmp_path / "lease & rules.pdf"
    monkeypatch.setattr(window.session.harken.desktop, "open_file", opened_paths.append)
    result = TurnResult("How much is my rent?", Route.CHAT, "According to lease rules: €900.", sources=(str(path),))
    for event in (TurnStarted(1, result.heard), ResponseUpdated(1, result)):
        window.session.event_received.emit(event)
    click_button(window, "Open lease & rules.pdf")
    wait_for_condition(qtbot, lambda: opened_paths == [path])


def test_settings_name_every_skipped_file(qapp):
    skipped_files = {Path(f"/papers/scan {index:02}.pdf"): "it is damaged" for index in range(30)}
    chat = SimpleNamespace(documents=SimpleNamespace(status="", skipped_files=skipped_files), folders=["/papers"])
    session = SimpleNamespace(
        harken=SimpleNamespace(services=SimpleNamespace(chat=chat)), settings=SimpleNamespace(chat=chat)
    )
    status = _IndexingStatus(session)
    lines = status.findChild(QPlainTextEdit).toPlainText().splitlines()
    assert lines == [f"scan {index:02}.pdf in papers: it is damaged" for index in range(30)]
