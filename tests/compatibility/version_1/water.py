from typing import Annotated

from pydantic import BaseModel, Field

from assistant.skills.api import Ask, Context, Number, Plan, Skill, storing


class Settings(BaseModel):
    goal: int = Field(8, ge=1, title="Glasses a day")


skill = Skill("water", Settings, description="Counts the water you drink.")
EXAMPLES = [
    "{log|record|add} [two](glasses) {glass|glasses|cups} of water",
    "I {drank|had|just finished} [3](glasses) {glass|glasses} of water",
    "{log|track|record} {my|some} water",
]


@skill.command("log", examples=EXAMPLES, requires="water")
def log(ctx: Context[Settings], glasses: Annotated[Number, Ask("How many glasses?")]) -> Plan:
    """Log some water."""
    days, today = ctx.store.collection("water", float), ctx.now.toordinal()
    total = (days.get(today) or 0) + glasses
    return storing(days.edit({today: total}), f"Logged. That's {total:g} of {ctx.settings.goal} today.")
