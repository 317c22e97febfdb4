"""Parse the modifiers of a command's targets: an exception from a set, and the permanence of a deletion."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from assistant.language.en import command_cues, lexicon, modifier_cues
from assistant.language.en.fillers import strip_politeness
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import EXECUTE_THRESHOLD, ChatAct, CommandAct, DialogueAct, IntentHypothesis
from assistant.nlu.intent_ranker import SegmentAnalysis
from assistant.nlu.modifiers.clauses import ClauseParser, get_time_values, list_free_texts
from assistant.nlu.modifiers.slots import find_time_slot
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, join_normalized


def parse_fronted_exception(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Parse an exception that precedes its deletion: "keep the gym alarm and delete the others"."""
    marker_length = count_prefix_tokens(command_cues.FRONTED_EXCEPTION_MARKER, tokens)
    for index in range(marker_length + 1, len(tokens) - 1) if marker_length else ():
        conjunction_length = count_prefix_tokens(command_cues.CLAUSE_CONJUNCTION, tokens[index:-1])
        if not (conjunction_length or tokens[index - 1].has_pause):
            continue
        kept = _remove_kept_state(tokens[marker_length:index])
        command = strip_politeness(tokens[index + conjunction_length :])
        bulk_commands = list(_iter_bulk_commands(parser.analyze_segment, command, kept))
        for candidate in bulk_commands or [command]:
            segment = parser.analyze_segment(candidate)
            if not segment.exact_hypothesis:
                continue
            hypotheses = _get_destructive_hypotheses(segment) or _get_bulk_change_hypotheses(segment)
            # Unlike "keep X", "apart from X" cannot be a separate instruction.
            is_dependent = bulk_commands or not count_prefix_tokens(command_cues.KEEP_VERB, tokens)
            if hypotheses and (is_dependent or _is_exception_for(hypotheses[0], kept)):
                return [CommandAct(tuple(replace(each, exception=detokenize(kept)) for each in hypotheses))]
        if bulk_commands and any(
            command[0].text in each.first_words for each in parser.intents.values() if each.destructive
        ):
            return [ChatAct()]  # Any other parse would select `kept` as the target.
    segment = parser.analyze_segment(tokens)
    if (
        marker_length
        and not segment.exact_hypothesis
        and any(each.intent.destructive for each in segment.hypotheses[:1])
    ):
        return [ChatAct()]  # "Keep the gym alarm" is not a deletion, although the classifier may rank one first.
    return None


def _remove_kept_state(kept: Tokens) -> Tokens:
    indices = (index for index in range(1, len(kept)) if count_prefix_tokens(command_cues.KEPT_STATE, kept[index:]))
    return kept[: next(indices, len(kept))]


def _is_exception_for(hypothesis: IntentHypothesis, kept: Tokens) -> bool:
    """Return False if `kept` is unrelated to the deletion: "keep the music going and cancel the timer"."""
    return bool(
        {hypothesis.intent.skill, command_cues.ANAPHORIC_NOUN} & {token.text.removesuffix("s") for token in kept}
    )


def _iter_bulk_commands(
    analyze_segment: Callable[[Tokens], SegmentAnalysis], command: Tokens, kept: Tokens
) -> Iterator[Tokens]:
    """Yield the rewrites of "delete the others" that name the whole set, most specific first."""
    for index in range(1, len(command)):
        if not (match := command_cues.COMPLEMENT_SET.match(join_normalized(command[index:]) + " ")):
            continue
        verb, tail = command[:index], command[index + match[0].count(" ") :]
        if tail:
            if tail[0].text in command_cues.SOURCE_PREPOSITIONS and len(tail) > 1:
                yield command_cues.build_clear_command(verb, tail[1:])
        elif match["noun"]:
            yield command_cues.build_bulk_command(verb, match["noun"])
        else:
            for start in range(1, len(kept)):
                if count_prefix_tokens(command_cues.SOURCE_PHRASE, kept[start:]):
                    yield command_cues.build_clear_command(verb, kept[start + 1 :])
            noun_commands = (command_cues.build_bulk_command(verb, token.text) for token in reversed(kept))
            yield from (each for each in noun_commands if analyze_segment(each).is_exact)
            yield from command_cues.build_bulk_follow_ups(verb)
        return


def parse_target_modifiers(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    hypotheses = _parse_hypotheses(tokens, parser.analyze_segment, parser.last_command)
    hypotheses = tuple(_remove_unrelated_exception(each, parser.skill_names) for each in hypotheses)
    return [CommandAct(hypotheses)] if hypotheses else None


def _remove_unrelated_exception(hypothesis: IntentHypothesis, skills: Container[str]) -> IntentHypothesis:
    """Remove an exception that names only another skill's records: "cancel the timer but keep my alarm"."""
    match tokenize(hypothesis.exception):
        case (determiner, noun) if determiner.text in lexicon.DEFINITE_DETERMINERS:
            skill = noun.text.removesuffix("s")
            # A bulk deletion may hold a record of that name: "clear my to-do list except the alarm".
            is_single_target = not hypothesis.values and hypothesis.intent.skill in hypothesis.transcript.split()
            if skill in skills and skill != hypothesis.intent.skill and is_single_target:
                return replace(hypothesis, exception="", is_explained=False)
    return hypothesis


def _parse_hypotheses(
    tokens: Tokens, analyze_segment: Callable[[Tokens], SegmentAnalysis], last_command: IntentHypothesis | None
) -> tuple[IntentHypothesis, ...]:
    """Return the hypotheses for a command that has a modifier, best first, or `()` for other input."""
    tokens = strip_politeness(tokens)
    unmodified = _remove_permanence(tokens)
    hypotheses = _parse_exception(unmodified, analyze_segment)
    if unmodified == tokens:
        return hypotheses
    hypotheses = hypotheses or _get_destructive_hypotheses(analyze_segment(unmodified))
    hypotheses = tuple(replace(hypothesis, is_permanent=True) for hypothesis in hypotheses)
    if hypotheses and analyze_segment(unmodified).is_follow_up and last_command and not last_command.intent.destructive:
        return hypotheses  # "It" refers to a record that still exists.
    # A command whose own template includes the modifier acts on what was deleted earlier.
    intents = {hypothesis.intent for hypothesis in hypotheses}
    literal_hypotheses = _get_destructive_hypotheses(analyze_segment(tokens))
    return (
        (*(hypothesis for hypothesis in literal_hypotheses if hypothesis.intent not in intents), *hypotheses)
        if hypotheses
        else ()
    )


def _remove_permanence(tokens: Tokens) -> Tokens:
    """Remove the modifier where it precedes or follows the verb, or ends the utterance."""
    for index in range(len(tokens)):
        length = count_prefix_tokens(command_cues.PERMANENCE, tokens[index : index + 2])
        if length and length < len(tokens) and (index <= 1 or index + length == len(tokens)):
            return tokens[:index] + tokens[index + length :]
    return tokens


def _parse_exception(
    tokens: Tokens, analyze_segment: Callable[[Tokens], SegmentAnalysis]
) -> tuple[IntentHypothesis, ...]:
    for index in range(2, len(tokens) - 1):
        marker_length = count_prefix_tokens(command_cues.EXCEPTION_MARKER, tokens[index:-1][:4])
        if not marker_length:
            continue
        command, exception = tokens[:index], tokens[index + marker_length :]
        if command_cues.COMPLEMENT_SET.fullmatch(join_normalized(exception) + " "):
            # "Delete Friday's alarm but keep the rest" excepts none of the targets that it names.
            hypotheses = _get_destructive_hypotheses(analyze_segment(command))
            if hypotheses and hypotheses[0].values:
                return hypotheses
        bulk_splits = [(each, exception) for each in _iter_bulk_commands(analyze_segment, command, exception)]
        for candidate, kept in (*bulk_splits, *_list_exception_splits(command, exception)):
            segment = analyze_segment(candidate)
            if hypotheses := _get_destructive_hypotheses(segment) or _get_bulk_change_hypotheses(segment):
                return tuple(
                    replace(hypothesis, exception=detokenize(_remove_kept_state(kept))) for hypothesis in hypotheses
                )
    return ()


def _list_exception_splits(command: Tokens, exception: Tokens) -> list[tuple[Tokens, Tokens]]:
    """Return (command, kept) pairs. After a bare quantifier, the command's object follows the exception."""
    splits = []
    if command[-1].text in command_cues.QUANTIFIERS:
        for index in range(1, len(exception) - 1):
            if exception[index].text in command_cues.SOURCE_PREPOSITIONS:  # "everything but milk from my list"
                splits.append((command + exception[index:], exception[:index]))
        for token in exception:  # "all but the gym alarm"
            splits.append((command_cues.build_bulk_command(command[:-1], token.text), exception))
    return [(command, exception), *splits]


def _get_bulk_change_hypotheses(segment: SegmentAnalysis) -> tuple[IntentHypothesis, ...]:
    """Return the hypothesis that changes a set of records: "pause all timers"."""
    hypothesis, words = segment.executable_hypothesis, {token.text for token in segment.tokens}
    if not hypothesis or hypothesis.intent.read_only or {*list_free_texts(hypothesis)} - {*command_cues.QUANTIFIERS}:
        return ()
    has_set = words & {*modifier_cues.SET_QUANTIFIERS, f"{hypothesis.intent.skill}s"}
    is_day_exception = any(time.repeat for time in get_time_values(hypothesis).values())
    time_slot = find_time_slot(hypothesis.intent)
    is_creation = time_slot and hypothesis.intent.slots[time_slot].required
    return (hypothesis,) if has_set and not (is_day_exception or is_creation) else ()


def _get_destructive_hypotheses(segment: SegmentAnalysis) -> tuple[IntentHypothesis, ...]:
    top_hypothesis = segment.hypotheses[0] if segment.hypotheses else None
    if (
        not (top_hypothesis and top_hypothesis.intent.destructive and top_hypothesis.confidence >= EXECUTE_THRESHOLD)
        or top_hypothesis.is_tentative
    ):
        return ()
    return tuple(hypothesis for hypothesis in segment.hypotheses if hypothesis.intent.destructive)
