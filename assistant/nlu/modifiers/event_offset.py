"""Complete a command whose time is an offset from an event: "my train is at six, remind me 30 minutes before"."""

from dataclasses import replace
from functools import reduce

from assistant.entities.datetimes import Moment
from assistant.language.en.fillers import strip_politeness
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct, IntentHypothesis
from assistant.nlu.modifiers.clauses import (
    ClauseParser,
    find_time_spans,
    format_clause,
    get_time_values,
    iter_clause_pairs,
)
from assistant.nlu.slot_types import is_sentence_slot
from assistant.text.spelling import respell_text
from assistant.text.tokens import Tokens, detokenize


def parse_event_offset(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Take the event's time from another clause, and use the event as the command's text if it has none."""
    times = _find_times(tokens)
    # The grammar may join an event's time and the offset across the clause boundary.
    crosses_clauses = any(
        token.has_pause for span in find_time_spans(tokens) for token in tokens[span.start : span.end - 1]
    )
    if crosses_clauses or any(time.offset and not time.event for time in times):
        for left, _, right in iter_clause_pairs(tokens):
            hypothesis = _apply_statement(parser, left, right) or _apply_statement(parser, right, left)
            if hypothesis:
                return [CommandAct((replace(hypothesis, transcript=detokenize(tokens)),))]
    if any(time.event for time in times) and (hypothesis := parser.analyze_segment(tokens).executable_hypothesis):
        event = next((time.event for time in get_time_values(hypothesis).values()), "")
        event = respell_text(event, format_clause(tokens))  # The grammar folds the case of names.
        if event and (completed := _fill_missing_text(hypothesis, event)) is not hypothesis:
            return [CommandAct((completed,))]
    return None


def _apply_statement(parser: ClauseParser, statement: Tokens, command: Tokens) -> IntentHypothesis | None:
    """Return `command` with its pending offset applied to the time in `statement`, or None if either is absent."""
    event_times = _find_times(statement)
    if not event_times or any(time.offset for time in event_times) or sum(time.has_time for time in event_times) > 1:
        return None
    hypotheses = parser.parse_changes(command)
    if len(hypotheses) != 1 or parser.analyze_segment(statement).exact_hypothesis:
        return None
    hypothesis = hypotheses[0]
    for slot, time in get_time_values(hypothesis).items():
        if time.offset and not time.event:
            values = {**hypothesis.values, slot: reduce(Moment.merge, [*event_times, time])}
            return _fill_missing_text(replace(hypothesis, values=values), format_clause(strip_politeness(statement)))
    return None


def _fill_missing_text(hypothesis: IntentHypothesis, text: str) -> IntentHypothesis:
    for name, slot in hypothesis.intent.slots.items():
        if slot.required and is_sentence_slot(slot.slot_type) and name not in hypothesis.values:
            return replace(hypothesis, values={**hypothesis.values, name: text})
    return hypothesis


def _find_times(tokens: Tokens) -> list[Moment]:
    return [span.value for span in find_time_spans(tokens)]
