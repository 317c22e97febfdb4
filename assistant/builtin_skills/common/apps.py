"""Detect an app's name in a command that can only act on the whole computer."""

from typing import Any

from assistant.language.en.lexicon import make_word_set
from assistant.skills.api import Context
from assistant.text.spelling import make_spelling_key
from assistant.text.tokens import split_words

# Desktops name their own utilities with these words, which in a command refer to no app.
_GENERIC_APP_NAMES = make_word_set(
    "audio battery computer disk disks displays files help music power settings sound storage system videos volume"
)


def find_mentioned_app(ctx: Context[Any]) -> str | None:
    """Return the name of an installed app that the transcript contains: "Firefox" in "mute Firefox"."""
    transcript = f" {' '.join(split_words(ctx.heard))} ".replace("'s ", " ")
    names = (app.name for app in ctx.desktop.apps() if make_spelling_key(app.name) not in _GENERIC_APP_NAMES)
    return next((name for name in names if f" {' '.join(split_words(name))} " in transcript), None)
