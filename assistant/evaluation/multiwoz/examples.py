"""Convert a MultiWOZ dialogue to the example dialogues of the skill API."""

from collections.abc import Iterator, Mapping, Sequence

from assistant.evaluation.multiwoz.corpus import DOMAINS, Dialogue, Turn
from assistant.evaluation.multiwoz.ontology import NO_PREFERENCE_LABELS
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.frames.utterance import SlotTypes
from assistant.nlu.slot_types import EntitySlot
from assistant.skills.api import ExampleTurn, SlotAct, SlotActType, SpecialValue
from assistant.text.tokens import get_token_texts

_ACT_TYPES = {
    "Request": SlotActType.REQUEST,
    **dict.fromkeys(("Inform", "Recommend", "Select", "OfferBook"), SlotActType.OFFER),
    **dict.fromkeys(("Book", "OfferBooked"), SlotActType.CONFIRM),
}
_SLOT_BY_ACT_SLOT = {
    "price": "pricerange",
    "depart": "departure",
    "dest": "destination",
    "leave": "leave_at",
    "arrive": "arrive_by",
}
# The corpus labels their booking acts without a domain, so each gets that of the latest system act.
_BOOKING_DOMAINS: tuple[str, ...] = ("hotel", "restaurant")


def parse_state(turn: Turn, slot_types: SlotTypes) -> dict[str, object]:
    """Return the labelled state. A value that the slot's type can parse takes its canonical spelling."""
    state: dict[str, object] = {}
    for name, text in turn.get_state().items():
        domain, _, slot = name.partition(".")
        if slot_type := slot_types[domain].get(slot):
            state[name] = SpecialValue.NO_PREFERENCE if text in NO_PREFERENCE_LABELS else slot_type.parse(text) or text
    return state


def convert_dialogue(dialogue: Dialogue, slot_types: SlotTypes) -> list[ExampleTurn]:
    turns: list[ExampleTurn] = []
    previous_state: Mapping[str, object] = {}
    domain, booking_domains = "", _BOOKING_DOMAINS
    for user_turn, system_turn in dialogue.get_exchanges():
        state = parse_state(system_turn, slot_types)
        values = {name: value for name, value in state.items() if previous_state.get(name) != value}
        turn_domain = _infer_domain(user_turn, system_turn, values, domain)
        act_domains = _list_act_domains(system_turn)
        booking_domains = tuple(each for each in _BOOKING_DOMAINS if each in act_domains) or booking_domains
        reply_acts = list(dict.fromkeys(_iter_reply_acts(system_turn, booking_domains, slot_types)))
        command = f"{turn_domain}.find" if turn_domain else ""
        turns.append(ExampleTurn(user_turn.natural_text, command, values, system_turn.natural_text, reply_acts))
        previous_state, domain = state, turn_domain or domain
    return turns


def _list_act_domains(turn: Turn) -> list[str]:
    return [domain for name in turn.dialog_act if (domain := name.partition("-")[0].lower()) in DOMAINS]


def _infer_domain(user_turn: Turn, system_turn: Turn, values: Mapping[str, object], last_domain: str) -> str:
    """Return the domain that `user_turn` addresses, or "" if it only greets or thanks."""
    domains = _list_act_domains(user_turn) or [name.partition(".")[0] for name in values]
    domains = domains or ([] if user_turn.dialog_act else _list_act_domains(system_turn))
    if new_domains := [domain for domain in domains if domain != last_domain]:
        return new_domains[0]
    return last_domain if domains or not user_turn.dialog_act else ""


def _iter_reply_acts(turn: Turn, booking_domains: Sequence[str], slot_types: SlotTypes) -> Iterator[SlotAct]:
    """Yield the labelled acts, and an offer for each venue that the text names. No state label is read."""
    for act_name, pairs in turn.dialog_act.items():
        domain, _, type_name = act_name.partition("-")
        if not (act_type := _ACT_TYPES.get(type_name)):
            continue
        for skill in booking_domains if domain == "Booking" else [domain.lower()]:
            for act_slot, text in pairs:
                slot = _SLOT_BY_ACT_SLOT.get(act_slot.lower(), act_slot.lower())
                if slot_type := slot_types.get(skill, {}).get(slot):
                    value = None if act_type is SlotActType.REQUEST else slot_type.parse(text)
                    if value is not None or act_type is SlotActType.REQUEST:
                        yield SlotAct(act_type, skill, slot, value)
    words = get_token_texts(tokenize(turn.natural_text))
    for skill, frame in slot_types.items():
        if isinstance(name_type := frame.get("name"), EntitySlot):
            for span in name_type.find_spans(words):
                if span.end - span.start >= len(span.value.removeprefix("the ").split()):  # A short form is ambiguous.
                    yield SlotAct(SlotActType.OFFER, skill, "name", span.value)
