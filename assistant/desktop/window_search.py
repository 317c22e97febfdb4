"""Matches a spoken name against the open windows."""

from collections.abc import Sequence

from assistant.desktop.app_search import STOP_WORDS, find_apps
from assistant.desktop.entities import App
from assistant.desktop.window_manager import Window
from assistant.text.names import tokenize_name

_GENERIC_WORDS = STOP_WORDS | {"document", "file", "page", "one"}


def find_window_app(window: Window, apps: Sequence[App]) -> App | None:
    return next((app for app in apps if window.belongs_to(app)), None)


def find_windows(windows: Sequence[Window], apps: Sequence[App], query: str) -> list[Window]:
    """Return the windows of the open app that `query` names or, failing that, those whose titles hold its words."""
    window_apps = [(window, find_window_app(window, apps)) for window in windows]
    named_apps = find_apps([app for _, app in window_apps if app], query)
    if matches := [window for window, app in window_apps if app in named_apps]:
        return matches
    words = set(tokenize_name(query)) - _GENERIC_WORDS
    return [window for window, app in window_apps if words and words <= _collect_words(window, app)]


def _collect_words(window: Window, app: App | None) -> set[str]:
    descriptions = (window.title, *window.app_ids, *((app.name, *app.roles) if app else ()))
    return {word for description in descriptions for word in tokenize_name(description.replace(".", " "))}
