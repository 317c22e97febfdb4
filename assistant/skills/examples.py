"""Load the built-in skills' example templates from `language/en/data/skills/`, one TOML file per skill.

    [fragments]
    alarm = "{the|my} [<clock_time>](*) alarm"

    [commands.change]
    examples = ["move <alarm:old> to [<clock_time>](time)"]
    follow_ups = ["move it to [<clock_time>](time)"]

`<name>` expands to a fragment defined earlier in the file or in `common.toml`. `<name:slot>` also substitutes `slot`
for each `(*)` in the fragment. The result has the syntax of `nlu.templates`.
"""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

DATA_DIRECTORY = files("assistant.language.en") / "data" / "skills"

_FRAGMENT_REFERENCE = re.compile(r"<(\w+)(?::(\w+))?>")


class CommandExamples(NamedTuple):
    examples: tuple[str, ...] = ()
    follow_ups: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()  # Exact phrases, which the skill activates at run time through `Skill.phrases`.


def load_examples(skill_name: str) -> dict[str, CommandExamples]:
    """Return the skill's templates by command name, with all fragments expanded."""
    document = _read_document(skill_name)
    fragments = _resolve_fragments(document, _load_common_fragments())
    return {
        command_name: CommandExamples(
            **{key: tuple(_expand_fragments(text, fragments) for text in texts) for key, texts in table.items()}
        )
        for command_name, table in document["commands"].items()
    }


@cache
def _load_common_fragments() -> Mapping[str, str]:
    return _resolve_fragments(_read_document("common"), {})


def _read_document(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8"))


def _resolve_fragments(document: Mapping[str, Any], inherited: Mapping[str, str]) -> dict[str, str]:
    fragments = dict(inherited)
    for name, text in document.get("fragments", {}).items():
        fragments[name] = _expand_fragments(text, fragments)
    return fragments


def _expand_fragments(text: str, fragments: Mapping[str, str]) -> str:
    def expand_reference(match: re.Match[str]) -> str:
        name, slot = match.groups()
        return fragments[name].replace("(*)", f"({slot})") if slot else fragments[name]

    return _FRAGMENT_REFERENCE.sub(expand_reference, text)
