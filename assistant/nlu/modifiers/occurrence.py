"""Restrict a command to some occurrences of a series: "just this once", "for the next three days"."""

from dataclasses import replace

from assistant.entities.dates import MONDAY, Weekday
from assistant.entities.datetimes import Moment
from assistant.entities.recurrence import SeriesLimit
from assistant.language.en import modifier_cues
from assistant.language.en.durations import DURATION
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct
from assistant.nlu.modifiers.clauses import ClauseParser, find_time_spans, get_changes, get_time_values
from assistant.nlu.modifiers.slots import find_time_slot
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize


def parse_single_occurrence(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Parse `tokens` without the restriction. It stays in the transcript, for `Context.is_single_occurrence`."""
    for index in range(len(tokens)):
        length = count_prefix_tokens(modifier_cues.SINGLE_OCCURRENCE, tokens[index:]) or _count_focus_tokens(
            tokens, index
        )
        if not length or parser.is_slot_content(tokens, tokens[index : index + length]):
            continue
        remainder = tokens[:index] + tokens[index + length :]
        acts = parser.parse_clause(remainder) if remainder else []
        if get_changes(acts) and isinstance(act := acts[-1], CommandAct):
            hypotheses = tuple(replace(hypothesis, transcript=detokenize(tokens)) for hypothesis in act.hypotheses)
            return [*acts[:-1], replace(act, hypotheses=hypotheses)]
    return None


def parse_suspension(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Parse a final "for a week" or "this week" as the days on which a destructive command applies to a series."""
    for index in range(2, len(tokens) - 1):
        if not (period := _parse_period(tokens[index:])):
            continue
        if len(hypotheses := parser.parse_changes(tokens[:index])) > 1:
            continue
        # Without its period, "turn off my alarm for a week" is another command.
        for hypothesis in (*hypotheses, *parser.analyze_segment(tokens).hypotheses[:1]):
            if hypothesis.intent.destructive and (slot := find_time_slot(hypothesis.intent)):
                time = get_time_values(hypothesis).get(slot, Moment())
                time = replace(time, delay=None, limits=(period,))
                return [CommandAct((replace(hypothesis, values={**hypothesis.values, slot: time}),))]
    return None


def _parse_period(tokens: Tokens) -> SeriesLimit | None:
    if count_prefix_tokens(modifier_cues.CURRENT_WEEK, tokens) == len(tokens):
        return SeriesLimit(until=Weekday(MONDAY, week_offset=1))
    length = count_prefix_tokens(modifier_cues.PERIOD_OPENER, tokens[:-1])
    duration = DURATION.parse(detokenize(tokens[length:])) if length else None
    return SeriesLimit(duration=duration) if duration and duration.days else None


def _count_focus_tokens(tokens: Tokens, index: int) -> int:
    """Count the tokens of a "just" or "only" at `index` that is adjacent to a date, which names the occurrence."""
    length = count_prefix_tokens(modifier_cues.FOCUS_PARTICLE, tokens[index : index + 2])
    spans = find_time_spans(tokens[:index] + tokens[index + length :]) if length else []
    return length if any(span.value.day and span.start <= index <= span.end for span in spans) else 0
