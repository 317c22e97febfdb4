"""The training page in the real window."""

from assistant.feedback.records import FeedbackStore
from tests.support.gui_driver import click_button, find_controls, get_visible_text, wait_for_condition, wait_for_text
from tests.support.training import add_adapter, add_rewrites, get_statuses


def test_page_shows_the_shortage_and_the_replies_and_reverts(qtbot, launch_window):
    window = launch_window()
    feedback = FeedbackStore(window.session.harken.store)
    add_adapter(add_rewrites(feedback, 5))
    window.open_settings("Training")
    wait_for_text(qtbot, window, "You have 5, so it needs 7 more.")
    assert "What is <b>ice</b>?\nBefore\nFrozen water.\nAfter\nAhoy! Frozen water." in get_visible_text(window)
    (train_button,) = find_controls(window, "Train")
    assert not train_button.isEnabled()

    add_rewrites(feedback, 12)
    click_button(window, "Revert sft-1")
    wait_for_text(qtbot, window, "sft-1 · Not in use")
    assert get_statuses() == {"sft-1": "ready"}

    wait_for_condition(qtbot, train_button.isEnabled)
    click_button(window, "Train")
    wait_for_text(qtbot, window, "needs a local language model")
