"""Screen lock, power actions, screenshots, and battery, disk and memory status."""

from typing import Annotated

from assistant.builtin_skills.common.apps import find_mentioned_app
from assistant.desktop import Battery, PowerAction, Space
from assistant.language.en.device_cues import HEADSET, OTHER_DEVICE
from assistant.skills.api import Context, Keywords, NoSettings, NotMine, Plan, Skill, count
from assistant.skills.examples import load_examples

skill = Skill(
    "system",
    NoSettings,
    description="Locks, suspends and shuts down; takes screenshots; checks the battery.",
    examples=load_examples("system"),
)

Topic = Annotated[
    str,
    Keywords(
        battery=r"battery|charg\w+|plugged|power|juice", memory=r"memory|ram", disk=r"dis[kc]|drive|storage|space|ssd"
    ),
]
# Power commands require one of these words: misclassifying "shut down Spotify" could lose unsaved work.
_COMPUTER_PATTERN = r"computer|pc\b|laptop|machine|system|mac(book)?\b|desktop|workstation|everything|this thing"


@skill.command(
    "lock",
    requires=rf"(lock|secure).*\b({_COMPUTER_PATTERN}|screen|display|session|it\b|things|up\b)|(screen|{_COMPUTER_PATTERN}).*\block",
)
def lock_screen(ctx: Context[NoSettings]) -> Plan:
    """Lock the screen."""
    _reject_other_devices(ctx)
    return Plan("Locking the screen.", do=lambda: ctx.desktop.power("lock"), harmless=True)


@skill.command("suspend", requires=rf"{_COMPUTER_PATTERN}|suspend|standby|sleep mode|hibernate")
def suspend_system(ctx: Context[NoSettings]) -> Plan:
    """Put the computer to sleep."""
    return _plan_power_action(ctx, "suspend", "Put the computer to sleep?", "Going to sleep.")


@skill.command("shutdown", requires=_COMPUTER_PATTERN)
def shut_down_system(ctx: Context[NoSettings]) -> Plan:
    """Shut down the computer."""
    return _plan_power_action(ctx, "shutdown", "Shut down the computer? Unsaved work may be lost.", "Shutting down.")


@skill.command("restart", requires=rf"{_COMPUTER_PATTERN}|reboot")
def restart_system(ctx: Context[NoSettings]) -> Plan:
    """Restart the computer."""
    return _plan_power_action(ctx, "restart", "Restart the computer? Unsaved work may be lost.", "Restarting.")


@skill.command("screenshot", repeatable=True, requires=r"screen|snapshot|desktop|display|monitor")
def take_screenshot(ctx: Context[NoSettings]) -> Plan:
    """Take a screenshot."""
    _reject_other_devices(ctx)
    return Plan(do=lambda: f"Screenshot saved in {ctx.desktop.screenshot().parent.name}.", harmless=True)


@skill.command(
    "status",
    read_only=True,
    requires=rf"{_COMPUTER_PATTERN}|battery|charg|plugged|power|juice|memory|ram\b|dis[kc]|drive|storage|space|ssd",
)
def get_system_status(ctx: Context[NoSettings], topic: Topic | None = None) -> str:
    """Check the battery, disk and memory."""
    _reject_other_devices(ctx)
    if find_mentioned_app(ctx):
        raise NotMine("I only have figures for the whole computer.")
    battery = ctx.desktop.battery()
    reports = {
        "battery": _describe_battery(battery),
        "disk": f"The disk has {_format_space(ctx.desktop.disk())}.",
        "memory": f"Memory has {_format_space(ctx.desktop.memory())}.",
    }
    return reports[topic] if topic else " ".join(list(reports.values())[0 if battery else 1 :])


def _reject_other_devices(ctx: Context[NoSettings]) -> None:
    if OTHER_DEVICE.search(ctx.heard) or HEADSET.search(ctx.heard):
        raise NotMine("I can only do that for this computer.")


def _plan_power_action(ctx: Context[NoSettings], action: PowerAction, confirmation_prompt: str, reply: str) -> Plan:
    _reject_other_devices(ctx)
    return Plan(reply, do=lambda: ctx.desktop.power(action), confirm=confirmation_prompt)


def _describe_battery(battery: Battery | None) -> str:
    if battery is None:
        return "This computer has no battery."
    level_text = f"The battery is at {battery.percent} percent"
    if battery.plugged_in:
        return f"{level_text}, and plugged in."
    if battery.seconds_left is None:
        return f"{level_text}."
    minutes = battery.seconds_left // 60
    remaining_time = count(minutes, "minute") if minutes < 90 else count(round(minutes / 60), "hour")
    return f"{level_text}, with about {remaining_time} left."


def _format_space(space: Space) -> str:
    free_gb = space.free / 1e9
    return f"{round(free_gb, 1 if free_gb < 10 else 0):g} gigabytes free, of {space.total / 1e9:.0f}"
