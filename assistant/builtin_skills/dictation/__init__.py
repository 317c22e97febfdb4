"""Type transcripts into the focused application, and edit what was typed."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated

from rapidfuzz.distance import Prefix

from assistant.builtin_skills.common.external_text import DESKTOP_TIMEOUT_SECONDS
from assistant.builtin_skills.common.last_answer import is_request_to_type_answer, plan_answer_typing
from assistant.builtin_skills.dictation import editing
from assistant.builtin_skills.dictation.composer import NOTHING_TO_EDIT_MESSAGE, Composer, Draft
from assistant.builtin_skills.dictation.settings import MAX_TYPED_CHARS, Settings
from assistant.builtin_skills.dictation.words import find_words, join_keys
from assistant.errors import NotFoundError
from assistant.language.en import dictation_cues
from assistant.settings.languages import ENGLISH
from assistant.skills.api import Ask, Capture, Context, HarkenError, NotMine, Parsed, Plan, Skill, Verbatim
from assistant.skills.examples import load_examples

_TYPE_AS_NOUN = re.compile(r"(?i:type) (\d|(?i:one|two|three)|[A-HJ-Z]|I{2,3}) \w")  # "Type 2 diabetes is ..."
_CONTINUATION_TIMEOUT = timedelta(seconds=20)  # After it, only an explicit edit erases text.
_typing_lock = threading.Lock()  # An action that outlasts its turn must not interleave with the next phrase.

# Unlike a `Text` slot, this keeps a template match exact, so that "Friday" in it is not taken for a delay.
_LiteralWords = Annotated[str, Parsed(lambda text: text.strip(" ,.") or None, "the words as they are typed")]

skill = Skill(
    "dictation",
    Settings,
    description="Types what you say into the app that has the focus.",
    examples=load_examples("dictation"),
)


@dataclass(frozen=True)
class _TypingResult:
    draft: Draft
    timestamp: datetime


@skill.command("type", sensitive=True, requires=r"type\b(?! of)|dictate|insert|enter|key in")
def type_text(ctx: Context[Settings], text: Annotated[Verbatim, Ask("What shall I type?")]) -> Plan:
    """Type some text."""
    if is_request_to_type_answer(ctx, text):
        return plan_answer_typing(ctx)
    if len(text) > MAX_TYPED_CHARS:
        raise HarkenError(f"I type at most {MAX_TYPED_CHARS:,} characters at a time.")
    is_dictating = len(ctx.heard.split()) <= len(text.split())
    settings = ctx.settings if is_dictating else ctx.settings.model_copy(update={"voice_editing": False})
    is_english = ctx.app_settings.models.language == ENGLISH
    composer = Composer(ctx.encoder, settings, ctx.app_settings.listening.vocabulary, is_english)
    if is_dictating:  # The typed text is the feedback, and a spoken reply would interrupt the user.
        return _plan_keystrokes(ctx, "", lambda draft: composer.apply_phrase(draft, text))
    plan = _plan_keystrokes(ctx, "Typed.", lambda draft: composer.apply_phrase(draft.end_continuation(), text))
    return replace(plan, confirm=f"Shall I type “{text}”?" if _TYPE_AS_NOUN.match(ctx.heard) else None)


@skill.command("delete", sensitive=True)
def delete_text(ctx: Context[Settings]) -> Plan:
    """Delete the last typed words."""
    if not (command := dictation_cues.DELETION.search(join_keys(find_words(ctx.heard)))):
        raise NotMine

    def delete_units(draft: Draft) -> Draft:
        if not draft.text:
            raise NotFoundError(NOTHING_TO_EDIT_MESSAGE)
        return draft.add_version(editing.apply_deletion(draft.text, command))

    return _plan_keystrokes(ctx, "Deleted.", delete_units)


@skill.command("replace", sensitive=True)
def replace_text(ctx: Context[Settings], old: _LiteralWords, new: _LiteralWords) -> Plan:
    """Replace words that were just typed."""

    def replace_words(draft: Draft) -> Draft:
        if (text := editing.replace_last_occurrence(draft.text, old, new)) is None:
            raise NotMine(f"“{old}” isn't in what I have just typed here.")
        return draft.add_version(text)

    return _plan_keystrokes(ctx, "Replaced.", replace_words)


@skill.command("start", requires=r"dictat|typ|transcri|speech to text|i say")
def start_dictation(ctx: Context[Settings]) -> Plan:
    """Start dictation."""
    return Plan(
        "Go ahead. Say “stop dictation” when you're done.", capture=Capture("dictation.type", "text", "dictation.stop")
    )


@skill.command("stop", requires=r"dictat|typing|transcri")
def stop_dictation(ctx: Context[Settings]) -> str:
    """Stop dictation."""
    return "Dictation is off."


def _plan_keystrokes(ctx: Context[Settings], reply: str, revise_draft: Callable[[Draft], Draft]) -> Plan:
    """Return the plan that turns the text that Harken typed into its revision by `revise_draft`."""
    old_draft, draft_age = _load_draft(ctx)
    if draft_age > _CONTINUATION_TIMEOUT:
        old_draft = old_draft.end_continuation()
    new_draft = revise_draft(old_draft)
    erase_count, new_text = _compute_difference(old_draft.text, new_draft.text)

    def send_revision() -> None:
        nonlocal old_draft, new_draft
        with _typing_lock:
            if (text := ctx.desktop.just_typed()) != old_draft.text:  # The focus has moved since planning.
                old_draft, new_draft = Draft(text), revise_draft(Draft(text))
            try:
                _erase_difference(ctx, old_draft.text, new_draft.text)
            except HarkenError:
                new_draft = revise_draft(old_draft.end_continuation())  # A phrase is typed without its correction.
                if not new_draft.text.startswith(old_draft.text):
                    raise
            _type_difference(ctx, old_draft.text, new_draft.text)

    def revert_revision() -> None:
        with _typing_lock:
            if ctx.desktop.just_typed() != new_draft.text:
                raise HarkenError("The cursor may have moved since I typed that, so I left it there.")
            _erase_difference(ctx, new_draft.text, old_draft.text)
            _type_difference(ctx, new_draft.text, old_draft.text)

    return Plan(
        reply,
        do=send_revision,
        undo=revert_revision,
        slots={"typed": "\b" * erase_count + new_text},
        result=_TypingResult(new_draft, ctx.now),
        timeout_seconds=DESKTOP_TIMEOUT_SECONDS,
    )


def _load_draft(ctx: Context[Settings]) -> tuple[Draft, timedelta]:
    """Return the text that Harken typed before the cursor, and the time since this skill last changed it."""
    text = ctx.desktop.just_typed()
    if not (isinstance(ctx.last, _TypingResult) and text and ctx.last.draft.text == text):
        return Draft(text), timedelta.max
    return ctx.last.draft, ctx.now - ctx.last.timestamp


def _compute_difference(old_text: str, new_text: str) -> tuple[int, str]:
    """Return the number of characters to erase from the end of `old_text`, and the text to type after that."""
    shared_length = Prefix.similarity(old_text, new_text)
    return len(old_text) - shared_length, new_text[shared_length:]


def _erase_difference(ctx: Context[Settings], old_text: str, new_text: str) -> None:
    if erase_count := _compute_difference(old_text, new_text)[0]:
        ctx.desktop.erase(erase_count)


def _type_difference(ctx: Context[Settings], old_text: str, new_text: str) -> None:
    if text := _compute_difference(old_text, new_text)[1]:
        ctx.desktop.type_text(text)
