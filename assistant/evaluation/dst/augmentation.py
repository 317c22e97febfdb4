"""Derives further training dialogues. Every original opens with a search, although a user may open with an action."""

import re
from collections.abc import Iterator, Mapping, Sequence

from assistant.evaluation.dst.corpus import Dialogue, Frame, Goal, Service, Utterance

_MAX_TURNS = 6
_ANAPHOR = re.compile(r"\b(?:it|(?:the|that|this) (?:song|one)|that|this)\b(?!'| (?:is|sounds)\b)", re.IGNORECASE)


def iter_action_openings(dialogue: Dialogue, services: Mapping[str, Service]) -> Iterator[Dialogue]:
    """Yield a short dialogue from each later turn that requests an action, as if nothing had preceded it."""
    for index, turn in enumerate(dialogue.turns[1:], 1):
        for frame in turn.frames:
            requested = [value for act in frame.actions if act.act == "INFORM_INTENT" for value in act.values]
            for intent in services[frame.service].intents:
                if intent.is_transactional and intent.name in requested:
                    turns = dialogue.turns[index : index + _MAX_TURNS]
                    yield from _rewrite_opening(turns, frame, intent.required_slots)


def _rewrite_opening(turns: Sequence[Utterance], frame: Frame, required_slots: Sequence[str]) -> Iterator[Dialogue]:
    """Spell out a required value in place of "it". Drop the other inherited values until the system confirms them."""
    text, goal = turns[0].utterance, frame.state.slot_values
    inherited_slots = goal.keys() - {act.slot for act in frame.actions}
    for slot in inherited_slots.intersection(required_slots):
        if not (matches := list(_ANAPHOR.finditer(text))):
            return
        text = text[: matches[-1].start()] + goal[slot][0] + text[matches[-1].end() :]
    inherited_slots -= set(required_slots)
    new_turns: list[Utterance] = []
    for turn in turns:
        frames = []
        for each in (each for each in turn.frames if each.service == frame.service):
            values = {slot: labels for slot, labels in each.state.slot_values.items() if slot not in inherited_slots}
            state = Goal(active_intent=each.state.active_intent, slot_values=values)
            frames.append(each.model_copy(update={"state": state}))
            inherited_slots -= {act.slot for act in each.actions if act.act == "CONFIRM"}
        if not frames:
            break
        new_turns.append(
            Utterance(speaker=turn.speaker, utterance=turn.utterance if new_turns else text, frames=frames)
        )
    yield Dialogue(services=[frame.service], turns=new_turns)
