"""Decline a command that depends on an event that no skill can observe: "close Firefox when the download finishes"."""

from collections.abc import Iterator

from assistant.language.en import modifier_cues
from assistant.language.en.datetimes import MOMENT
from assistant.nlg.system_acts import FixedAct
from assistant.nlu.dialogue_acts import EXECUTE_THRESHOLD, DeclineAct, DialogueAct
from assistant.nlu.modifiers.clauses import ClauseParser, find_time_spans, list_free_texts
from assistant.nlu.modifiers.slots import find_time_slot
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, join_normalized

_MAX_FRONTED_CONDITION_TOKENS = 12


def parse_condition(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Return a `DeclineAct` if `tokens` are a state-changing command under a condition."""
    for index in range(len(tokens) - 1):
        clause = tokens[index:]
        marker = modifier_cues.CONDITION_MARKER.match(join_normalized(clause) + " ")
        if not marker or marker.end() == len(marker.string) or count_prefix_tokens(modifier_cues.NON_CONDITION, clause):
            continue
        if not index and modifier_cues.INVERTED_QUESTION.match(join_normalized(tokens)):
            continue
        if index and tokens[index - 1].text in modifier_cues.CLAUSE_PREPOSITIONS:
            continue
        if parser.analyze_segment(tokens).is_exact:
            return None
        if any(span.start == index and span.value.zone for span in find_time_spans(tokens)):
            continue  # The moment grammar parses "when it's noon in Chicago".
        if rewritten := _rewrite_clock_condition(tokens, index):
            return parser.parse_clause(rewritten)
        is_temporal = bool(marker["temporal"])
        if is_temporal and any(span.start <= index < span.end for span in find_time_spans(tokens)):
            continue
        for command in [tokens[:index]] if index else _iter_main_clauses(parser, tokens):
            if _is_conditional(parser, tokens, command, clause[:2], is_temporal):
                return [DeclineAct(FixedAct.CONDITION_UNSUPPORTED)]
    return None


def _rewrite_clock_condition(tokens: Tokens, index: int) -> Tokens | None:
    """Rewrite "when it's six" at `index` as "at six"."""
    end = index + count_prefix_tokens(modifier_cues.CLOCK_CONDITION, tokens[index:-1])
    time = MOMENT.parse(detokenize(tokens[end : end + 1])) if end > index else None
    if not (time and time.clock):
        return None
    return tokens[:index] + modifier_cues.get_time_preposition(is_delay=False) + tokens[end:]


def _iter_main_clauses(parser: ClauseParser, tokens: Tokens) -> Iterator[Tokens]:
    """Yield the suffixes of `tokens` that can be the imperative after a fronted condition."""
    for index in range(2, min(len(tokens), _MAX_FRONTED_CONDITION_TOKENS)):
        previous, word = tokens[index - 1], tokens[index].text
        if previous.has_pause or (
            previous.text not in modifier_cues.CLAUSE_INTERNAL_WORDS
            and word not in modifier_cues.CLAUSE_INTERNAL_WORDS
            and any(word in intent.first_words for intent in parser.intents.values() if not intent.read_only)
        ):
            yield tokens[index:]


def _is_conditional(parser: ClauseParser, tokens: Tokens, command: Tokens, opener: Tokens, is_temporal: bool) -> bool:
    """Return whether `command` changes state, and the clause that `opener` begins is not part of its slots."""
    hypotheses = parser.parse_changes(command)
    if not hypotheses or any(
        hypothesis.confidence < EXECUTE_THRESHOLD or hypothesis.is_tentative for hypothesis in hypotheses
    ):
        return False
    intent = hypotheses[-1].intent
    time_slot = find_time_slot(intent)
    if time_slot and intent.slots[time_slot].required:
        is_time_of_text = command[0] == tokens[0] and time_slot not in hypotheses[-1].values
        if is_temporal or (is_time_of_text and list_free_texts(hypotheses[-1])):
            return False  # The command prompts for the time of the event: "remind me to cook when I get home".
    return not parser.is_slot_content(tokens, opener)
