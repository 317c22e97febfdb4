"""Read the focused window's text aloud, or pass it to the language model."""

from assistant.builtin_skills.common.external_text import (
    DESKTOP_TIMEOUT_SECONDS,
    ReadAloudSettings,
    format_excerpt,
    get_request,
)
from assistant.builtin_skills.common.last_answer import follows_other_answer
from assistant.language.en import selection_cues as cues
from assistant.skills.api import Context, NotMine, Plan, Prompt, Skill, Text
from assistant.skills.examples import load_examples

_MAX_QUOTE_CHARS = 400  # "What does this say?" quotes a text up to this length, and has a longer one summarised.

skill = Skill(
    "screen",
    ReadAloudSettings,
    description="Reads the window in front of you, and answers questions about it.",
    examples=load_examples("screen"),
)


@skill.command("read", read_only=True, sensitive=True, requires=cues.WINDOW_CONTENT)
def read_window(ctx: Context[ReadAloudSettings], question: Text | None = None) -> Plan:
    """Read what is on the screen."""
    if follows_other_answer(ctx) and cues.ANAPHORIC_QUESTION.search(ctx.heard):
        raise NotMine
    request = get_request(ctx, question)

    def build_reply() -> str | Prompt:
        text = ctx.desktop.read_window_text()
        is_quotable = cues.CONTENT_QUESTION.search(request) and len(text) <= _MAX_QUOTE_CHARS
        if is_quotable or cues.READ_REQUEST.search(request):
            return format_excerpt(text, ctx.settings.longest)
        return Prompt(request, text)

    return Plan(do=build_reply, slots={"question": request}, timeout_seconds=DESKTOP_TIMEOUT_SECONDS)
