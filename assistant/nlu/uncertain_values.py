"""Find the slot value that rests on a word that speech recognition was unsure of."""

from collections.abc import Iterator, Set

from assistant.events import SpokenValue
from assistant.language.en.lexicon import is_function_word
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import IntentHypothesis
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot
from assistant.text.tokens import detokenize, get_token_texts, split_words

# Longer text nearly always holds an uncertain word, and is more effort to repeat than to correct afterwards.
_MAX_CONFIRMED_WORDS = 15


def find_uncertain_value(hypothesis: IntentHypothesis, uncertain_words: Set[str]) -> SpokenValue | None:
    """Return the first value of `hypothesis` that contains one of `uncertain_words`.

    A function word counts only in verbatim text.
    """
    if not uncertain_words:
        return None
    for value in _iter_spoken_values(hypothesis):
        words = split_words(value.phrase)
        slot_type = hypothesis.intent.slots[value.slot].slot_type
        is_verbatim = isinstance(slot_type, FreeTextSlot) and slot_type.is_verbatim
        if len(words) <= _MAX_CONFIRMED_WORDS and any(
            word in uncertain_words and (is_verbatim or not is_function_word(word)) for word in words
        ):
            return value
    return None


def _iter_spoken_values(hypothesis: IntentHypothesis) -> Iterator[SpokenValue]:
    tokens = tokenize(hypothesis.transcript)
    for slot, value in hypothesis.values.items():
        match slot_type := hypothesis.intent.slots[slot].slot_type:
            case FreeTextSlot():
                yield SpokenValue(slot, ", ".join(value) if isinstance(value, list) else str(value))
            case EntitySlot():
                for span in slot_type.find_spans(get_token_texts(tokens)):
                    if span.value == value:
                        yield SpokenValue(slot, detokenize(tokens[span.start : span.end]))
