"""Select the targets of a destructive command, and judge whether the user identified them exactly."""

from collections.abc import Hashable, Sequence

from assistant.dialogue.plan import Choice, Targets
from assistant.dialogue.reference_resolution import ReferenceResolver, is_reference, match_description
from assistant.errors import HarkenError
from assistant.language.en.references import is_content_term, normalize_name, split_list
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import FixedAct, ReportUnmatchedExclusion


def select_targets[T](
    referents: ReferenceResolver, choices: Sequence[Choice[T]], names: Sequence[str | None], by_topic: bool
) -> Targets[T]:
    """Return `choices` without those that the user excepted.

    The selection is exact if the user chose each target in answer to a question, or if each has its own entry in
    `names` that is its name, or a reference such as "it". With `by_topic`, a name may be any of the target's words.
    """
    if referents.exception:
        return Targets(_remove_excepted(choices, referents.exception), is_exact=False)
    unselected = [choice for choice in choices if choice.identity not in referents.selected_keys]
    is_exact = len(unselected) <= max(len(names), 1) and all(
        any(_identifies_choice(name, choice, by_topic) for name in names or [None]) for choice in unselected
    )
    return Targets(tuple(choices), is_exact)


def is_same_name(first: str, second: str) -> bool:
    """Compare names, ignoring case, accents, hyphens, determiners, inflection and the spelling of numbers."""
    return "".join(normalize_name(first)) == "".join(normalize_name(second))


def _identifies_choice(name: str | None, choice: Choice[object], by_topic: bool) -> bool:
    if not name or is_reference(name):
        return True
    known_names = (choice.name, *choice.aliases)
    if by_topic:
        terms = {term for term in normalize_name(name) if is_content_term(term)}
        return bool(terms) and any(terms <= set(normalize_name(known_name)) for known_name in known_names)
    return any(is_same_name(name, known_name) for known_name in known_names)


def _remove_excepted[T](choices: Sequence[Choice[T]], exception: str) -> tuple[Choice[T], ...]:
    parts = split_list(exception)
    if any(is_same_name(exception, choice.name) for choice in choices):  # "salt and vinegar"
        parts = [exception]
    excluded_keys: set[Hashable] = set()
    for part in parts:
        if not (matches := match_description(choices, part)):
            raise HarkenError(render_act(ReportUnmatchedExclusion(part)))
        excluded_keys.update(match.identity for match in matches)
    if not (targets := tuple(choice for choice in choices if choice.identity not in excluded_keys)):
        raise HarkenError(render_act(FixedAct.NOTHING_LEFT_TO_DELETE))
    return targets
