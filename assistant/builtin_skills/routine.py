"""User-defined trigger phrases that run a sequence of commands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from assistant.builtin_skills import schedule
from assistant.skills.api import (
    Ask,
    Call,
    Choice,
    Context,
    Deletion,
    HarkenError,
    Missing,
    Name,
    NotMine,
    Plan,
    Skill,
    Trashed,
    Verbatim,
    When,
    listing,
    plan_deletion,
)
from assistant.skills.examples import load_examples
from assistant.storage.collections import Collection, Edit
from assistant.storage.lessons import get_lesson_collection as lessons
from assistant.text.names import tokenize_name


class Settings(BaseModel):
    routines: dict[str, str] = Field(
        default_factory=dict,
        title="Routines",
        description="A phrase, and what it does: “pause the music and set a timer for 25 minutes”.",
    )


@dataclass(frozen=True)
class Routine:
    name: str
    steps: str


skill = Skill(
    "routine",
    Settings,
    title="Routines",
    description="Runs several commands at one phrase of your own.",
    examples=load_examples("routine"),
)

_RESERVED_PHRASES = ("yes", "no", "okay", "ok", "stop", "cancel", "undo", "undo that", "never mind", "snooze")


@skill.command("run", requires="routine")
def run_routine(ctx: Context[Settings], name: Name | None = None) -> Plan:
    """Run a routine."""
    routine = _select_routine(ctx, name)
    _validate_steps(ctx, routine.steps)
    return Plan(then=[routine.steps], slots={"name": routine.name})


@skill.command("schedule", requires=r"(?:schedul|set\b).*routine|routine.*schedul")
def schedule_routine(ctx: Context[Settings], time: Annotated[When, Ask("When?")], name: Name | None = None) -> Plan:
    """Run a routine on a schedule."""
    routine = _select_routine(ctx, name)
    if not (schedule_context := ctx.get_skill_context(schedule.skill.name)):
        raise HarkenError("Scheduled commands is switched off. You can switch it on in Settings, under Skills.")
    return schedule.schedule_command(schedule_context, f"run the {routine.name} routine", time)


@skill.command("add", requires=r"routine|(when(ever)?|if|time) i say")
def add_routine(
    ctx: Context[Settings],
    name: Annotated[Name, Ask("What phrase should start it?")],
    steps: Annotated[Verbatim, Ask("What should it do?")],
) -> Plan:
    """Make a routine."""
    if _normalize_name(name) in _RESERVED_PHRASES:
        raise Missing("name", f"I need “{name}” for myself. What other phrase should start it?")
    if _normalize_name(name) in map(_normalize_name, ctx.settings.routines):
        raise HarkenError(f"“{name}” is defined in the Routines skill's settings. Change it there.")
    if ctx.heard.lower().startswith("if") and not ctx.understands(steps):
        raise NotMine  # For example, "if I say sorry, will it help?"
    steps = steps.rstrip(".?!")
    _validate_steps(ctx, steps)
    key = _find_stored_key(ctx, name)
    lesson_ids = [
        lesson.id
        for lesson in lessons(ctx.store).all().values()
        if _normalize_name(lesson.phrase) == _normalize_name(name)
    ]
    edits = (
        _get_routine_collection(ctx).edit({key or ctx.store.new_key(): Routine(name, steps)}),
        lessons(ctx.store).edit(dict.fromkeys(lesson_ids)),  # A lesson would shadow the routine.
    )

    def run_edits(operation: Callable[[Edit[Any]], None]) -> None:
        with ctx.store.transaction():
            for edit in edits:
                operation(edit)

    existing_type = "routine called" if key else "lesson for"
    return Plan(
        f"Okay. When you say “{name}”, I'll do this: {steps}.",
        do=lambda: run_edits(Edit.apply),
        undo=lambda: run_edits(Edit.revert),
        confirm=f"You already have a {existing_type} “{name}”. Replace it?" if key or lesson_ids else None,
    )


@skill.command("list", read_only=True, requires="routine")
def list_routines(ctx: Context[Settings], name: Name | None = None) -> str:
    """Hear your routines."""
    routines = [_select_routine(ctx, name)] if name else _get_all_routines(ctx)
    if not routines:
        return "You have no routines. To make one, say: when I say focus time, pause the music."
    if len(routines) == 1:
        return f"“{routines[0].name}” does this: {routines[0].steps}."
    return f"Your routines are {listing([routine.name for routine in routines])}."


@skill.command("remove", destructive=True, requires="routine")
def remove_routine(ctx: Context[Settings], name: Name | None = None) -> Plan:
    """Delete a routine."""
    routine = _select_routine(ctx, name)
    if (key := _find_stored_key(ctx, routine.name)) is None:
        raise HarkenError(f"“{routine.name}” is defined in the Routines skill's settings. Remove it there.")
    label = f"“{routine.name}”"
    deletion = Deletion(ctx.targets([Choice(key, routine.name)], name), f"Delete the routine {label}?")
    trashed = {key: Trashed("routine", label, f"{routine.name} {routine.steps}")}
    edit = _get_routine_collection(ctx).edit({key: None})
    return plan_deletion(ctx, edit, f"I've deleted {label}.", deletion, trashed, slots={"name": routine.name})


@skill.phrases
def get_trigger_phrases(ctx: Context[Settings]) -> dict[str, Call]:
    names = (
        routine.name for routine in _get_all_routines(ctx) if _normalize_name(routine.name) not in _RESERVED_PHRASES
    )
    return {name: Call("routine.run", {"name": name}) for name in names}


@skill.names
def list_routine_names(ctx: Context[Settings]) -> list[str]:
    return [routine.name for routine in _get_all_routines(ctx)]


def _validate_steps(ctx: Context[Settings], steps: str) -> None:
    commands = ctx.understands(steps)
    if not commands:
        raise HarkenError(f"I don't know how to do this: {steps}.")
    if any(command.startswith("routine.") for command in commands):
        raise HarkenError("A routine can't use another routine.")


def _select_routine(ctx: Context[Settings], name: str | None) -> Routine:
    if routine := ctx.pick(
        [Choice(routine, routine.name) for routine in _get_all_routines(ctx)], name, ask="Which routine?"
    ):
        return routine
    raise NotMine(f"You have no routine called {name}." if name else "You have no routines.")


def _get_all_routines(ctx: Context[Settings]) -> list[Routine]:
    configured_routines = [Routine(name, steps) for name, steps in ctx.settings.routines.items()]
    return list(
        {
            _normalize_name(routine.name): routine
            for routine in (*_get_routine_collection(ctx).all().values(), *configured_routines)
        }.values()
    )


def _get_routine_collection(ctx: Context[Settings]) -> Collection[Routine]:
    return ctx.store.collection("routines", Routine)


def _find_stored_key(ctx: Context[Settings], name: str) -> int | None:
    return next(
        (
            key
            for key, routine in _get_routine_collection(ctx).all().items()
            if _normalize_name(routine.name) == _normalize_name(name)
        ),
        None,
    )


def _normalize_name(name: str) -> str:
    return " ".join(tokenize_name(name))
