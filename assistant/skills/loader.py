"""Discover the built-in skills, those in the user's skills directory and those of installed packages."""

import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from assistant.errors import HarkenError
from assistant.nlu.frames.examples import validate_dialogues
from assistant.paths import get_config_directory
from assistant.runtime.threads import submit_daemon_task
from assistant.skills.api import Skill

ENTRY_POINT = "harken.skills"
IMPORT_TIMEOUT_SECONDS = 5.0  # Applies to third-party skills only.
# Imported by name, like any other plugin: the package is in a higher layer.
_BUILT_IN_PACKAGE = "assistant.builtin_skills"


def get_skills_directory() -> Path:
    return get_config_directory() / "skills"


def load_skills(extra_skills: Sequence[Skill[Any]] = ()) -> tuple[dict[str, Skill[Any]], dict[str, str]]:
    """Return the skills by name, and an error message for each source that failed to load."""
    skills: dict[str, Skill[Any]] = {}
    load_errors: dict[str, str] = {}
    for source, load_skill in (*_discover_built_in_skills(), *_discover_third_party_skills()):
        try:
            skill = load_skill()
            if skill and skill.name in skills:
                raise HarkenError(f"There is already a skill called {skill.name}.")
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, HarkenError) else f"{type(error).__name__}: {error}"
            load_errors[source] = f"{source} could not be loaded. {cause}"
        else:
            skills |= {skill.name: skill} if skill else {}
    skills |= {skill.name: skill for skill in extra_skills}
    while invalid_skill := _find_invalid_dialogues(skills):  # Dropping a skill may invalidate another's dialogues.
        name, reason = invalid_skill
        load_errors[name] = f"{skills.pop(name).name} could not be loaded. {reason}"
    return skills, load_errors


def _find_invalid_dialogues(skills: Mapping[str, Skill[Any]]) -> tuple[str, str] | None:
    """Return the name of a skill whose example dialogues are invalid, and the reason."""
    frame_skills = [skill for skill in skills.values() if skill.dialogues]
    intents = [command.intent for skill in frame_skills for command in skill.commands.values()]
    for skill in frame_skills:
        try:
            validate_dialogues(skill.dialogues, intents)
        except HarkenError as error:
            return skill.name, str(error)
    return None


def _discover_built_in_skills() -> Iterator[tuple[str, Callable[[], Skill[Any] | None]]]:
    def load_skill(name: str) -> Skill[Any] | None:
        skill = getattr(importlib.import_module(name), "skill", None)  # Helper modules define none.
        return skill if isinstance(skill, Skill) else None

    for module in pkgutil.iter_modules(importlib.import_module(_BUILT_IN_PACKAGE).__path__, f"{_BUILT_IN_PACKAGE}."):
        if not module.name.rpartition(".")[2].startswith("_"):
            yield module.name, partial(load_skill, module.name)


def _discover_third_party_skills() -> Iterator[tuple[str, Callable[[], Skill[Any]]]]:
    skills_directory = get_skills_directory()
    for path in sorted([*skills_directory.glob("[!_.]*.py"), *skills_directory.glob("[!_.]*/__init__.py")]):
        yield path.relative_to(skills_directory).parts[0], partial(_load_with_timeout, partial(_import_file, path))
    for entry_point in entry_points(group=ENTRY_POINT):
        yield entry_point.value, partial(_load_with_timeout, entry_point.load)


def _load_with_timeout(load_skill: Callable[[], object]) -> Skill[Any]:
    task = submit_daemon_task(load_skill)
    if not task.wait_until_done(IMPORT_TIMEOUT_SECONDS):
        raise HarkenError(f"Importing it took more than {IMPORT_TIMEOUT_SECONDS:g} seconds.")
    loaded_object = task.result()
    skill = getattr(loaded_object, "skill", loaded_object)
    if not isinstance(skill, Skill):
        raise HarkenError("It does not define `skill = Skill(...)`.")
    return skill


def _import_file(path: Path) -> object:
    name = f"harken_user_skill_{path.parent.name if path.stem == '__init__' else path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader  # Holds for every .py file.
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
