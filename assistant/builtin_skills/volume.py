"""System volume and mute control."""

from typing import Annotated

from pydantic import BaseModel, Field

from assistant.builtin_skills.common.apps import find_mentioned_app
from assistant.builtin_skills.common.levels import (
    DECREASE_PATTERN,
    EXCESS_PATTERN,
    INABILITY_PATTERN,
    INCREASE_PATTERN,
    resolve_level_delta,
    resolve_target_level,
)
from assistant.language.en.device_cues import OTHER_AUDIO_CHANNEL, OTHER_DEVICE
from assistant.skills.api import Context, Keywords, NotMine, Percent, Plan, Skill
from assistant.skills.examples import load_examples


class Settings(BaseModel):
    step: int = Field(10, ge=1, le=50, title="Step (%)", description="How far “louder” and “quieter” go.")
    big_jump: int = Field(60, ge=1, le=100, title="Ask before raising by more than (%)")


skill = Skill("volume", Settings, description="Turns the sound up, down and off.", examples=load_examples("volume"))

Direction = Annotated[
    str,
    Keywords(
        down=rf"{DECREASE_PATTERN}|quiet(er|en|ly)|soft(er|en|ly)|"
        rf"deafening|blaring|{EXCESS_PATTERN} (loud|noisy|high|much)"
        r"|(volume|sound|it) (low|quiet)",
        up=rf"{INCREASE_PATTERN}|louder|amplify|{EXCESS_PATTERN} (quiet|"
        rf"low|soft|faint)|{INABILITY_PATTERN} hear|not loud enough"
        r"|(volume|sound|it) (high|loud)",
    ),
]
_AUDIO_PATTERN = r"volume|sound|audio|speaker|loud|quiet|soft|nois|hear|deafen|blar|music|turn|crank|level|down|up\b"


@skill.command("set", requires=_AUDIO_PATTERN)
def set_volume(ctx: Context[Settings], level: Percent | None = None) -> Plan:
    """Set the volume."""
    level = resolve_target_level(
        level, ctx.heard, "How loud, in percent?", min_level=5, current_level=ctx.desktop.volume()
    )
    return _plan_level_change(ctx, level, {"level": level})


@skill.command("change", repeatable=True, requires=_AUDIO_PATTERN)
def change_volume(ctx: Context[Settings], by: Percent | None = None, direction: Direction | None = None) -> Plan | str:
    """Turn the volume up or down."""
    delta = resolve_level_delta(by, direction, ctx.heard, ctx.settings.step, ctx.desktop.volume())
    return _plan_level_change(ctx, min(100, max(0, ctx.desktop.volume() + delta)), {"by": delta}, is_decrease=delta < 0)


@skill.command("get", read_only=True, requires=rf"{_AUDIO_PATTERN}|mute")
def get_volume(ctx: Context[Settings]) -> str:
    """Hear what the volume is."""
    _reject_other_audio_targets(ctx)
    level = ctx.desktop.volume()
    if ctx.desktop.muted():
        return f"The sound is muted, at {level} percent."
    return f"The sound is on, at {level} percent."


@skill.command("mute", requires=r"mut|silen|sound|audio|speaker|volume|noise")
def mute_audio(ctx: Context[Settings]) -> Plan:
    """Mute the sound."""
    return _plan_mute_change(ctx, muted=True, reply="Muted.")


@skill.command("unmute", requires=r"(un)?mut|silen|sound|audio|speaker|volume")
def unmute_audio(ctx: Context[Settings]) -> Plan:
    """Turn the sound back on."""
    return _plan_mute_change(ctx, muted=False, reply="Sound on.")


def _reject_other_audio_targets(ctx: Context[Settings]) -> None:
    """Raise NotMine for targets other than the speakers: "mute my microphone" must never get the reply "Muted"."""
    if OTHER_AUDIO_CHANNEL.search(ctx.heard) or OTHER_DEVICE.search(ctx.heard):
        raise NotMine("I only control the computer's speakers.")


def _get_scope_question(ctx: Context[Settings]) -> str | None:
    """Return a confirmation prompt if the command names an app, because the change affects every app."""
    app_name = find_mentioned_app(ctx)
    return app_name and f"That would change the sound of the whole computer, not just {app_name}. Go ahead?"


def _plan_mute_change(ctx: Context[Settings], muted: bool, reply: str) -> Plan:
    _reject_other_audio_targets(ctx)
    was_muted = ctx.desktop.muted()
    return Plan(
        reply,
        do=lambda: ctx.desktop.set_muted(muted),
        undo=lambda: ctx.desktop.set_muted(was_muted),
        confirm=_get_scope_question(ctx),
    )


def _plan_level_change(ctx: Context[Settings], level: int, slots: dict[str, int], is_decrease: bool = False) -> Plan:
    """Plan setting the volume to `level`. This also unmutes, unless `is_decrease` is True or `level` is 0."""
    _reject_other_audio_targets(ctx)
    previous_level, was_muted = ctx.desktop.volume(), ctx.desktop.muted()
    stays_muted = was_muted and (is_decrease or level == 0)

    def apply_audio_state(percent: int, muted: bool) -> None:
        ctx.desktop.set_volume(percent)
        if was_muted:
            ctx.desktop.set_muted(muted)

    return Plan(
        f"Volume {level} percent{', still muted' if stays_muted else ''}.",
        do=lambda: apply_audio_state(level, stays_muted),
        undo=lambda: apply_audio_state(previous_level, was_muted),
        confirm=f"{level} percent is much louder than now. Go ahead?"
        if level - previous_level > ctx.settings.big_jump
        else _get_scope_question(ctx),
        slots=slots,
    )
