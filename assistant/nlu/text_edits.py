"""Apply a short correction to the part of a free-text slot that it replaces."""

import re
from collections.abc import Callable

from assistant.language.en import control_acts, lexicon, repair_cues
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from assistant.language.en.numbers import NUMBER
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import IntentHypothesis, SlotValues
from assistant.nlu.slot_types import FreeTextSlot, is_sentence_slot
from assistant.text.tokens import Token, Tokens, detokenize, get_token_texts, join_normalized

_MAX_CORRECTION_WORDS = 4


def edit_text_slot(command: IntentHypothesis, correction: Tokens, is_explicit: bool) -> SlotValues | None:
    """Return the text slot of `command` with `correction` spliced in, or None if it names no part of that text.

    `is_explicit` is true after a cue such as "I meant". Without one, only a number, time or duration is spliced in.
    """
    if command.intent.read_only or command.intent.destructive or control_acts.is_clause(correction):
        return None
    for name, value in command.values.items():
        slot_type = command.intent.slots[name].slot_type
        if isinstance(slot_type, FreeTextSlot) and is_sentence_slot(slot_type) and not slot_type.is_verbatim:
            tokens = tokenize(str(value))
            span = _find_anchored_span(tokens, correction, is_explicit) or _find_entity_span(tokens, correction)
            if span := span or (_find_final_span(tokens, correction) if is_explicit else None):
                return {name: _splice_tokens(tokens, span, correction)}
    return None


def replace_noun_phrase(command: IntentHypothesis, correction: Tokens) -> SlotValues | None:
    """Apply "the red folder" or "four tins" to the one phrase in the free text of `command` that has the same noun."""
    if command.intent.read_only or command.intent.destructive or not 1 < len(correction) <= _MAX_CORRECTION_WORDS:
        return None

    def edit_text(text: str) -> str:
        tokens = tokenize(text)
        span = _find_noun_phrase_span(tokens, correction)
        return _splice_tokens(tokens, span, correction) if span else text

    return _apply_unique_edit(command, edit_text)


def substitute_rejected_words(command: IntentHypothesis, correction: Tokens) -> SlotValues | None:
    """Apply "red, not green" to the one free-text value or list item of `command` that contains "green"."""
    rejected = repair_cues.get_rejected_alternative(correction)
    if not rejected or command.intent.read_only or command.intent.destructive:
        return None
    pattern = re.compile(rf"(?<!\w){re.escape(detokenize(rejected))}(?!\w)", re.IGNORECASE)
    replacement = detokenize(repair_cues.strip_contrast(correction))
    return _apply_unique_edit(command, lambda text: pattern.sub(lambda _: replacement, text, count=1))


def _apply_unique_edit(command: IntentHypothesis, edit_text: Callable[[str], str]) -> SlotValues | None:
    """Return the edited slot if `edit_text` changes exactly one free-text value or list item of `command`."""
    edits: list[SlotValues] = []
    for name, value in command.values.items():
        if isinstance(command.intent.slots[name].slot_type, FreeTextSlot):
            texts = value if isinstance(value, list) else [str(value)]
            for index, text in enumerate(texts):
                if (edited := edit_text(text)) != text:
                    edits.append({name: [*texts[:index], edited, *texts[index + 1 :]] if value is texts else edited})
    return edits[0] if len(edits) == 1 else None


def _splice_tokens(tokens: Tokens, span: range, correction: Tokens) -> str:
    return " ".join(detokenize(part) for part in (tokens[: span.start], correction, tokens[span.stop :]) if part)


def _find_noun_phrase_span(tokens: Tokens, correction: Tokens) -> range | None:
    """Find the phrase that ends in the correction's noun and, like it, starts with a determiner or a number."""

    def is_opener(token: Token) -> bool:
        return token.text in lexicon.DETERMINERS or NUMBER.parse(token.text) is not None

    noun = lexicon.stem_word(correction[-1].text)
    ends = [index for index, token in enumerate(tokens) if lexicon.stem_word(token.text) == noun]
    if len(ends) != 1 or not is_opener(correction[0]):
        return None
    starts = [
        index for index in range(max(0, ends[0] - _MAX_CORRECTION_WORDS + 1), ends[0]) if is_opener(tokens[index])
    ]
    return range(starts[-1], ends[0] + 1) if starts else None


def _find_anchored_span(tokens: Tokens, correction: Tokens, is_explicit: bool) -> range | None:
    """Find the span that starts with the correction's first word: "level five" replaces "level four"."""
    if not (is_explicit and 1 < len(correction) <= _MAX_CORRECTION_WORDS):
        return None
    starts = [index for index in range(1, len(tokens) - 1) if tokens[index].text == correction[0].text]
    return range(starts[-1], len(tokens)) if starts and len(tokens) - starts[-1] <= _MAX_CORRECTION_WORDS else None


def _find_entity_span(tokens: Tokens, correction: Tokens) -> range | None:
    """Find the last value of the correction's type. Adjacent tokens with digits count as one: "555 0134"."""
    if all(_has_digit(token.text) for token in correction) and (
        digit_indices := [index for index, token in enumerate(tokens) if _has_digit(token.text)]
    ):
        start = digit_indices[-1]
        while start - 1 in digit_indices:
            start -= 1
        return range(start, digit_indices[-1] + 1)
    for grammar in (NUMBER, DURATION, MOMENT):
        if grammar.parse(join_normalized(correction)) is not None and (
            spans := grammar.find_spans(get_token_texts(tokens))
        ):
            keeps_preposition = (
                tokens[spans[-1].start].text in repair_cues.TIME_PREPOSITIONS
                and correction[0].text not in repair_cues.TIME_PREPOSITIONS
            )
            return range(spans[-1].start + keeps_preposition, spans[-1].end)
    return None


def _find_final_span(tokens: Tokens, correction: Tokens) -> range | None:
    """Find the last proper noun for a proper noun, else the complement of a copula, else the last word for one word."""
    proper_nouns = [index for index in range(1, len(tokens)) if tokens[index].surface.istitle()]
    proper_nouns = [index for index in proper_nouns if tokens[index].text.partition("'")[0] != "i"]
    if len(correction) == 1 and correction[0].surface.istitle() and proper_nouns:
        index = proper_nouns[-1]
        return None if "'" in tokens[index].text and "'" not in correction[0].text else range(index, index + 1)
    if len(correction) == 1 and len(tokens) > 1:
        return range(len(tokens) - 1, len(tokens))
    copulas = [index for index in range(1, len(tokens) - 1) if tokens[index].text in lexicon.COPULAS]
    return range(copulas[-1] + 1, len(tokens)) if copulas and len(correction) <= _MAX_CORRECTION_WORDS else None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
