"""Disfluency removal: parentheticals, false starts and self-repairs."""

from collections.abc import Callable

from assistant.entities.grammar import EntitySpan
from assistant.language.en import repair_cues
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from assistant.language.en.lexicon import is_function_word
from assistant.language.en.numbers import NUMBER, ORDINAL, PERCENT
from assistant.nlu.dialogue_acts import EXACT_MATCH_THRESHOLD, IntentHypothesis
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts, join_normalized

# Returns the most probable command for the tokens, if any.
type TopHypothesisGetter = Callable[[Tokens], IntentHypothesis | None]

_MAX_REPAIR_TOKENS = 6  # The maximum distance between a repair and the tokens that it replaces.


def remove_disfluencies(tokens: Tokens, get_top_hypothesis: TopHypothesisGetter) -> Tokens:
    """Remove parentheticals and repetitions from `tokens`, and apply their self-repairs."""
    tokens = _remove_repetitions(_remove_parentheticals(tokens), get_top_hypothesis)
    index = 1
    while index < len(tokens) - 1:
        marker_length = count_prefix_tokens(repair_cues.REPAIR_MARKER, tokens[index : index + _MAX_REPAIR_TOKENS])
        original, marker, repair = (
            tokens[:index],
            tokens[index : index + marker_length],
            tokens[index + marker_length :],
        )
        repaired = _apply_repair(original, marker, repair, get_top_hypothesis) if marker_length and repair else None
        tokens, index = (tokens, index + max(1, marker_length)) if repaired is None else (repaired, 1)
    return tokens


def _remove_parentheticals(tokens: Tokens) -> Tokens:
    for index in range(1, len(tokens)):
        length = tokens[index - 1].has_pause and count_prefix_tokens(
            repair_cues.PARENTHETICAL, tokens[index : index + 3]
        )
        if length and tokens[index + length - 1].has_pause:
            return _remove_parentheticals(tokens[:index] + tokens[index + length :])
    return tokens


def _remove_repetitions(tokens: Tokens, get_top_hypothesis: TopHypothesisGetter) -> Tokens:
    """Remove restarts ("set a, set a timer") and word fragments ("ti- timer")."""
    token_texts = get_token_texts(tokens)
    for index, token in enumerate(tokens[:-1]):
        if token.separator.startswith(("- ", "--", "—")) and token_texts[index + 1].startswith(token.text):
            return _remove_repetitions(tokens[:index] + tokens[index + 1 :], get_top_hypothesis)
        for size in (4, 3, 2, 1):
            if token_texts[index : index + size] != token_texts[index + size : index + 2 * size]:
                continue
            repetition = tokens[index : index + 2 * size]
            if not (_is_intentional_repetition(repetition) or _is_slot_content(repetition, tokens, get_top_hypothesis)):
                return _remove_repetitions(tokens[:index] + tokens[index + size :], get_top_hypothesis)
    return tokens


def _is_slot_content(repetition: Tokens, tokens: Tokens, get_top_hypothesis: TopHypothesisGetter) -> bool:
    """Return whether `repetition` is content words in a free-text value of `tokens`: "add mahi mahi to my list".

    A pause after only the first copy marks a restart: "remind me to call, call Ann".
    """
    is_restart = repetition[len(repetition) // 2 - 1].has_pause and not repetition[-1].has_pause
    if is_restart or any(is_function_word(token.text) for token in repetition):
        return False
    hypothesis = get_top_hypothesis(tokens)
    values = hypothesis.values.values() if hypothesis else ()
    texts = (text for value in values for text in (value if isinstance(value, list) else [value]))
    return any(isinstance(text, str) and detokenize(repetition) in text for text in texts)


def _is_intentional_repetition(tokens: Tokens) -> bool:
    """Return True for numbers ("twenty twenty", "to the ninth to the ninth"), symbols and names ("Bora Bora")."""
    token_texts = get_token_texts(tokens)
    is_proper_name = all(token.surface.istitle() and token.text != "i" for token in tokens)
    return (
        is_proper_name
        or not token_texts[0][0].isalpha()
        or bool(NUMBER.find_spans(token_texts) or ORDINAL.find_spans(token_texts))
    )


def _apply_repair(
    original: Tokens, marker: Tokens, repair: Tokens, get_top_hypothesis: TopHypothesisGetter
) -> Tokens | None:
    """Return `original` with `repair` applied, or None if `marker` is an ordinary word: "say sorry to Ann"."""

    def is_command(tokens: Tokens) -> bool:
        hypothesis = get_top_hypothesis(tokens)
        return hypothesis is not None and hypothesis.confidence >= EXACT_MATCH_THRESHOLD

    is_unambiguous = repair_cues.UNAMBIGUOUS_REPAIR_MARKER.search(join_normalized(marker)) is not None
    is_delimited = is_unambiguous or (
        original[-1].has_pause
        and (marker[-1].has_pause or len(marker) > 1 or repair_cues.is_bare_apology(marker, repair))
    )
    has_new_value = _starts_with_entity(repair)
    if not (is_delimited or (has_new_value and (original[-1].has_pause or _ends_with_entity(original)))):
        return repair if original[-1].has_pause and is_command(repair) and is_command(original) else None
    if len(repair) > 1 and not has_new_value and is_command(repair):
        return repair
    if has_new_value and (repaired := _replace_entity(original, repair)):
        return repaired
    recent_indices = range(len(original) - 1, max(-1, len(original) - 1 - _MAX_REPAIR_TOKENS), -1)
    anchor_index = next((index for index in recent_indices if original[index].text == repair[0].text), None)
    if anchor_index is not None:  # "to my shopping list, sorry, to my packing list"
        return original[:anchor_index] + repair
    if has_new_value:
        return original + repair
    if len(repair) > 1 and repair[-1].text == original[-1].text:  # "shopping list, no, packing list"
        return original[: -len(repair)] + repair
    kept_count = len(original) - 1
    while kept_count > 1 and _is_bigram_in_name(
        original[kept_count - 1].text, repair[0].text, get_top_hypothesis(original[:kept_count] + repair)
    ):
        kept_count -= 1  # "Mexico City, no, Toronto"
    return original[:kept_count] + repair if kept_count else None


def _is_bigram_in_name(first_word: str, second_word: str, hypothesis: IntentHypothesis | None) -> bool:
    names = hypothesis.name_values if hypothesis else ()
    return any(f"{first_word} {second_word}" in name.lower() for name in names)


_ENTITY_GRAMMARS = (DURATION, MOMENT, PERCENT, NUMBER)


def _starts_with_entity(tokens: Tokens) -> bool:
    return any(
        span.start == 0
        for grammar in _ENTITY_GRAMMARS
        for span in grammar.find_spans(get_token_texts(tokens[:_MAX_REPAIR_TOKENS]))
    )


def _ends_with_entity(tokens: Tokens) -> bool:
    tail = get_token_texts(tokens[-_MAX_REPAIR_TOKENS:])
    return any(span.end == len(tail) for grammar in _ENTITY_GRAMMARS for span in grammar.find_spans(tail))


def _replace_entity(original: Tokens, repair: Tokens) -> Tokens | None:
    """Replace the last entity of the same type in `original` with the entity that starts `repair`.

    A bare number keeps the unit: "five hours, no, ten".
    """
    for grammar in _ENTITY_GRAMMARS:
        new_span = next((span for span in grammar.find_spans(get_token_texts(repair)) if span.start == 0), None)
        if new_span is None:
            continue
        old_spans: list[EntitySpan[object]] = [*grammar.find_spans(get_token_texts(original))]
        if grammar is MOMENT and old_spans:
            return _replace_moment(original, old_spans[-1], repair, new_span)
        if old_spans := old_spans or [
            span for span in NUMBER.find_spans(get_token_texts(original)) if span.end == len(original)
        ]:
            old_span, repair_suffix = old_spans[-1], repair[new_span.end :]
            original_suffix = original[old_span.end :]
            return (
                original[: old_span.start]
                + repair[: new_span.end]
                + (
                    ()
                    if original_suffix and get_token_texts(repair_suffix[:1]) == get_token_texts(original_suffix[:1])
                    else original_suffix
                )
                + repair_suffix
            )
    return None


def _replace_moment(
    original: Tokens, old_span: EntitySpan[object], repair: Tokens, new_span: EntitySpan[object]
) -> Tokens:
    """Replace only the part of `old_span` that `new_span` contradicts: "tomorrow at five, no, at six"."""
    start = old_span.start + (
        original[old_span.start].text in repair_cues.ROLE_PREPOSITIONS
        and repair[0].text not in repair_cues.ROLE_PREPOSITIONS
    )
    old_tokens = original[start : old_span.end]
    parts = (part for size in range(len(old_tokens) - 1, 0, -1) for part in (old_tokens[:size], old_tokens[-size:]))
    kept_tokens = next((part for part in parts if _form_one_moment(part, repair[: new_span.end])), ())
    return original[:start] + kept_tokens + repair[: new_span.end] + original[old_span.end :] + repair[new_span.end :]


def _form_one_moment(old_tokens: Tokens, new_tokens: Tokens) -> bool:
    def is_single_moment(tokens: Tokens) -> bool:
        return [(span.start, span.end) for span in MOMENT.find_spans(get_token_texts(tokens))] == [(0, len(tokens))]

    def has_day(tokens: Tokens) -> bool:
        return any(span.value.day for span in MOMENT.find_spans(get_token_texts(tokens)))

    # Two adjacent weekdays would parse as one recurrence.
    is_conflict = has_day(old_tokens) and has_day(new_tokens)
    return not is_conflict and is_single_moment(old_tokens) and is_single_moment(old_tokens + new_tokens)
