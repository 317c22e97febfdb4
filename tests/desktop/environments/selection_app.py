"""A Qt window with an editor, a read-only text and a password field. F1, F2 and F3 focus them and select all.

It writes the editor's text to the path in argv[1], and its key presses to that path plus ".keys".
"""

import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget


class KeyLogger(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.KeyPress:
            with Path(f"{document_path}.keys").open("a") as file:
                print(QKeySequence(event.keyCombination()).toString(), file=file)
        return False


def select_all(widget):
    widget.setFocus()
    widget.selectAll()


document_path, name = Path(sys.argv[1]), sys.argv[2]
app = QApplication([name, "-name", name])
app.setDesktopFileName(name)
window, key_logger = QWidget(windowTitle=name), KeyLogger()
editor = QPlainTextEdit()
notice = QPlainTextEdit("The parcel arrives on Thursday.", readOnly=True)
password = QLineEdit("hunter2", echoMode=QLineEdit.EchoMode.Password)
layout = QVBoxLayout(window)
for index, widget in enumerate((editor, notice, password), 1):
    layout.addWidget(widget)
    QShortcut(QKeySequence(f"F{index}"), window, lambda widget=widget: select_all(widget))
editor.installEventFilter(key_logger)
editor.textChanged.connect(lambda: document_path.write_text(editor.toPlainText(), "utf-8"))
window.resize(500, 300)
window.show()
document_path.write_text("")
app.exec()
