"""Listing, focusing, closing and arranging windows."""

import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated

from assistant.desktop import TileSide, Window
from assistant.desktop.app_search import find_apps
from assistant.desktop.window_search import find_window_app, find_windows
from assistant.errors import NotFoundError
from assistant.language.en import window_cues
from assistant.skills.api import (
    Ask,
    Choice,
    Context,
    HarkenError,
    Keywords,
    Missing,
    Name,
    NoSettings,
    NotMine,
    Parsed,
    Plan,
    Skill,
    count,
    listing,
)
from assistant.skills.examples import load_examples

skill = Skill(
    "window",
    NoSettings,
    title="Windows",
    description="Lists, switches, closes and arranges the windows on your screen.",
    examples=load_examples("window"),
)

Side = Annotated[TileSide, Keywords(**window_cues.SIDE_PATTERNS), Ask("Left or right?")]
Workspace = Annotated[int | str, Parsed(window_cues.parse_workspace, "a number"), Ask("Which workspace?")]

_MAX_LISTED_APPS = 8
_MAX_TITLE_CHARS = 50
_WORKSPACE_PATTERN = r"work ?space|desktop"


@skill.command("list", read_only=True, sensitive=True, requires=r"window|apps|applications|programs|open")
def list_windows(ctx: Context[NoSettings]) -> str:
    """List the open windows."""
    windows = _list_other_windows(ctx)
    window_counts = Counter(_get_app_name(ctx, window) for window in windows)
    names = [name if number == 1 else f"{number} of {name}" for name, number in window_counts.items()]
    return f"You have {count(len(windows), 'window')} open: {listing(names, most=_MAX_LISTED_APPS)}."


@skill.command("status", read_only=True, sensitive=True, requires=r"window|app|program")
def describe_window(ctx: Context[NoSettings]) -> Plan:
    """Say which window has the focus."""
    window = _get_target_window(ctx)
    app_name, title = _get_app_name(ctx, window), _get_title(ctx, window)
    return Plan(f"This is {app_name}." if title == app_name else f"This is {title}, in {app_name}.", result=window)


@skill.command("focus", requires=r"window|focus|switch|go|jump|back|bring|show|raise|front|take me")
def focus_window(ctx: Context[NoSettings], name: Name | None = None) -> Plan:
    """Switch to a window."""
    manager = ctx.desktop.windows
    try:
        target_window = manager.get_target_window()
    except HarkenError as error:
        raise NotMine(str(error)) from error  # The app skill may still be able to raise the app.
    if name and not window_cues.RELATIVE_NAME.fullmatch(name):
        candidates = _find_named_windows(ctx, name)
    elif window_cues.OTHER_WINDOW.search(ctx.heard):
        candidates = [window for window in _list_other_windows(ctx) if window != target_window]
    else:
        raise Missing("name", "Which window?")
    if not candidates:
        raise HarkenError("No other window is open.")
    window = next((window for window in candidates if not window.is_focused), candidates[0])
    undo = (lambda: manager.focus_window(target_window)) if target_window else None
    return _plan_window_action(ctx, window, "Here's {}.", manager.focus_window, undo)


@skill.command("close", requires=r"close\b|shut|rid of|dismiss|exit|kill|quit")
def close_window(ctx: Context[NoSettings], name: Name | None = None) -> Plan:
    """Close a window."""
    if window_cues.ALL_WINDOWS.search(ctx.heard):
        windows = _find_named_windows(ctx, name) if name else _list_other_windows(ctx)
        subject = count(len(windows), "window")
    else:
        windows = [_resolve_window(ctx, name)]
        subject = f"the {_get_app_name(ctx, windows[0])} window"
    question = f"Close {subject}?"
    return Plan(
        f"I've asked {subject} to close.",
        do=lambda: _apply_to_windows(ctx.desktop.windows.close_window, windows),
        confirm=question if len(windows) > 1 else None,
        confirm_unless_exact=question,
        harmless=True,  # The app asks about unsaved work itself.
    )


@skill.command("minimize", requires=r"minimi|hid[ed]|out of|off|away|iconif|desktop|task ?bar|dock|shrink")
def minimize_window(ctx: Context[NoSettings], name: Name | None = None) -> Plan:
    """Minimise a window."""
    manager = ctx.desktop.windows
    if not window_cues.ALL_WINDOWS.search(ctx.heard):
        window = _resolve_window(ctx, name)
        return _plan_window_action(
            ctx, window, "Minimised {}.", manager.minimize_window, lambda: manager.focus_window(window)
        )
    windows = _find_named_windows(ctx, name) if name else _list_other_windows(ctx)
    visible_windows = [window for window in windows if not window.is_minimized]
    return Plan(
        f"Minimised {count(len(visible_windows), 'window')}.",
        do=lambda: _apply_to_windows(manager.minimize_window, visible_windows),
        undo=lambda: _apply_to_windows(manager.focus_window, visible_windows[::-1]),
    )


@skill.command(
    "maximize", requires=r"maximi|full|fill|whole|entire|blow|window.*(big|large)|(expand|enlarge|stretch).*window"
)
def maximize_window(ctx: Context[NoSettings], name: Name | None = None) -> Plan:
    """Maximise a window."""
    manager, window = ctx.desktop.windows, _resolve_window(ctx, name)
    return _plan_window_action(
        ctx, window, "Maximised {}.", manager.maximize_window, lambda: manager.restore_window(window)
    )


@skill.command("restore", requires=r"restore|un[ -]?m[ia][nx]imi|normal|back|full|smaller")
def restore_window(ctx: Context[NoSettings], name: Name | None = None) -> Plan:
    """Restore a minimised or maximised window."""
    return _plan_window_action(ctx, _resolve_window(ctx, name), "Restored {}.", ctx.desktop.windows.restore_window)


@skill.command("tile", requires=r"tile|snap|left|right|half|corner")
def tile_window(ctx: Context[NoSettings], side: Side, name: Name | None = None) -> Plan:
    """Move a window to one side of the screen."""
    manager, window = ctx.desktop.windows, _resolve_window(ctx, name)
    _reject_other_monitor(ctx)
    reply_template = f"Moved {{}} to the {side.replace('_', ' ')}."
    return _plan_window_action(ctx, window, reply_template, lambda window: manager.tile_window(window, side))


@skill.command("move", requires=rf"{_WORKSPACE_PATTERN}|monitor|screen|display")
def move_window(ctx: Context[NoSettings], workspace: Workspace | None = None, name: Name | None = None) -> Plan:
    """Move a window to another workspace."""
    manager, window = ctx.desktop.windows, _resolve_window(ctx, name)
    _reject_other_monitor(ctx)
    if workspace is None:
        raise Missing("workspace", "Which workspace?")
    current_number, number = manager.get_current_workspace(), _resolve_workspace(ctx, workspace)
    return _plan_window_action(
        ctx,
        window,
        f"Moved {{}} to workspace {number}.",
        lambda window: manager.move_window(window, number),
        (lambda: manager.move_window(window, current_number)) if window.is_focused else None,
    )


@skill.command("workspace", requires=_WORKSPACE_PATTERN)
def switch_workspace(ctx: Context[NoSettings], workspace: Workspace) -> Plan:
    """Switch to another workspace."""
    manager = ctx.desktop.windows
    current_number, number = manager.get_current_workspace(), _resolve_workspace(ctx, workspace)
    return Plan(
        f"Workspace {number}.",
        do=lambda: manager.switch_workspace(number),
        undo=lambda: manager.switch_workspace(current_number),
    )


def _plan_window_action(
    ctx: Context[NoSettings],
    window: Window,
    reply_template: str,
    action: Callable[[Window], None],
    undo: Callable[[], None] | None = None,
) -> Plan:
    reply = reply_template.format(_get_app_name(ctx, window))
    return Plan(reply, do=lambda: action(window), undo=undo, harmless=True, result=window)


def _apply_to_windows(action: Callable[[Window], None], windows: Sequence[Window]) -> None:
    for window in windows:
        action(window)


def _resolve_window(ctx: Context[NoSettings], name: str | None) -> Window:
    if name and not window_cues.CURRENT_WINDOW.fullmatch(name):
        windows = _find_named_windows(ctx, name)
        windows = [window for window in windows if window.is_focused] or windows
        choices = [Choice(window, _get_title(ctx, window), key=window.id) for window in windows]
        return ctx.pick(choices, ask="Which window?") or windows[0]
    if isinstance(ctx.last, Window) and window_cues.BACK_REFERENCE.search(ctx.heard):
        for window in ctx.desktop.windows.list_windows():
            if window.id == ctx.last.id:
                return window
    return _get_target_window(ctx)


def _get_target_window(ctx: Context[NoSettings]) -> Window:
    if window := ctx.desktop.windows.get_target_window():
        return window
    raise HarkenError("No other window has the focus. Name the one that you mean.")


def _find_named_windows(ctx: Context[NoSettings], name: str) -> list[Window]:
    apps = ctx.desktop.apps()
    if windows := find_windows(ctx.desktop.windows.list_windows(), apps, name):
        return windows
    if named_apps := find_apps(apps, name):
        raise NotMine(f"{named_apps[0].name} has no open window.")
    raise NotMine(f"I can't find a window called {name}." if window_cues.WINDOW_NOUN.search(ctx.heard) else "")


def _list_other_windows(ctx: Context[NoSettings]) -> list[Window]:
    if windows := [window for window in ctx.desktop.windows.list_windows() if not window.is_own]:
        return windows
    raise NotFoundError("No other window is open.")


def _get_app_name(ctx: Context[NoSettings], window: Window) -> str:
    if app := find_window_app(window, ctx.desktop.apps()):
        return app.name
    app_id = window.app_ids[-1] if window.app_ids else ""
    return app_id.rpartition(".")[2].capitalize() or _shorten_title(window.title) or "an untitled window"


def _get_title(ctx: Context[NoSettings], window: Window) -> str:
    app_name = _get_app_name(ctx, window)
    return _shorten_title(window.title.removesuffix(app_name).rstrip(" -–—")) or app_name


def _shorten_title(title: str) -> str:
    return textwrap.shorten(title, _MAX_TITLE_CHARS, placeholder="…")


def _resolve_workspace(ctx: Context[NoSettings], workspace: int | str) -> int:
    if isinstance(workspace, int):
        return workspace
    number = ctx.desktop.windows.get_current_workspace() + (1 if workspace == "next" else -1)
    if number < 1:
        raise HarkenError("This is the first workspace.")
    return number


def _reject_other_monitor(ctx: Context[NoSettings]) -> None:
    if window_cues.OTHER_MONITOR.search(ctx.heard):
        raise HarkenError("I can't move a window to another monitor.")
