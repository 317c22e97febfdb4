"""Contain the exceptions that skill code raises."""

from collections.abc import Callable

from assistant.dialogue.plan import COMMAND_ERRORS
from assistant.errors import HarkenError, log_failure
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import ReportSkillCrash


def call_skill_code[T](name: str, function: Callable[[], T]) -> T:
    """Call `function` for the skill or command `name`. An unexpected exception is logged and raised as HarkenError."""
    try:
        return function()
    except COMMAND_ERRORS:
        raise
    except (Exception, SystemExit) as error:
        log_failure(name, error)
        raise HarkenError(render_act(ReportSkillCrash(name.partition(".")[0], type(error).__name__))) from error
