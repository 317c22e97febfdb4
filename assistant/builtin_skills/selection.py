"""Read, discuss or rewrite the text that is selected in another application."""

from functools import partial

from assistant.builtin_skills.common.external_text import (
    DESKTOP_TIMEOUT_SECONDS,
    ReadAloudSettings,
    build_prompt,
    build_rewrite_prompt,
    format_excerpt,
    get_request,
)
from assistant.builtin_skills.common.last_answer import follows_other_answer
from assistant.builtin_skills.common.reversal import Reversal
from assistant.desktop.selection import Selection
from assistant.errors import NotFoundError
from assistant.language.en import selection_cues as cues
from assistant.skills.api import Context, NotMine, Plan, Prompt, Skill, Text
from assistant.skills.examples import load_examples

skill = Skill(
    "selection",
    ReadAloudSettings,
    description="Reads, explains and rewrites the text that you have selected in any app.",
    examples=load_examples("selection"),
)

_NO_SELECTION_MESSAGE = "No text is selected."


@skill.command("read", read_only=True, sensitive=True, requires=rf"(?:{cues.READ_VERB}).*(?:{cues.SELECTION})")
def read_selection(ctx: Context[ReadAloudSettings]) -> Plan:
    """Read the selection aloud."""
    return Plan(
        do=lambda: format_excerpt(_read_selection_or_window(ctx), ctx.settings.longest),
        timeout_seconds=DESKTOP_TIMEOUT_SECONDS,
    )


@skill.command("ask", read_only=True, sensitive=True, requires=cues.SELECTION_QUESTION)
def ask_about_selection(ctx: Context[ReadAloudSettings], question: Text | None = None) -> Plan:
    """Ask about the selection."""
    if follows_other_answer(ctx) and not _names_selection(ctx):  # "What does this mean?"
        raise NotMine
    return _plan_commentary(ctx, "question", get_request(ctx, question))


@skill.command("transform", sensitive=True, requires=cues.EDIT_REQUEST)
def transform_selection(ctx: Context[ReadAloudSettings], instruction: Text | None = None) -> Plan:
    """Rewrite or summarise the selection."""
    is_anaphoric = not (_names_selection(ctx) or cues.DEMONSTRATIVE_REFERENCE.search(ctx.heard))
    # "Make it shorter" asks chat to revise its answer. As the first turn, it has no antecedent at all.
    if is_anaphoric and (follows_other_answer(ctx) or ctx.is_first_turn):
        raise NotMine
    request, reversal = get_request(ctx, instruction), Reversal()
    if not cues.is_rewrite_request(request):
        return _plan_commentary(ctx, "instruction", request)

    def replace_selection(selection: Selection, text: str) -> str:
        reversal.function = ctx.desktop.selection.replace_selection(selection, text)
        return "I've replaced the text."

    def start_rewrite() -> Prompt:
        selection = ctx.desktop.selection.read_selection(allow_insertion=not _names_selection(ctx))
        if not (selection and selection.text.strip()):
            raise NotFoundError(_NO_SELECTION_MESSAGE)
        return build_rewrite_prompt(ctx, request, selection.text, partial(replace_selection, selection))

    return Plan(
        do=start_rewrite, undo=reversal, slots={"instruction": request}, timeout_seconds=DESKTOP_TIMEOUT_SECONDS
    )


def _plan_commentary(ctx: Context[ReadAloudSettings], slot: str, request: str) -> Plan:
    return Plan(
        do=lambda: build_prompt(request, _read_selection_or_window(ctx)),
        harmless=True,
        slots={slot: request},
        timeout_seconds=DESKTOP_TIMEOUT_SECONDS,
    )


def _names_selection(ctx: Context[ReadAloudSettings]) -> bool:
    return cues.SELECTION_REFERENCE.search(ctx.heard.replace("’", "'")) is not None


def _read_selection_or_window(ctx: Context[ReadAloudSettings]) -> str:
    """Return the selected text. With none, "this" means the window's text."""
    if (selection := ctx.desktop.selection.read_selection()) and selection.text.strip():
        return selection.text
    if _names_selection(ctx):
        raise NotFoundError(_NO_SELECTION_MESSAGE)
    return ctx.desktop.read_window_text()
