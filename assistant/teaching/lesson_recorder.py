"""Attach a lesson to the turn that taught it, so that the turn acknowledges it and an undo removes it."""

from collections.abc import Callable
from dataclasses import replace

from assistant.dialogue.plan import Plan
from assistant.dialogue.state import UndoRecord
from assistant.dialogue.transaction import PolicyResult
from assistant.errors import HarkenError
from assistant.events import Action, Route
from assistant.language.en.reply_formatting import truncate_words
from assistant.storage.collections import Store
from assistant.storage.lessons import Lesson
from assistant.teaching.correction_policy import Interpretation
from assistant.teaching.lesson_editing import build_add_edit
from assistant.teaching.lessons import LessonCommands


class LessonRecorder:
    """`announce` speaks the acknowledgement when the LLM generates the turn's reply."""

    def __init__(self, store: Store, lesson_commands: LessonCommands, announce: Callable[[str], None]) -> None:
        self._store = store
        self._lesson_commands = lesson_commands
        self._announce = announce

    def preview_lesson(self, result: PolicyResult, interpretation: Interpretation) -> PolicyResult:
        """Return `result` with the reply that `commit_lesson` gives on success. Nothing is stored."""
        if _is_llm_response(result):
            return result
        lesson = interpretation.lesson
        return _add_reply_text(result, _format_acknowledgement(lesson) if lesson else interpretation.extra_reply)

    def commit_lesson(self, result: PolicyResult, interpretation: Interpretation) -> PolicyResult:
        """Store and acknowledge the turn's lesson, unless the skill rejected the command that it teaches."""
        lesson, extra_reply = interpretation.lesson, interpretation.extra_reply
        if lesson and (lesson.is_name_correction or result.turn_result.route is not Route.CHAT):
            try:
                result, extra_reply = self._store_lesson(result, lesson), _format_acknowledgement(lesson)
            except HarkenError as error:
                extra_reply = f"I couldn't learn that. {error}"
        if extra_reply and _is_llm_response(result):
            self._announce(extra_reply)
            return result
        return _add_reply_text(result, extra_reply)

    def _store_lesson(self, result: PolicyResult, lesson: Lesson) -> PolicyResult:
        """Store `lesson`, and return `result` with an undo record for it."""
        edit = build_add_edit(self._store, lesson)
        edit.apply()
        state = result.state
        action = Action(self._lesson_commands.add, {"phrase": lesson.phrase, "meaning": lesson.meaning})
        undo_record = UndoRecord(state.turn, action, Plan(do=edit.apply, undo=edit.revert))
        return replace(
            result,
            state=replace(state, undo_records=(*state.undo_records, undo_record)),
            turn_result=replace(result.turn_result, undo_token=state.turn),
        )


def _is_llm_response(result: PolicyResult) -> bool:
    return result.turn_result.route is Route.CHAT or result.turn_result.prompt is not None


def _format_acknowledgement(lesson: Lesson) -> str:
    if lesson.is_name_correction:
        return f"I'll listen out for {lesson.name}."
    phrase = truncate_words(lesson.phrase, max_words=6)
    return f"I've learned what “{phrase}” means." if lesson.meaning else f"I've learned that “{phrase}” is no command."


def _add_reply_text(result: PolicyResult, extra_reply: str) -> PolicyResult:
    """Append `extra_reply` to the reply, or prepend it if the reply ends in a prompt."""
    parts = (result.turn_result.reply, extra_reply)
    reply = " ".join(filter(None, reversed(parts) if result.state.pending_prompt else parts))
    state = replace(result.state, last_reply=reply or result.state.last_reply)
    return replace(result, state=state, turn_result=replace(result.turn_result, reply=reply))
