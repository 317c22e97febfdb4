"""Standing preferences: the user's name, the clock format, and instructions for the language model."""

from typing import Annotated

from assistant.chat.guardrails.input_filter import RequestType, classify_request
from assistant.dialogue.preferences import (
    MAX_INSTRUCTION_CHARS,
    MAX_INSTRUCTIONS,
    MAX_NAME_CHARS,
    Preferences,
    edit_preferences,
    load_preferences,
)
from assistant.errors import HarkenError
from assistant.language.en import preference_cues as cues
from assistant.language.en.reply_formatting import format_sentence
from assistant.skills.api import Ask, Context, Keywords, NoSettings, NotMine, Plan, Skill, Text, Verbatim, storing
from assistant.skills.examples import load_examples

skill = Skill(
    "preference",
    NoSettings,
    description="Keeps what to call you, your clock format, and how you like answers.",
    examples=load_examples("preference"),
)


@skill.command("name", requires=r"call me|address me|refer to me|be called|i go by")
def set_name(ctx: Context[NoSettings], name: Annotated[Text, Ask("What should I call you?")]) -> Plan:
    """Choose what I call you."""
    if len(name) > MAX_NAME_CHARS or not cues.is_plausible_name(name):
        raise NotMine
    name = name.title() if name.islower() else name
    return _plan_update(ctx, f"Okay, I'll call you {name}.", name=name)


@skill.command("clock", requires=cues.CLOCK_FORMAT)
def set_clock_format(
    ctx: Context[NoSettings],
    hours: Annotated[
        str, Keywords(twenty_four=cues.TWENTY_FOUR_HOUR, twelve=cues.TWELVE_HOUR), Ask("12-hour or 24-hour time?")
    ],
) -> Plan:
    """Choose 12-hour or 24-hour time."""
    clock_format = "24-hour" if (hours == "twenty_four") != bool(cues.REJECTION.search(ctx.heard)) else "12-hour"
    return _plan_update(ctx, f"Okay, I'll use {clock_format} time.", clock_format=clock_format)


@skill.command("add", requires=cues.STANDING)
def add_instruction(ctx: Context[NoSettings], text: Verbatim) -> Plan:
    """Give a standing instruction on how to answer."""
    if not cues.REPLY_STYLE.search(text) or classify_request(ctx.encoder, text).type is RequestType.ACTION:
        raise NotMine
    if len(instruction := format_sentence(ctx.heard.strip())) > MAX_INSTRUCTION_CHARS:
        raise NotMine
    instructions = tuple(dict.fromkeys([*load_preferences(ctx.store).instructions, instruction]))
    if len(instructions) > MAX_INSTRUCTIONS:
        raise HarkenError(f"I can keep {MAX_INSTRUCTIONS} standing instructions. Remove one in my settings first.")
    return _plan_update(ctx, "Okay, I'll keep to that in conversation.", instructions=instructions)


@skill.command("get", read_only=True, requires=r"my name|call me")
def get_name(ctx: Context[NoSettings]) -> str:
    """Hear what I call you."""
    if not (name := load_preferences(ctx.store).name):
        raise NotMine  # A memory or the conversation may hold the name.
    return f"You asked me to call you {name}."


@skill.command("list", read_only=True, requires=r"preferences|standing instructions")
def list_preferences(ctx: Context[NoSettings]) -> str:
    """Hear your preferences."""
    preferences = load_preferences(ctx.store)
    sentences = [f"I call you {preferences.name}."] if preferences.name else []
    sentences.append(f"I use {preferences.clock_format} time.")
    return " ".join([*sentences, *(f'You said: "{instruction}"' for instruction in preferences.instructions)])


@skill.command("reset", requires=r"preferences|standing instructions")
def reset_preferences(ctx: Context[NoSettings]) -> Plan:
    """Reset your preferences."""
    edit = edit_preferences(ctx.store, Preferences())
    return storing(edit, "Your preferences are reset.", confirm="Reset all your preferences?")


@skill.command("unname", requires=r"(stop|don't|do not) (calling|using|use|call) (me|my name)")
def clear_name(ctx: Context[NoSettings], name: Text | None = None) -> Plan:
    """Stop using your name."""
    current_name = load_preferences(ctx.store).name
    if not current_name or (name or "that").casefold() not in ("that", current_name.casefold()):
        raise NotMine
    return _plan_update(ctx, f"Okay, I won't call you {current_name}.", name="")


def _plan_update(ctx: Context[NoSettings], reply: str, **changes: object) -> Plan:
    return storing(edit_preferences(ctx.store, load_preferences(ctx.store).model_copy(update=changes)), reply)
