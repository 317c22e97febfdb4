"""Screen brightness control."""

from typing import Annotated

from pydantic import BaseModel, Field

from assistant.builtin_skills.common.levels import (
    DECREASE_PATTERN,
    EXCESS_PATTERN,
    INABILITY_PATTERN,
    INCREASE_PATTERN,
    resolve_level_delta,
    resolve_target_level,
)
from assistant.language.en.device_cues import OTHER_DEVICE
from assistant.skills.api import Context, Keywords, NotMine, Percent, Plan, Skill
from assistant.skills.examples import load_examples


class Settings(BaseModel):
    step: int = Field(10, ge=1, le=50, title="Step (%)", description="How far “brighter” and “dimmer” go.")
    lowest: int = Field(5, ge=1, le=50, title="Never go below (%)", description="Some screens go black at zero.")


skill = Skill(
    "brightness", Settings, description="Brightens and dims the screen.", examples=load_examples("brightness")
)

Direction = Annotated[
    str,
    Keywords(
        down=rf"{DECREASE_PATTERN}|dimm(er|ing|ed)|darke(r|n)|blinding|glaring|{EXCESS_PATTERN} (bright|high)"
        r"|dim (the|my|it|screen|display)|(screen|display|it) (dim|dark)|^dim",
        up=rf"{INCREASE_PATTERN}|bright(er|en|ening)|lighte(r|n)|{EXCESS_PATTERN} "
        rf"(dark|dim|low)|{INABILITY_PATTERN} (see|read)|not bright enough"
        r"|(screen|display|it) bright",
    ),
]
_SCREEN_PATTERN = r"bright|screen|display|monitor|backlight|dim|dark"


@skill.command("set", requires=_SCREEN_PATTERN)
def set_brightness(ctx: Context[Settings], level: Percent | None = None) -> Plan:
    """Set the screen's brightness."""
    level = resolve_target_level(
        level, ctx.heard, "How bright, in percent?", ctx.settings.lowest, ctx.desktop.brightness()
    )
    return _plan_level_change(ctx, max(level, ctx.settings.lowest), {"level": level})


@skill.command("change", repeatable=True, requires=_SCREEN_PATTERN)
def change_brightness(ctx: Context[Settings], by: Percent | None = None, direction: Direction | None = None) -> Plan:
    """Make the screen brighter or dimmer."""
    previous_level = ctx.desktop.brightness()
    delta = resolve_level_delta(by, direction, ctx.heard, ctx.settings.step, previous_level)
    return _plan_level_change(
        ctx, min(100, max(min(previous_level, ctx.settings.lowest), previous_level + delta)), {"by": delta}
    )


@skill.command("get", read_only=True, requires=_SCREEN_PATTERN)
def get_brightness(ctx: Context[Settings]) -> str:
    """Hear how bright the screen is."""
    _reject_other_devices(ctx)
    return f"The brightness is {ctx.desktop.brightness()} percent."


def _reject_other_devices(ctx: Context[Settings]) -> None:
    if OTHER_DEVICE.search(ctx.heard):
        raise NotMine("I only control the brightness of the computer's main screen.")


def _plan_level_change(ctx: Context[Settings], level: int, slots: dict[str, int]) -> Plan:
    _reject_other_devices(ctx)
    previous_level = ctx.desktop.brightness()
    return Plan(
        f"Brightness {level} percent.",
        do=lambda: ctx.desktop.set_brightness(level),
        undo=lambda: ctx.desktop.set_brightness(previous_level),
        slots=slots,
    )
