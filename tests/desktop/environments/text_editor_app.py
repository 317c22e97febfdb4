"""A Qt editor for typing tests. It writes its text to the path in argv[1].

The file exists from when the editor first gets the focus until it closes.
"""

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication, QPlainTextEdit

document_path = Path(sys.argv[1])
app = QApplication(["scribble", "-name", "scribble"])
app.setDesktopFileName("scribble")
editor = QPlainTextEdit()
editor.setWindowTitle("Scribble")
editor.textChanged.connect(lambda: document_path.write_text(editor.toPlainText(), "utf-8"))
app.focusWindowChanged.connect(lambda _: document_path.touch())
editor.show()
app.exec()
document_path.unlink()
