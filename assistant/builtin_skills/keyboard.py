"""Pressing keys, chords and named shortcuts in the focused application."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

from assistant.desktop import Chord, KeyAction, Window
from assistant.desktop.window_search import find_windows
from assistant.language.en.keyboard_grammar import (
    ACTION_PATTERNS,
    KEY_REQUEST,
    find_trailing_chord,
    parse_chords,
    parse_repeat_count,
)
from assistant.skills.api import Context, HarkenError, Keywords, Missing, Name, NoSettings, NotMine, Parsed, Plan, Skill
from assistant.skills.examples import load_examples

skill = Skill(
    "keyboard",
    NoSettings,
    description="Presses keys and shortcuts, such as copy, paste, save and next tab, in the app that has the focus.",
    examples=load_examples("keyboard"),
)

MAX_REPEAT_COUNT = 50
_NAVIGATION_KEYS = {"Up", "Down", "Left", "Right", "PageUp", "PageDown", "Home", "End", "Tab", "Shift+Tab", "Esc"}
# These delete files permanently or end the session, so they are confirmed however they were said.
_DANGEROUS_CHORDS = {"Shift+Delete", "Ctrl+Alt+Delete", "Ctrl+Alt+Backspace"}
_EDITING_ACTIONS = {
    KeyAction.CUT,
    KeyAction.PASTE,
    KeyAction.PASTE_PLAIN,
    KeyAction.UNDO,
    KeyAction.REDO,
    KeyAction.CLOSE_TAB,
}
_OPPOSITE_ACTIONS = (
    (KeyAction.NEXT_TAB, KeyAction.PREVIOUS_TAB),
    (KeyAction.BACK, KeyAction.FORWARD),
    (KeyAction.ZOOM_IN, KeyAction.ZOOM_OUT),
    (KeyAction.PAGE_UP, KeyAction.PAGE_DOWN),
    (KeyAction.UNDO, KeyAction.REDO),
    (KeyAction.FULL_SCREEN, KeyAction.FULL_SCREEN),
)
_INVERSE_ACTIONS = {
    **dict(_OPPOSITE_ACTIONS),
    **{second: first for first, second in _OPPOSITE_ACTIONS},
    **dict.fromkeys((KeyAction.CUT, KeyAction.PASTE, KeyAction.PASTE_PLAIN), KeyAction.UNDO),
    KeyAction.CLOSE_TAB: KeyAction.REOPEN_TAB,
}


def _parse_keys(text: str) -> str | None:
    """Return the chords in `text`, separated by spaces, or the action that it names exactly."""
    if chords := parse_chords(text):
        return " ".join(str(Chord.parse(chord)) for chord in chords)
    return text.lower() if text.lower() in KeyAction else None


Keys = Annotated[str, Parsed(_parse_keys, f"a chord such as Ctrl+S, or one of: {', '.join(KeyAction)}")]
Action = Annotated[str, Keywords(**ACTION_PATTERNS)]
RepeatCount = Annotated[int, Parsed(parse_repeat_count, "how often, such as: 3 times")]


@skill.command(
    "press",
    repeatable=True,
    requires=r"press|hit|tap|push|key|control|ctrl|alt\b|tabs?\b|copy|cut|paste|select|highlight|undo|redo|save|print|page|slide|bookmark"
    r"|bold|italic|underline|reload|refresh|zoom (in|out)|the zoom|scroll|bar\b|new .*window|browser",
)
def press_keys(
    ctx: Context[NoSettings],
    keys: Keys | None = None,
    action: Action | None = None,
    count: RepeatCount = 1,
    name: Name | None = None,
) -> Plan:
    """Press a key or a shortcut."""
    # A template for a chord without "press" has the modifier outside the slot, or it would match any single letter.
    chord = _parse_keys(find_trailing_chord(ctx.heard) or ctx.heard)
    is_completed_by_chord = chord and (keys is None or set(keys.split("+")) < set(chord.split("+")))
    keys = chord if is_completed_by_chord else keys or action
    if keys is None:
        raise Missing("keys", "Which keys?") if KEY_REQUEST.search(ctx.heard) else NotMine()
    if count > MAX_REPEAT_COUNT:
        raise HarkenError(f"I press a key at most {MAX_REPEAT_COUNT} times.")
    window = _find_named_window(ctx, name) if name else None
    if keys in KeyAction:
        plan = _plan_action(ctx, KeyAction(keys), count, window)
    else:
        plan = _plan_chords(ctx, keys.split(), count, window)
    return replace(plan, harmless=True, slots={"keys": keys})


def _plan_chords(ctx: Context[NoSettings], chord_names: Sequence[str], count: int, window: Window | None) -> Plan:
    description = ", then ".join(chord_names) + ("" if count == 1 else f" {count} times")
    question = f"Press {description}?"

    def press_chords() -> None:
        _focus_named_window(ctx, window)
        ctx.desktop.press_keys(*[Chord.parse(chord_name) for chord_name in chord_names] * count)

    return Plan(
        f"Pressed {description}.",
        do=press_chords,
        confirm=None if _DANGEROUS_CHORDS.isdisjoint(chord_names) else question,
        confirm_unless_exact=None if _NAVIGATION_KEYS.issuperset(chord_names) else question,
    )


def _plan_action(ctx: Context[NoSettings], action: KeyAction, count: int, window: Window | None) -> Plan:
    """Reply with the name of `action` only: whether the application obeyed the shortcut is unknown."""
    label = action.replace("_", " ").capitalize()
    pressed_window_id: object = None

    def press_action() -> None:
        nonlocal pressed_window_id
        _focus_named_window(ctx, window)
        pressed_window_id = _focus_target_window(ctx)
        _repeat_call(lambda: ctx.desktop.press_action(action), count)

    def press_inverse_action() -> None:
        if _focus_target_window(ctx) != pressed_window_id:
            raise HarkenError("Another window has the focus now, so I left it as it is.")
        _repeat_call(lambda: ctx.desktop.press_action(_INVERSE_ACTIONS[action]), count)

    return Plan(
        f"{label}.",
        do=press_action,
        undo=press_inverse_action if action in _INVERSE_ACTIONS else None,
        confirm_unless_exact=f"{label}?" if action in _EDITING_ACTIONS else None,
    )


def _repeat_call(function: Callable[[], None], count: int) -> None:
    for _ in range(count):
        function()


def _find_named_window(ctx: Context[NoSettings], name: str) -> Window:
    if windows := find_windows(ctx.desktop.windows.list_windows(), ctx.desktop.apps(), name):
        return windows[0]
    raise NotMine


def _focus_named_window(ctx: Context[NoSettings], window: Window | None) -> None:
    if window:
        ctx.desktop.windows.focus_window_and_wait(window)


def _focus_target_window(ctx: Context[NoSettings]) -> object:
    """Return the ID of the window that will receive the keys, or None if the platform does not report it."""
    window = ctx.desktop.windows.focus_target_window()
    return window and window.id
