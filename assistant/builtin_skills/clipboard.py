"""Read, discuss or rewrite the clipboard's text, and copy Harken's last answer."""

from assistant.builtin_skills.calls import create_type_call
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
from assistant.errors import NotFoundError
from assistant.language.en import selection_cues as cues
from assistant.skills.api import Call, Context, HarkenError, Plan, Skill, Text
from assistant.skills.examples import load_examples

skill = Skill(
    "clipboard",
    ReadAloudSettings,
    description="Reads, summarises and rewrites the text that you have copied, and copies my answers.",
    examples=load_examples("clipboard"),
)

_CLIPBOARD_PATTERN = r"clip ?board|copied|i (?:just |last )?copy"


@skill.command("read", read_only=True, sensitive=True, requires=_CLIPBOARD_PATTERN)
def read_clipboard(ctx: Context[ReadAloudSettings]) -> str:
    """Read the clipboard aloud."""
    return format_excerpt(_get_clipboard_text(ctx), ctx.settings.longest)


@skill.command("ask", read_only=True, sensitive=True, requires=rf"{cues.QUESTION}.*(?:{cues.CLIPBOARD})")
def ask_about_clipboard(ctx: Context[ReadAloudSettings], question: Text | None = None) -> Plan:
    """Ask about the clipboard."""
    request = get_request(ctx, question)
    return Plan(prompt=build_prompt(request, _get_clipboard_text(ctx)), slots={"question": request})


@skill.command("transform", sensitive=True, requires=_CLIPBOARD_PATTERN)
def transform_clipboard(ctx: Context[ReadAloudSettings], instruction: Text | None = None) -> Plan:
    """Summarise or rewrite the clipboard."""
    request, original, reversal = get_request(ctx, instruction), _get_clipboard_text(ctx), Reversal()
    if not cues.is_rewrite_request(request):
        return Plan(prompt=build_prompt(request, original), slots={"instruction": request})

    def replace_clipboard_text(text: str) -> str:
        if ctx.desktop.clipboard() != original:
            raise HarkenError("You've copied something else since, so I left the clipboard as it is.")
        reversal.function = ctx.desktop.selection.copy_text(text)
        return f"The clipboard now says: {text.strip()}"

    prompt = build_rewrite_prompt(ctx, request, original, replace_clipboard_text)
    return Plan(do=lambda: prompt, undo=reversal, slots={"instruction": request})


@skill.command("copy", sensitive=True, requires=cues.COPY_ANSWER_REQUEST)
def copy_answer(ctx: Context[ReadAloudSettings]) -> Plan:
    """Copy my last answer."""
    answer_text, reversal = ctx.last_answer.text if ctx.last_answer else "", Reversal()
    means_answer = cues.ANSWER_REFERENCE.search(ctx.heard) or (answer_text and follows_other_answer(ctx))

    def copy_text() -> str:
        reversal.function = None if means_answer else ctx.desktop.selection.copy_selection()
        if reversal.function:
            return "Copied the selection."
        if not answer_text:
            raise NotFoundError("I haven't given an answer to copy." if means_answer else "No text is selected.")
        reversal.function = ctx.desktop.selection.copy_text(answer_text)
        return "Copied my answer."

    return Plan(do=copy_text, undo=reversal, timeout_seconds=DESKTOP_TIMEOUT_SECONDS)


@skill.phrases
def list_answer_phrases(ctx: Context[ReadAloudSettings]) -> dict[str, Call]:
    """Without an answer, "copy that" is the keyboard shortcut."""
    has_answer = ctx.last_answer and ctx.last_answer.text
    copy_call = Call("clipboard.copy") if has_answer else Call("keyboard.press", {"keys": "copy"})
    return dict.fromkeys(cues.COPY_ANSWER_PHRASES, copy_call) | dict.fromkeys(
        cues.INSERT_ANSWER_PHRASES, create_type_call("that")
    )


def _get_clipboard_text(ctx: Context[ReadAloudSettings]) -> str:
    if (text := ctx.desktop.clipboard()).strip():
        return text
    raise HarkenError("There's no text on the clipboard that I can read.")
