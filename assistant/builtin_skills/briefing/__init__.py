"""The daily briefing: events, reminders, due tasks, unread mail and the weather, from the skills that are on."""

from typing import Annotated

from assistant.builtin_skills.briefing.speech import format_briefing
from assistant.builtin_skills.briefing.summary import build_day_summary
from assistant.entities.dates import UnclearTimeError
from assistant.entities.datetimes import Moment
from assistant.language.en.datetimes import MOMENT
from assistant.skills.api import Context, Missing, NoSettings, NotMine, Parsed, Plan, Skill
from assistant.skills.examples import load_examples

skill = Skill(
    "briefing",
    NoSettings,
    description="Sums up your day from the calendar, reminders, lists, mail and weather, whichever are on.",
    examples=load_examples("briefing"),
)

SERVER_TIMEOUT_SECONDS = 1.0  # Below the executor's timeout, so that a dead server never defers the reply.
_BRIEFING_PATTERN = (
    r"brief|catch me up|fill me in|up to speed|(?:my|the) (?:day|morning)\b|run ?down|daily"
    r"|(?:today|tomorrow|\w+day)\b.*\b(?:look|shap|in store)"
)


def parse_day(text: str) -> Moment | None:
    """Parse one day. A clock time or a recurrence is rejected, because it says when to give the briefing."""
    moment = MOMENT.parse(text)
    is_day = moment and moment.day and not (moment.clock or moment.repeat or moment.limits)
    return moment if is_day and "week" not in text.lower() and "month" not in text.lower() else None


@skill.command("get", read_only=True, schedulable=True, requires=_BRIEFING_PATTERN)
def get_briefing(
    ctx: Context[NoSettings], day: Annotated[Moment, Parsed(parse_day, "a day, such as: tomorrow")] | None = None
) -> Plan:
    """Hear how your day looks."""
    try:
        date = day.date(ctx.now) if day else ctx.now.date()
    except UnclearTimeError as error:
        raise Missing("day", str(error)) from error
    if date < ctx.now.date():
        raise NotMine("I can only brief you on today and the days ahead.")

    def build_briefing() -> str:
        return format_briefing(build_day_summary(ctx.get_skill_context, date, ctx.now, SERVER_TIMEOUT_SECONDS), ctx.now)

    slots = {"day": date.isoformat()}
    weather = ctx.get_skill_context("weather")
    if not (weather or ctx.get_skill_context("mail")):  # With no server to ask, the reply can be synthesized early.
        return Plan(build_briefing(), slots=slots)
    online = weather.settings.forecast_server if weather and not ctx.dry_run else ""
    return Plan(do=build_briefing, harmless=True, slots=slots, online=online)
