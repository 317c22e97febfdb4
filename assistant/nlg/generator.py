"""Render system acts as text, from the language's templates."""

import tomllib
from collections.abc import Mapping
from functools import cache

from assistant.language.en.reply_formatting import listing
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.nlg.system_acts import DescribeCapabilities, FixedAct, RequestChoice, SystemAct
from assistant.text.sentences import capitalize_first

_MAX_LISTED_CHOICES = 5
_FREQUENT_ACTS = (
    FixedAct.ACKNOWLEDGE,
    FixedAct.ACKNOWLEDGE_REFUSAL,
    FixedAct.UNDONE,
    FixedAct.NOT_UNDERSTOOD,
    FixedAct.NOTHING_TO_UNDO,
)


def render_act(act: SystemAct) -> str:
    if isinstance(act, FixedAct):
        return load_templates()[act.name]
    return load_templates()[type(act).__name__].format_map(_format_fields(act))


def render_frequent_replies() -> list[str]:
    """Return the fixed replies that are worth synthesizing in advance, most frequent first."""
    return [render_act(act) for act in _FREQUENT_ACTS]


@cache
def load_templates() -> Mapping[str, str]:
    return tomllib.loads((DATA_DIRECTORY / "system_acts.toml").read_text("utf-8"))


def _format_fields(act: SystemAct) -> Mapping[str, str]:
    match act:
        case RequestChoice(question, names):
            options = listing(names, "or", most=_MAX_LISTED_CHOICES)
            return {"question": question, "names": capitalize_first(options)}
        case DescribeCapabilities(titles):
            return {"skill_titles": listing([title.lower() for title in titles], most=len(titles))}
        case _:
            return vars(act)
