"""Defer a command to the time that the utterance gives: "lock the screen in five minutes"."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import reduce

from assistant.entities.datetimes import Moment
from assistant.entities.grammar import EntitySpan
from assistant.language.acts import ControlAct
from assistant.language.en import command_cues, control_acts, modifier_cues, slot_cues
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.fillers import strip_politeness
from assistant.language.en.numbers import NUMBER
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import EXECUTE_THRESHOLD, CommandAct, DialogueAct, IntentHypothesis
from assistant.nlu.modifiers.clauses import (
    ClauseParser,
    find_time_spans,
    format_clause,
    get_changes,
    get_entity_slots,
    get_time_values,
    iter_clause_pairs,
    list_free_texts,
)
from assistant.nlu.modifiers.slots import DeferredCommandSlot, find_time_slot
from assistant.nlu.schema import Intent
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, join_normalized


def parse_delay(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Return the acts of `tokens` if they contain a state-changing command and a time that is not one of its slots."""
    repair_length = count_prefix_tokens(control_acts.REPAIR_PREFIX, tokens[:-1])
    is_repair = repair_length > 0 and tokens[repair_length - 1].has_pause
    tokens = tokens[repair_length:] if is_repair else tokens
    if (rewritten := _rewrite_wait_clause(tokens)) != tokens:
        tokens, segment = rewritten, parser.analyze_segment(rewritten)
        if segment.exact_hypothesis and get_time_values(segment.exact_hypothesis) and len(find_time_spans(tokens)) == 1:
            return [CommandAct(segment.hypotheses)]  # "wait ten minutes and then remind me to ..."
    tokens = _complete_pending_command(parser, tokens)
    spans = [
        span
        for span in find_time_spans(tokens)
        if _is_adverbial(tokens, span) and not _is_attributive(tokens, span, parser.skill_names)
    ]
    if not spans or parser.analyze_segment(tokens).is_exact:
        return None
    top_hypothesis = parser.analyze_segment(tokens).executable_hypothesis
    if (
        top_hypothesis
        and len(spans) == 1
        and get_time_values(top_hypothesis)
        and not find_time_slot(top_hypothesis.intent)
    ):
        return None  # The command parsed the time with its own grammar: "add it to my list, due Friday".
    has_time_slot = top_hypothesis and not top_hypothesis.intent.read_only and find_time_slot(top_hypothesis.intent)
    if has_time_slot and not any(iter_clause_pairs(tokens)):
        return None
    if not (spans := [span for span in spans if not _is_slot_value(parser, *_narrow_to_clause(tokens, span))]):
        return None
    acts = _parse_separate_clauses(parser, tokens, spans) or _defer_command(parser, tokens, spans)
    if acts and is_repair and parser.last_command and _find_deferred_slot(parser.last_command.intent):
        return [replace(acts[0], replaces_previous=True), *acts[1:]] if isinstance(acts[0], CommandAct) else acts
    return acts


def parse_timed_statement(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Parse a command after a statement whose time is not a delay: "I have a call at three, so mute the sound"."""
    if not count_prefix_tokens(modifier_cues.STATEMENT_SUBJECT, tokens) or not find_time_spans(tokens):
        return None
    for index in range(2, len(tokens) - 1):
        if not (tokens[index - 1].has_pause or tokens[index].text == modifier_cues.RESULT_CONJUNCTION):
            continue
        statement, command = tokens[:index], strip_politeness(tokens[index:])
        if not (spans := find_time_spans(statement)) or parser.analyze_segment(statement).executable_hypothesis:
            continue
        if control_acts.is_reported_speech(statement) or modifier_cues.TIME_ANAPHOR.search(join_normalized(command)):
            return None
        if len(hypotheses := parser.parse_changes(command)) != 1:
            continue
        (hypothesis,) = hypotheses
        if not (time_slot := find_time_slot(hypothesis.intent)) or _find_deferred_slot(hypothesis.intent):
            return [CommandAct((replace(hypothesis, preamble=join_normalized(statement)),))]
        time = spans[0].value
        if hypothesis.intent.destructive and not hypothesis.values and len(spans) == 1 and time.day and not time.clock:
            # "I'm off on Friday, so cancel the alarm" must not cancel the series. The day is inferred, so confirm it.
            return [CommandAct((replace(hypothesis, values={time_slot: time}, is_explained=False),))]
    return None


def _complete_pending_command(parser: ClauseParser, tokens: Tokens) -> Tokens:
    """Prepend the pending command to a time that answers its confirmation: "Shut down?" "Yes, in an hour"."""
    pending, spans = parser.pending_command, find_time_spans(tokens)
    if not pending or pending.first_missing_slot or len(spans) != 1 or spans[0].end < len(tokens):
        return tokens
    answer = tuple(token for token in tokens[: spans[0].start] if token.text != modifier_cues.CONTRAST)
    if answer and control_acts.match_control_act(answer) is not ControlAct.AFFIRM:
        return tokens
    return tokenize(f"{pending.transcript} {detokenize(tokens[spans[0].start :])}")


def _resolve_focus(parser: ClauseParser, command: Tokens, hypothesis: IntentHypothesis) -> Tokens:
    """Name the object of a follow-up such as "pause it", because a deferred command is parsed without context."""
    skill = hypothesis.intent.skill
    if not (parser.last_command and parser.last_command.intent.skill == skill) or list_free_texts(hypothesis):
        return command
    if resolved := command_cues.replace_pronoun(command, skill):
        return resolved
    return command + modifier_cues.build_definite_phrase(skill) if len(command) == 1 else command


def _rewrite_wait_clause(tokens: Tokens) -> Tokens:
    """Rewrite "wait five minutes and then X" as "in five minutes X", and "wait until six and X" as "at six X"."""
    if verb_length := count_prefix_tokens(modifier_cues.WAIT_VERB, tokens):
        for time_tokens, _, command in iter_clause_pairs(tokens[verb_length:]):
            if not tokens[verb_length - 1].has_pause and (time := MOMENT.parse(detokenize(time_tokens))):
                return modifier_cues.get_time_preposition(is_delay=time.delay is not None) + time_tokens + command
    return tokens


def _is_adverbial(tokens: Tokens, span: EntitySpan[Moment]) -> bool:
    """Return whether `span` can be the time of the action, unlike "for five" and "the 5 pm call"."""
    is_argument = tokens[span.start].text in modifier_cues.ARGUMENT_PREPOSITIONS and span.value.delay is None
    if is_argument or tokens[span.end - 1].text.endswith("'s"):
        return False
    last_token = tokens[span.end - 1]
    is_delimited = (
        span.end == len(tokens) or last_token.has_pause or tokens[span.end].text in modifier_cues.TIME_FOLLOWERS
    )
    if span.start and not is_delimited and span.end - span.start == 2 and NUMBER.parse(last_token.text) is not None:
        return False  # The number is a quantity: "at one mile".
    return (
        span.start == 0
        or not (
            tokens[span.start - 1].text in modifier_cues.NOUN_PHRASE_OPENERS
            or slot_cues.SCHEDULE_VERB.fullmatch(tokens[span.start - 1].text)  # "due Friday"
            or modifier_cues.RELATIVE_CLAUSE_END.search(join_normalized(tokens[1 : span.start]))
        )
    )


def _is_attributive(tokens: Tokens, span: EntitySpan[Moment], nouns: Container[str]) -> bool:
    """Return whether `span` modifies one of `nouns` that follows it: "snooze 6 am alarm"."""
    if not 0 < span.start < span.end < len(tokens) or tokens[span.end - 1].has_pause:
        return False
    return tokens[span.end].text.removesuffix("s") in nouns


def _parse_separate_clauses(
    parser: ClauseParser, tokens: Tokens, spans: Sequence[EntitySpan[Moment]]
) -> list[DialogueAct] | None:
    """Parse commands that do not share a time: "mute the sound, and unmute it in ten minutes"."""
    for left, coordinator, right in iter_clause_pairs(tokens):
        has_left_time = spans[0].start < len(left)
        has_right_time = spans[-1].end > len(left)
        if any(span.start < len(left) < span.end for span in spans) or (spans[0].start == 0 and not has_right_time):
            continue
        if parser.is_slot_content(tokens, right[:1]) and not has_left_time:
            continue  # "remind me to cook and mute the sound at five"
        left_acts = parser.parse_clause(left)
        if not all(isinstance(act, CommandAct) for act in left_acts):
            continue
        right_acts = parser.parse_clause(right)
        if not all(isinstance(act, CommandAct) for act in right_acts):
            continue
        first, second = get_changes(left_acts), get_changes(right_acts)
        if not any(_find_deferred_slot(hypothesis.intent) for hypothesis in first + second):
            continue
        if not has_left_time and _shares_trailing_time(parser, left + coordinator, first, second):
            return None
        return left_acts + right_acts
    return None


def _shares_trailing_time(
    parser: ClauseParser, left: Tokens, first: Sequence[IntentHypothesis], second: Sequence[IntentHypothesis]
) -> bool:
    """Return True for "pause the music and lock the screen at eleven", and False if `first` is meant for now."""
    if not first or left[-1].text != modifier_cues.CONJUNCTION or modifier_cues.IMMEDIACY.search(join_normalized(left)):
        return False
    deferred_phrase = second[0].values.get(_find_deferred_slot(second[0].intent) or "", "")
    second_skills = {hypothesis.intent.skill for hypothesis in parser.parse_changes(tokenize(str(deferred_phrase)))}
    return not any(
        hypothesis.intent.skill in second_skills or hypothesis.intent.repeatable or _has_required_entity(hypothesis)
        for hypothesis in first
    )


def _has_required_entity(hypothesis: IntentHypothesis) -> bool:
    return any(hypothesis.intent.slots[name].required for name in get_entity_slots(hypothesis.intent))


def _defer_command(
    parser: ClauseParser, tokens: Tokens, spans: Sequence[EntitySpan[Moment]]
) -> list[DialogueAct] | None:
    if spans[0].start == 0 and parser.analyze_segment(tokens[spans[0].end :]).is_verbatim:
        spans = spans[:1]  # Any other time is part of the verbatim text.
    else:
        spans = [span for span in spans if not parser.is_slot_content(tokens, tokens[span.start : span.end])]
    command = strip_politeness(_remove_spans(tokens, spans)) if spans else ()
    hypotheses = parser.parse_changes(command) or _parse_schedulable_query(parser, command, spans)
    if not hypotheses or any(find_time_slot(hypothesis.intent) for hypothesis in hypotheses):
        return None
    if parser.analyze_segment(tokens).exact_hypothesis and any(each.first_missing_slot for each in hypotheses):
        return None  # The time is a required value: "in my note, change Monday to Friday".
    if spans[0].start and any(hypothesis.is_open_ended and list_free_texts(hypothesis) for hypothesis in hypotheses):
        return None  # The time continues the free text.
    time = reduce(Moment.merge, (span.value for span in spans))
    if sum(span.value.has_time for span in spans) > 1:
        time = Moment()  # The times conflict, so the skill prompts for one.
    for intent in parser.intents.values():
        if (command_slot := _find_deferred_slot(intent)) and (time_slot := find_time_slot(intent)):
            hypothesis = IntentHypothesis(
                intent,
                {command_slot: format_clause(_resolve_focus(parser, command, hypotheses[0])), time_slot: time},
                detokenize(tokens),
                # The deferring command plans the deferred one, and asks any confirmation that its confidence requires.
                confidence=max(EXECUTE_THRESHOLD, min(hypothesis.confidence for hypothesis in hypotheses)),
                is_tentative=any(hypothesis.is_tentative for hypothesis in hypotheses),
            )
            return [CommandAct((hypothesis,))]
    return None


def _parse_schedulable_query(
    parser: ClauseParser, command: Tokens, spans: Sequence[EntitySpan[Moment]]
) -> list[IntentHypothesis]:
    """Return the read-only command in "check my mail at five". In a question, the time is part of what is asked."""
    has_clock_time = any(span.value.has_time or span.value.repeat for span in spans)
    if not command or control_acts.is_question(command) or not has_clock_time:
        return []
    hypothesis = parser.analyze_segment(command).executable_hypothesis
    return [hypothesis] if hypothesis and hypothesis.intent.schedulable else []


def _narrow_to_clause(tokens: Tokens, span: EntitySpan[Moment]) -> tuple[Tokens, EntitySpan[Moment]]:
    """Return the tokens between the conjunctions that enclose `span`, and `span` relative to them."""
    indices = [index for index, token in enumerate(tokens) if token.text == modifier_cues.CONJUNCTION]
    start = max((index + 1 for index in indices if index < span.start), default=0)
    end = min((index for index in indices if index >= span.end), default=len(tokens))
    return tokens[start:end], replace(span, start=span.start - start, end=span.end - start)


def _is_slot_value(parser: ClauseParser, tokens: Tokens, span: EntitySpan[Moment]) -> bool:
    """Return whether `span` is the value that the command otherwise lacks: "keep the volume at 20"."""
    if parser.analyze_segment(tokens).is_exact:
        return True
    value_text = detokenize(tokens[span.start + 1 : span.end])
    if span.start == 0:
        return False
    hypotheses = parser.analyze_segment(_remove_spans(tokens, [span])).hypotheses[:1]
    # A remainder that is no command, such as "the volume", may need the value to become one.
    hypotheses = hypotheses or tuple(replace(each, values={}) for each in parser.analyze_segment(tokens).hypotheses[:1])
    return any(
        slot_type.parse(value_text) is not None
        and name not in hypothesis.values
        and (hypothesis.intent.slots[name].required or not hypothesis.values)
        for hypothesis in hypotheses
        for name, slot_type in get_entity_slots(hypothesis.intent).items()
    )


def _remove_spans(tokens: Tokens, spans: Iterable[EntitySpan[Moment]]) -> Tokens:
    removed_indices = {index for span in spans for index in range(span.start, span.end)}
    return tuple(token for index, token in enumerate(tokens) if index not in removed_indices)


def _find_deferred_slot(intent: Intent) -> str | None:
    return next((name for name, slot in intent.slots.items() if isinstance(slot.slot_type, DeferredCommandSlot)), None)
