"""Carry a value from the last command's reply into the next command, of any skill: "remind me that day"."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence

from assistant.entities.datetimes import Moment
from assistant.language.en import anaphora
from assistant.nlu.dialogue_acts import (
    CommandAct,
    CorrectAct,
    DialogueAct,
    DialogueContext,
    InformAct,
    SlotValues,
    mark_inexact,
)

# The keys of `Plan.offers` that any skill's command can refer to.
TIME_OFFER = "time"  # A date or a datetime.
PLACE_OFFER = "place"  # The name of a town. Only a slot of the same name takes it.

_MAX_AGE_DURING_PROMPT = 2  # In turns. Otherwise an offer lasts for one.

type ActParser = Callable[[str], list[DialogueAct]]


def parse_with_carried_values(text: str, context: DialogueContext, parse_acts: ActParser) -> list[DialogueAct]:
    """Parse `text` with its references spelled out, where each then fills a typed slot. Free text stays as spoken."""
    acts, offers = parse_acts(text), _get_recent_offers(context)
    if isinstance(when := offers.get(TIME_OFFER), dt.date) and (rewrite := anaphora.replace_time_anaphor(text, when)):
        new_acts = parse_acts(rewrite[0])
        is_discourse_marker = anaphora.has_ambiguous_time_anaphor(text) and not _accepts_final_then(new_acts, acts)
        if _has_time_slot(new_acts, rewrite[1]) and not is_discourse_marker:
            text, acts = rewrite[0], mark_inexact(new_acts)
    place = offers.get(PLACE_OFFER)
    if isinstance(place, str) and (new_text := anaphora.replace_place_anaphor(text, place)) != text:
        new_acts = parse_acts(new_text)
        if len(new_acts) == 1 and any(values.get(PLACE_OFFER) == place for values in _iter_slot_values(new_acts)):
            acts = mark_inexact(new_acts)
    return acts


def _get_recent_offers(context: DialogueContext) -> Mapping[str, object]:
    if context.last_command is None:
        return {}
    skill, max_age = context.last_command.intent.skill, _MAX_AGE_DURING_PROMPT if context.pending_command else 0
    return {
        act.slot: act.value
        for act in context.slot_state.system_acts
        if act.skill == skill and act.age <= max_age and act.value is not None
    }


def _iter_slot_values(acts: Sequence[DialogueAct]) -> Iterator[SlotValues]:
    for act in acts:
        if isinstance(act, CommandAct | InformAct | CorrectAct):
            yield act.hypotheses[0].values if isinstance(act, CommandAct) else act.values


def _has_time_slot(acts: Sequence[DialogueAct], phrase: str) -> bool:
    """Return whether a slot holds a time, and no free text holds the end of the inserted `phrase`."""
    values = [value for slot_values in _iter_slot_values(acts) for value in slot_values.values()]
    texts = [str(value) for value in values if isinstance(value, str | list)]
    phrase_end = " ".join(phrase.split()[-2:])
    return any(isinstance(value, Moment) for value in values) and not any(phrase_end in text for text in texts)


def _accepts_final_then(new_acts: Sequence[DialogueAct], original_acts: Sequence[DialogueAct]) -> bool:
    """Accept "then" as the time that a command lacks or as the day of a question. It never delays or deletes."""
    match new_acts, original_acts:
        case [CommandAct((new, *_))], [CommandAct((original, *_))] if new.intent is original.intent:
            return not new.intent.destructive and ("day" if new.intent.read_only else "time") in new.values
        case _:
            return False
