"""Parse a command that names its value and the one that it replaces: "from 50 to 30", "at 8 am, not 7"."""

from assistant.entities.datetimes import Moment
from assistant.language.en import modifier_cues
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct
from assistant.nlu.modifiers.clauses import ClauseParser, get_changes, get_entity_slots
from assistant.nlu.modifiers.slots import TIME_SLOT_TYPE
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, join_normalized


def parse_previous_value(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Return the acts of `tokens` without "from A", if A has the type of the command's only typed slot."""
    for index in range(1, len(tokens)):
        if not (match := modifier_cues.PREVIOUS_VALUE.match(join_normalized(tokens[index:]) + " ")):
            continue
        previous_text = detokenize(tokens[index + 1 :][: match["previous"].count(" ")])
        remainder = tokens[:index] + tokens[index + count_prefix_tokens(modifier_cues.PREVIOUS_VALUE, tokens[index:]) :]
        if parser.is_slot_content(tokens, tokens[index : index + 2]):
            continue
        acts = parser.parse_clause(remainder)
        for hypothesis in get_changes(acts)[-1:]:
            slot_types = list(get_entity_slots(hypothesis.intent).values())
            if (
                len(slot_types) == 1
                and slot_types[0] is not TIME_SLOT_TYPE  # Two times are a range.
                and slot_types[0].parse(previous_text) is not None
            ):
                return acts
    return None


def parse_rejected_value(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Parse a complete command that is followed by "not A", if A has the type of its only typed value."""
    for index in range(2, len(tokens) - 1):
        if not (length := count_prefix_tokens(modifier_cues.REJECTION_MARKER, tokens[index:-1])):
            continue
        segment, rejected_tokens = parser.analyze_segment(tokens[:index]), tokens[index + length :]
        hypothesis = segment.exact_hypothesis if segment.is_exact and not segment.is_follow_up else None
        if not hypothesis or hypothesis.intent.destructive or hypothesis.intent.read_only:
            continue
        slot_types = {
            name: each for name, each in get_entity_slots(hypothesis.intent).items() if name in hypothesis.values
        }
        if len(slot_types) != 1:
            continue
        ((slot, slot_type),) = slot_types.items()
        rejected = slot_type.parse(detokenize(rejected_tokens))
        if rejected is None or (isinstance(rejected, Moment) and rejected != Moment(rejected.clock)):
            continue  # A rejected day may be an exception from a series.
        # The skill's change command takes precedence, and declines if no record has the rejected value.
        replacement = parser.analyze_segment(modifier_cues.build_replacement(tokens[:index], rejected_tokens))
        if replacement.is_exact and (change := replacement.exact_hypothesis):
            return [CommandAct((change,) if change.intent is hypothesis.intent else (change, hypothesis))]
        last = parser.last_command
        last_value = last.values.get(slot) if last and last.intent is hypothesis.intent else None
        is_correction = last_value is not None and slot_type.merge_values(last_value, rejected) == last_value
        return [CommandAct((hypothesis,), replaces_previous=is_correction)]
    return None
