"""Non-blocking confirmation and file dialogs, which report the user's choice through a callback."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget


def show_confirmation(
    parent: QWidget, question: str, detail: str, confirm_label: str, on_confirm: Callable[[], object]
) -> None:
    message_box = QMessageBox(QMessageBox.Icon.NoIcon, "Harken", f"{question}\n\n{detail}", parent=parent)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setDefaultButton(message_box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    message_box.addButton(confirm_label, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: on_confirm())
    _open_dialog(message_box)


def select_existing_path(
    parent: QWidget, title: str, is_directory: bool, on_selected: Callable[[str], object], name_filter: str = ""
) -> None:
    dialog = QFileDialog(parent, title, str(Path.home()), name_filter)
    dialog.setFileMode(QFileDialog.FileMode.Directory if is_directory else QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(on_selected)
    _open_dialog(dialog)


def select_save_path(
    parent: QWidget, title: str, default_name: str, suffixes: Mapping[str, str], on_selected: Callable[[str], object]
) -> None:
    """Open a save dialog. `suffixes` maps each name filter to its file suffix; the first is the default."""
    dialog = QFileDialog(parent, title, str(Path.home() / default_name), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(suffixes.values())))
    dialog.filterSelected.connect(lambda name_filter: dialog.setDefaultSuffix(suffixes[name_filter]))
    dialog.fileSelected.connect(on_selected)
    _open_dialog(dialog)


def _open_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
