"""Requests that refer to Harken's last answer: "type that", "make it shorter"."""

from typing import Any

from assistant.builtin_skills.common.external_text import DESKTOP_TIMEOUT_SECONDS
from assistant.builtin_skills.common.reversal import Reversal
from assistant.language.en import selection_cues as cues
from assistant.skills.api import Context, HarkenError, Plan
from assistant.text.tokens import normalize_words


def follows_other_answer(ctx: Context[Any]) -> bool:
    """Return whether the previous turn was an answer from chat or another skill, so that "it" means that answer."""
    answer = ctx.last_answer
    return answer is not None and answer.turn == ctx.turn - 1 and answer.skill != ctx.skill


def is_request_to_type_answer(ctx: Context[Any], text: str) -> bool:
    """`text` is what would be typed otherwise. If it is the whole transcript, the user is dictating."""
    transcript = normalize_words(ctx.heard)
    return transcript != normalize_words(text) and cues.TYPE_ANSWER_REQUEST.fullmatch(transcript) is not None


def plan_answer_typing(ctx: Context[Any]) -> Plan:
    """Return the plan that inserts the last answer at the cursor, exactly as it is written."""
    if not (text := ctx.last_answer.text if ctx.last_answer else ""):
        raise HarkenError("I haven't given an answer to type.")
    reversal = Reversal()

    def erase_text() -> None:
        if not ctx.desktop.just_typed().endswith(text):
            raise HarkenError("The cursor may have moved since I typed that, so I left it there.")
        ctx.desktop.erase(len(text))

    def insert_text() -> None:
        if "\n" in text:  # Enter would send a chat message, or run a command.
            reversal.function = ctx.desktop.selection.paste_text(text)
        else:
            ctx.desktop.windows.focus_target_window()
            ctx.desktop.type_text(text)
            reversal.function = erase_text

    slots = {"text": text, "typed": text}
    return Plan("Typed.", do=insert_text, undo=reversal, slots=slots, timeout_seconds=DESKTOP_TIMEOUT_SECONDS)
