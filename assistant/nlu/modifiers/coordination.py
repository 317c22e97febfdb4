"""Expand coordinated values and complements into one command each: "set alarms for 6 and 7 am"."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from assistant.entities.datetimes import Moment, Offset
from assistant.language.en import modifier_cues
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from assistant.language.en.numbers import NUMBER
from assistant.language.en.references import split_list
from assistant.nlu.dialogue_acts import EXECUTE_THRESHOLD, CommandAct, DialogueAct, IntentHypothesis
from assistant.nlu.modifiers.clauses import (
    ClauseParser,
    find_time_spans,
    get_time_values,
    iter_clause_pairs,
    list_free_texts,
)
from assistant.nlu.modifiers.slots import DURATION_SLOT_TYPE, TIME_SLOT_TYPE
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts

_MAX_CONJUNCT_TOKENS = 8
_MAX_SHARED_PREFIX_TOKENS = 6
_FIRST_DAYTIME_HOUR = 7


class _Conjunct(NamedTuple):
    start: int
    end: int
    time: Moment


def parse_coordinated_times(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Return one command for each time in a list such as "at 6, 7 and 8 am"."""
    conjuncts = _find_conjuncts(tokens)
    if not conjuncts:
        return None
    # Two tokens, because the last one alone ("pm") may recur in a later conjunct.
    first_tail = tokens[max(conjuncts[0].start, conjuncts[0].end - 2) : conjuncts[1].start]
    if parser.is_slot_content(tokens, first_tail):
        return None
    first_clause = tokens[: conjuncts[0].end] + tokens[conjuncts[-1].end :]
    hypotheses = parser.parse_changes(first_clause)
    if len(hypotheses) != 1 or len(time_values := get_time_values(hypotheses[0])) != 1:
        return None
    ((slot, clause_time),) = time_values.items()
    first_time = conjuncts[0].time
    if first_time.clock and clause_time.clock != first_time.clock:
        return None  # The list is not the value of the slot.
    times = _share_time_fields([clause_time, *(conjunct.time for conjunct in conjuncts[1:])])
    if not first_time.clock and not any(conjunct.time.clock for conjunct in conjuncts[1:]):
        times = [replace(time, clock=clause_time.clock) for time in times]
    return [_build_act(hypotheses[0], slot, time) for time in times]


def parse_repeated_time(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Repeat a command at a further time: "remind me at ten to stretch, and again at four"."""
    for index in reversed(range(2, len(tokens) - 1)):
        length = count_prefix_tokens(modifier_cues.REPETITION, tokens[index:-1])
        if not length or tokens[index - 1].text == modifier_cues.CONJUNCTION:
            continue
        if not (conjunct := _parse_conjunct_after(tokens, index + length)):
            continue
        hypotheses = parser.parse_changes(tokens[:index] + tokens[conjunct.end :])
        if not hypotheses or len(time_values := get_time_values(hypotheses[-1])) != 1:
            continue
        ((slot, first_time),) = time_values.items()
        if conjunct.time.delay and tokens[conjunct.end - 1].text == modifier_cues.RELATIVE_TO_PREVIOUS:
            offset = Offset(seconds=int(conjunct.time.delay.total_seconds()))
            times = [first_time, first_time.merge(Moment(offset=offset))]
        else:
            times = _share_time_fields([first_time, conjunct.time], is_list=False)
        earlier_acts: list[DialogueAct] = [CommandAct((hypothesis,)) for hypothesis in hypotheses[:-1]]
        return earlier_acts + [_build_act(hypotheses[-1], slot, time) for time in times]
    return None


def parse_enumeration(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Return one command for each item in "set two timers, one for 4 minutes and one for 11"."""
    items: list[Tokens] = []
    head = tokens
    for index in reversed(range(2, len(tokens))):
        if length := count_prefix_tokens(modifier_cues.ENUMERATION_OPENER, head[index:]):
            items.insert(0, head[index + length :])
            head = head[:index]
        elif index == len(head) - 1 and items and head[index].text == modifier_cues.CONJUNCTION:
            head = head[:index]
    if len(items) < 2 or NUMBER.parse(head[-2].text) != len(items):
        return None
    prefix = head[:-2] + modifier_cues.build_indefinite_phrase(head[-1].text)
    hypotheses = [each for item in items if (each := parser.analyze_segment(prefix + item).exact_hypothesis)]
    if len(hypotheses) != len(items) or any(each.intent is not hypotheses[0].intent for each in hypotheses):
        return None
    for name, slot in hypotheses[0].intent.slots.items():
        values: list[Any] = [each.values.get(name) for each in hypotheses]
        if not (slot.required and all(values)):
            continue
        if slot.slot_type is TIME_SLOT_TYPE:
            values = _share_time_fields(values)
        elif slot.slot_type is DURATION_SLOT_TYPE:  # A bare number takes the first explicit unit.
            unit_source = next((each for each in values if not DURATION_SLOT_TYPE.is_open_ended(each)), values[0])
            values = [DURATION_SLOT_TYPE.merge_values(unit_source, each) for each in values]
        return [_build_act(each, name, value) for each, value in zip(hypotheses, values, strict=True)]
    return None


def parse_coordinated_complements(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Parse complements that share a verb and each have a time: "remind me to cook at 3 and to call Mum at 5"."""
    if not any(token.text == modifier_cues.CONJUNCTION for token in tokens) or len(find_time_spans(tokens)) < 2:
        return None
    for left, _, right in iter_clause_pairs(tokens):
        first = parser.parse_changes(left)
        if len(first) != 1 or not _has_text_and_clock(first[0]) or parser.analyze_segment(right).exact_hypothesis:
            continue
        for prefix in _list_shared_prefixes(left, first[0], right):
            others = parser.parse_changes(prefix + right)
            if others and all(other.intent is first[0].intent and _has_text_and_clock(other) for other in others):
                hypotheses = first + others
                (slot,) = get_time_values(first[0])
                times = _share_time_fields([get_time_values(each)[slot] for each in hypotheses], is_list=False)
                return [_build_act(each, slot, time) for each, time in zip(hypotheses, times, strict=True)]
    return None


def parse_coordinated_durations(parser: ClauseParser, tokens: Tokens) -> list[DialogueAct] | None:
    """Return one command for each duration in a final list: "set timers for 5, 10 and 15 minutes"."""
    if not any(token.text == modifier_cues.CONJUNCTION for token in tokens):
        return None
    spans = DURATION.find_spans(get_token_texts(tokens))
    if not spans or spans[-1].end < len(tokens):
        return None
    last = spans[-1]
    for left, _, right in iter_clause_pairs(tokens):
        if len(left) >= last.start:
            break
        durations = [DURATION_SLOT_TYPE.parse(text) for text in split_list(detokenize(right))]
        hypotheses = parser.parse_changes(left) if all(durations) else []
        if len(hypotheses) != 1 or list_free_texts(hypothesis := hypotheses[0]):
            continue
        for slot, value in hypothesis.values.items():
            if hypothesis.intent.slots[slot].slot_type is DURATION_SLOT_TYPE:  # A bare number takes the last unit.
                values = (DURATION_SLOT_TYPE.merge_values(last.value, each) for each in (value, *durations))
                return [_build_act(hypothesis, slot, each) for each in values]
    return None


def _share_time_fields(times: Sequence[Moment], is_list: bool = True) -> list[Moment]:
    """Copy omitted fields from the preceding time, and in a list also from the following one."""
    shared = [times[0] if is_list else _assume_daytime(times[0])]
    for time in times[1:]:
        shared.append(_inherit_fields(time, shared[-1], inherits_meridiem=False))
    for index in reversed(range(len(shared) - 1) if is_list else ()):
        shared[index] = _inherit_fields(shared[index], shared[index + 1], inherits_meridiem=True)
    return shared


def _assume_daytime(time: Moment) -> Moment:
    """Resolve the hour of "tomorrow at three" to 3 PM, so that a following "at seven" is later on that day."""
    clock = time.clock
    if not (clock and time.day and not (clock.is_24_hour or time.part) and clock.hour < _FIRST_DAYTIME_HOUR):
        return time
    return replace(time, clock=replace(clock, hour=clock.hour + 12, is_24_hour=True))


def _inherit_fields(time: Moment, source: Moment, inherits_meridiem: bool) -> Moment:
    if time.delay is not None or source.delay is not None:
        return time
    if not (time.clock or time.part):
        return replace(time, clock=source.clock, part=source.part, zone=source.zone)
    if time.clock and source.clock and not time.clock.is_24_hour and not time.part:
        clock = Moment(source.clock).merge(Moment(time.clock)).clock or time.clock
        is_later = (clock.hour, clock.minute) > (source.clock.hour, source.clock.minute)
        time = replace(time, clock=clock if inherits_meridiem or is_later else time.clock, part=source.part)
    if not (time.day or time.repeat):
        time = replace(time, day=source.day, repeat=source.repeat, limits=time.limits or source.limits)
    return replace(time, zone=time.zone or source.zone)


def _find_conjuncts(tokens: Tokens) -> list[_Conjunct]:
    """Return the first list of two or more times that are joined by commas and at least one "and"."""
    for index, token in enumerate(tokens):
        if token.text != modifier_cues.CONJUNCTION or not (last := _parse_conjunct_after(tokens, index + 1)):
            continue
        conjuncts = [last]
        while conjuncts[-1].end < len(tokens) and tokens[conjuncts[-1].end].text == modifier_cues.CONJUNCTION:
            if not (following := _parse_conjunct_after(tokens, conjuncts[-1].end + 1)):
                break
            conjuncts.append(following)
        end = index
        while preceding := _parse_conjunct_before(tokens, end):
            conjuncts.insert(0, preceding)
            if not (preceding.start and tokens[preceding.start - 1].has_pause):
                break
            end = preceding.start
        if conjuncts[0].start < index and _is_list(tokens, conjuncts):
            return conjuncts
    return []


def _is_list(tokens: Tokens, conjuncts: Sequence[_Conjunct]) -> bool:
    """Return False for a range, and for one time that contains "and": "every Monday and Thursday at six"."""
    start = conjuncts[0].start
    if start and tokens[start - 1].text in modifier_cues.RANGE_OPENERS:
        return False
    spans = find_time_spans(tokens)
    return not any(
        span.start < left.end and right.start < span.end and tokens[left.end].text == modifier_cues.CONJUNCTION
        for left, right in pairwise(conjuncts)
        for span in spans
        if not (left.time.clock and right.time.clock)
    )


def _parse_conjunct_after(tokens: Tokens, start: int) -> _Conjunct | None:
    for end in range(min(len(tokens), start + _MAX_CONJUNCT_TOKENS), start, -1):
        is_delimited = (
            end == len(tokens) or tokens[end - 1].has_pause or tokens[end].text in modifier_cues.TIME_FOLLOWERS
        )
        if (is_delimited or end - start > 1) and (conjunct := _parse_conjunct(tokens, start, end)):
            return conjunct
    return None


def _parse_conjunct_before(tokens: Tokens, end: int) -> _Conjunct | None:
    starts = range(max(0, end - _MAX_CONJUNCT_TOKENS), end)
    return next(filter(None, (_parse_conjunct(tokens, start, end) for start in starts)), None)


def _parse_conjunct(tokens: Tokens, start: int, end: int) -> _Conjunct | None:
    if any(token.has_pause for token in tokens[start : end - 1]):
        return None
    if count_prefix_tokens(modifier_cues.ONE_ANAPHOR, tokens[start:end]):
        return None
    time = MOMENT.parse(detokenize(tokens[start:end]))
    return _Conjunct(start, end, time) if time and not time.problem else None


def _has_text_and_clock(hypothesis: IntentHypothesis) -> bool:
    times = list(get_time_values(hypothesis).values())
    is_complete = hypothesis.confidence >= EXECUTE_THRESHOLD and bool(list_free_texts(hypothesis))
    return is_complete and len(times) == 1 and bool(times[0].has_time or times[0].day or times[0].part)


def _list_shared_prefixes(left: Tokens, first: IntentHypothesis, right: Tokens) -> list[Tokens]:
    """Return the words of `left` that `right` omits, with and without the word that introduces the free text."""
    words = get_token_texts(left)
    text_words = tuple(list_free_texts(first)[0].split()[:2])
    text_start = next((index for index in range(len(words)) if words[index:][: len(text_words)] == text_words), 0)
    time_indices = {index for span in find_time_spans(left) for index in range(span.start, span.end)}
    prefix = tuple(token for index, token in enumerate(left[:text_start]) if index not in time_indices)
    if not 1 < len(prefix) <= _MAX_SHARED_PREFIX_TOKENS:
        return []
    has_own_opener = right[0].text in modifier_cues.COMPLEMENT_OPENERS or any(
        span.start == 0 for span in find_time_spans(right)
    )
    return [prefix[:-1], prefix] if has_own_opener else [prefix]


def _build_act(hypothesis: IntentHypothesis, slot: str, value: object) -> CommandAct:
    return CommandAct((replace(hypothesis, values={**hypothesis.values, slot: value}),))
