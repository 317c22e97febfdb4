import pytest
import shiboken6
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument
from PySide6.QtWidgets import QApplication, QMessageBox

from assistant_gui.widgets.markdown_label import RichTextView
from tests.support.gui_driver import click_button, find_controls

MARKUP_FRAGMENTS = [
    "![a](",
    "[a](",
    ")",
    "<img src=",
    "<a href=",
    ">",
    "file:///a.png",
    "javascript:a",
    "\n",
    "`",
    "[a]: ",
    "![a]",
]


@pytest.fixture
def text_view(qtbot):
    widget = RichTextView("Reply")
    qtbot.addWidget(widget)
    return widget


def test_markdown_is_rendered_and_html_is_escaped(text_view):
    text_view.show_markdown("**Lisbon** is <b>old</b> &lt;3")
    assert text_view.toPlainText() == "Lisbon is <b>old</b> <3"
    assert "font-weight:700" in text_view.toHtml()


@given(st.lists(st.sampled_from(MARKUP_FRAGMENTS)).map("".join))
def test_images_and_non_http_links_are_not_rendered(text_view, text):
    text_view.show_markdown(text)
    assert "<img" not in text_view.toHtml()
    assert "<a href" not in text_view.toHtml()


def test_link_opens_only_after_url_is_confirmed(text_view, monkeypatch):
    opened_urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened_urls.append)
    text_view.anchorClicked.emit(QUrl("https://example.org/a"))
    dialog = text_view.findChild(QMessageBox)
    assert "https://example.org/a" in dialog.text()
    assert opened_urls == []
    next(button for button in dialog.buttons() if button.text() == "Open").click()
    assert opened_urls == [QUrl("https://example.org/a")]


def test_each_code_block_has_a_button_that_copies_it(text_view):
    text_view.show_markdown("| a |\n|---|\n| b |\n\n```html\n<b>1</b>\n  & 2\n```\n\n1. Then:\n   ```\n   ls\n   ```")
    text_view.show()
    for index, expected in enumerate(["<b>1</b>\n  & 2", "ls"]):
        click_button(text_view, "Copy the code", index)
        assert QApplication.clipboard().text() == expected
        assert expected in text_view.toPlainText()
    first_button, second_button = find_controls(text_view, "Copy the code")
    assert 0 < first_button.y() < second_button.y()


def test_long_word_is_wrapped(text_view):
    text_view.show_text("a" * 400)
    assert text_view.heightForWidth(200) > 2 * text_view.heightForWidth(700)


def test_measuring_does_not_leak_documents(text_view):
    def measure_and_count_documents():
        for width in range(100, 120):
            text_view.show_text("word " * width)
            text_view.heightForWidth(width)
        return sum(isinstance(wrapper, QTextDocument) for wrapper in shiboken6.getAllValidWrappers())

    assert measure_and_count_documents() >= measure_and_count_documents()
