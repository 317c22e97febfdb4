"""Parse context-dependent utterances: short answers, corrections and ellipsis."""

from dataclasses import replace

from assistant.language.en import control_acts, lexicon, slot_cues
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.numbers import NUMBER
from assistant.language.en.repair_cues import strip_contrast
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import IntentHypothesis
from assistant.nlu.schema import Intent
from assistant.nlu.slot_filling import fill_slots
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot, Keywords
from assistant.nlu.templates import SlotSpan
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts, join_normalized

_MAX_ITEM_TOKENS = 4


def parse_slot_value(
    command: IntentHypothesis, tokens: Tokens, preferred_slot: str | None = None
) -> IntentHypothesis | None:
    """Parse all of `tokens` as a typed value for a slot of `command`.

    Slots are tried in this order of priority: `preferred_slot`, required slots, slots that are already filled.
    """
    slots, text = command.intent.slots, detokenize(strip_contrast(tokens))
    for name in sorted(
        slots, key=lambda name: (name != preferred_slot, not slots[name].required, name not in command.values)
    ):
        slot_type = slots[name].slot_type
        if isinstance(slot_type, FreeTextSlot) or (
            isinstance(slot_type, Keywords) and len(tokens) > 2 and name != preferred_slot
        ):
            continue
        if (parsed_value := slot_type.parse(text)) is not None:
            is_open_ended = (
                isinstance(slot_type, EntitySlot)
                and slot_type.is_open_ended(parsed_value)
                and name not in command.values
            )
            return IntentHypothesis(command.intent, {name: parsed_value}, text, is_open_ended=is_open_ended)
    return None


def parse_trailing_value(command: IntentHypothesis, tokens: Tokens, slot: str) -> IntentHypothesis | None:
    """Parse a typed value that follows an irrelevant prefix: "sorry about that, ten minutes"."""
    index = max((index for index in range(1, len(tokens)) if tokens[index - 1].has_pause), default=0)
    is_only_entity = index and not any(
        grammar.find_spans(get_token_texts(tokens[:index])) for grammar in (NUMBER, MOMENT)
    )
    return (
        parse_slot_value(command, tokens[index:], slot)
        if is_only_entity and not control_acts.extract_negated_command(tokens)
        else None
    )


def parse_free_text_answer(intent: Intent, slot: str, tokens: Tokens) -> IntentHypothesis:
    """Fill the free-text `slot` with `tokens`, moving any entity to its own slot: "call Ann at five"."""
    slot_type = intent.slots[slot].slot_type
    start = (
        0
        if isinstance(slot_type, FreeTextSlot) and slot_type.is_verbatim
        else count_prefix_tokens(slot_cues.ANSWER_PREFIX, tokens[:-1])
    )
    return fill_slots(intent, tokens, [SlotSpan(slot, start, len(tokens))], is_template_match=True)


def parse_replacement_text(
    command: IntentHypothesis, tokens: Tokens, is_explicit_correction: bool
) -> IntentHypothesis | None:
    """Parse `tokens` as a new name, item or text for `command`.

    `is_explicit_correction` is True after a marker such as "I said".
    """
    intent, original_text, tokens = command.intent, f" {join_normalized(tokens)} ", strip_contrast(tokens)
    free_text_slots = {
        name: slot.slot_type for name, slot in intent.slots.items() if isinstance(slot.slot_type, FreeTextSlot)
    }
    name_slots = [name for name, slot_type in free_text_slots.items() if slot_type.is_name]
    prefix_length = count_prefix_tokens(slot_cues.NAME_PREFIX, tokens[:-1])
    value_tokens = tokens[prefix_length:]
    rejected_slots = [name for name in name_slots if f" {str(command.values.get(name)).lower()} " in original_text]
    if len(value_tokens) > 1 and value_tokens[-1].text == intent.skill:  # "the packing list"
        candidate_slots, value_tokens = name_slots, value_tokens[:-1]
    elif rejected_slots:  # "not shopping, packing"
        candidate_slots = rejected_slots
    elif (
        name_slots and prefix_length and tokens[0].text not in lexicon.DEFINITE_DETERMINERS
    ):  # "in Paris", "call it tea"
        candidate_slots = name_slots
    else:
        candidate_slots = [name for name in free_text_slots if name in command.values] or name_slots * (
            intent.read_only or tokens[0].text == "the"
        )
    if not candidate_slots or free_text_slots[candidate_slots[0]].is_verbatim:
        return None
    old_value = command.values.get(candidate_slots[0])
    if isinstance(old_value, str) and not free_text_slots[candidate_slots[0]].is_name and not intent.read_only:
        has_shared_word = any(
            len(word) > 3 and word in get_token_texts(tokens) for word in get_token_texts(tokenize(old_value))
        )
        is_plausible = is_explicit_correction or has_shared_word or tokens[0].text in slot_cues.TOPIC_PREPOSITIONS
        return parse_free_text_answer(intent, candidate_slots[0], tokens) if is_plausible else None
    max_item_length = max(len(part.split()) for part in slot_cues.ITEM_BOUNDARY.split(detokenize(value_tokens)))
    if max_item_length > _MAX_ITEM_TOKENS or (
        control_acts.is_clause(value_tokens) and not slot_cues.ONE_ANAPHORA.fullmatch(join_normalized(tokens))
    ):
        return None
    value_tokens = tokens if value_tokens[-1].text == "one" else value_tokens
    return replace(
        fill_slots(intent, value_tokens, [SlotSpan(candidate_slots[0], 0, len(value_tokens))], is_template_match=True),
        transcript=detokenize(tokens),
    )


def get_command_prefix(intent: Intent) -> Tokens:
    """Return the tokens of the intent's first example that precede its first slot: "set a timer"."""
    words, slot_spans = intent.templates[0].sample_sentence(None, {})
    words = words[: slot_spans[0].start] if slot_spans else words
    return tokenize(" ".join(words[:-1] if words and control_acts.is_non_final_word(words[-1]) else words) + " ")
