"""Modifiers that compose with any command. They are parsed before the command that they modify."""

from collections.abc import Callable
from functools import cache

from assistant.language.en.fillers import strip_politeness
from assistant.nlu.dialogue_acts import DialogueAct, DialogueContext
from assistant.nlu.intent_ranker import IntentRanker, SegmentAnalysis
from assistant.nlu.modifiers.clauses import ClauseParser
from assistant.nlu.modifiers.condition import parse_condition
from assistant.nlu.modifiers.coordination import (
    parse_coordinated_complements,
    parse_coordinated_durations,
    parse_coordinated_times,
    parse_enumeration,
    parse_repeated_time,
)
from assistant.nlu.modifiers.delay import parse_delay, parse_timed_statement
from assistant.nlu.modifiers.event_offset import parse_event_offset
from assistant.nlu.modifiers.occurrence import parse_single_occurrence, parse_suspension
from assistant.nlu.modifiers.previous_value import parse_previous_value, parse_rejected_value
from assistant.nlu.modifiers.targets import parse_fronted_exception, parse_target_modifiers
from assistant.text.tokens import Tokens

# From the widest scope to the narrowest. Each removes its own words, and parses the remainder recursively.
_MODIFIER_PARSERS = (
    parse_condition,
    parse_fronted_exception,
    parse_single_occurrence,
    parse_suspension,
    parse_enumeration,
    parse_repeated_time,
    parse_coordinated_times,
    parse_coordinated_complements,
    parse_coordinated_durations,
    parse_event_offset,
    parse_previous_value,
    parse_rejected_value,
    parse_timed_statement,
    parse_delay,
    parse_target_modifiers,
)


def parse_modifiers(
    tokens: Tokens,
    analyze_segment: Callable[[Tokens], SegmentAnalysis],
    parse_commands: Callable[[Tokens], list[DialogueAct]],
    context: DialogueContext,
    ranker: IntentRanker,
) -> list[DialogueAct] | None:
    """Return the acts of `tokens` if they contain a modifier, or None to parse them as ordinary commands.

    `parse_commands` parses tokens without modifiers.
    """

    @cache
    def parse_modified_clause(clause: Tokens) -> list[DialogueAct] | None:
        clause = strip_politeness(clause)
        if analyze_segment(clause).is_verbatim:
            return None
        return next(filter(None, (parse_modifier(parser, clause) for parse_modifier in _MODIFIER_PARSERS)), None)

    parser = ClauseParser(
        analyze_segment,
        lambda clause: parse_modified_clause(clause) or parse_commands(clause),
        ranker.intents,
        ranker.skill_names,
        context.last_command,
        context.pending_command,
    )
    return parse_modified_clause(tokens)
