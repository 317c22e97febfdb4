"""Guard a plan that changes existing records, as `plan_deletion` guards one that deletes them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from assistant.dialogue.deletion import select_targets
from assistant.dialogue.plan import Choice, Deletion, Plan, Targets
from assistant.language.en.reply_formatting import listing

if TYPE_CHECKING:
    from assistant.skills.api import Context


def guard_change(ctx: Context[Any], plan: Plan, choices: Sequence[Choice[Any]], name: str | None) -> Plan:
    """Return `plan`, which changes `choices`, with a confirmation if the user's `name` is only a near match.

    The caller must have removed any excepted choice with `Context.targets`.
    """
    question = f"Did you mean {listing([choice.name for choice in choices], most=3)}?"
    if ctx.referents.exception:  # The policy runs a command with an exception only if its plan lists the targets.
        plan = replace(plan, deletion=Deletion(Targets(choices, is_exact=True), question))
    referents = replace(ctx.referents, exception="")
    is_exact = all(select_targets(referents, [choice], [name], by_topic=True).is_exact for choice in choices)
    return plan if is_exact else replace(plan, confirm=question)
