"""The inform and success measures of Budzianowski et al. (2018), on Harken's own replies."""

from collections.abc import Iterator, Sequence

from assistant.evaluation.multiwoz.corpus import Databases, DomainGoal, get_slot_name
from assistant.evaluation.multiwoz.skills import TAXI_PHONE
from assistant.evaluation.multiwoz.venues import VENUE_SLOT, get_venue_id, is_match
from assistant.events import TurnResult
from assistant.nlu.frames.utterance import SlotTypes

_SCORED_ATTRIBUTES = ("phone", "address", "postcode", "train_id")


class TaskScorer:
    def __init__(self, databases: Databases, slot_types: SlotTypes) -> None:
        self._slot_types = slot_types
        self._venues = {get_venue_id(venue): venue for venues in databases.values() for venue in venues}

    def is_informed(self, domain: str, goal: DomainGoal, results: Sequence[TurnResult]) -> bool:
        """Return whether the last venue that was offered meets the goal's constraints. A taxi always does."""
        if domain == "taxi":
            return True
        venue_ids = [slots[VENUE_SLOT] for slots, _ in _iter_domain_replies(domain, results)]
        texts, types = {get_slot_name(name): text for name, text in goal.info.items()}, self._slot_types[domain]
        constraints = {name: types[name].parse(text) or text for name, text in texts.items() if name in types}
        return bool(venue_ids) and is_match(self._venues[venue_ids[-1]], constraints)

    def find_missing_attributes(self, domain: str, goal: DomainGoal, results: Sequence[TurnResult]) -> list[str]:
        """Return the scored attributes that the goal requires and that no reply of the domain contains."""
        required = [name for name in map(get_slot_name, goal.reqt) if name in _SCORED_ATTRIBUTES]
        missing = {*required, *["reference"] * bool(goal.book)}
        for slots, reply in _iter_domain_replies(domain, results):
            attributes = {"phone": TAXI_PHONE} if domain == "taxi" else {**self._venues[slots[VENUE_SLOT]], **slots}
            missing -= {name for name, value in attributes.items() if value in reply}
        return sorted(missing)


def _iter_domain_replies(domain: str, results: Sequence[TurnResult]) -> Iterator[tuple[dict[str, str], str]]:
    """Yield the slots of each successful action of `domain`, with the reply."""
    for result in results:
        for action in result.actions:
            if action.ok and action.name.startswith(f"{domain}."):
                yield {name: str(value) for name, value in action.slots.items()}, result.reply
