"""Self-instruct: select seed examples for the LLM to paraphrase, and filter its paraphrases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import zip_longest

from assistant.errors import HarkenError
from assistant.nlu.dialogue_acts import EXECUTE_THRESHOLD, IntentHypothesis
from assistant.nlu.slot_types import EntitySlot, FreeTextSlot
from assistant.teaching.lesson_matcher import get_top_hypotheses
from assistant.teaching.lessons import extract_content_tokens
from assistant.teaching.parser import UtteranceParser
from assistant.teaching.placeholders import find_value_span
from assistant.teaching.similarity import contradicts_phrase
from assistant.text.tokens import Tokens, get_token_texts, join_normalized

_SEED_COUNT = 6
_MIN_SEED_SIMILARITY = 0.5  # The minimum cosine between a paraphrase and its seed.
_DUPLICATE_OVERLAP_THRESHOLD = 0.8  # From this word overlap up, a paraphrase duplicates an earlier one.


@dataclass(frozen=True)
class Suggestion:
    phrase: str
    meaning: str


def select_seed_examples(parser: UtteranceParser, name: str) -> list[IntentHypothesis]:
    """Return the first examples of the command or skill `name`, each as the `transcript` of its parse."""
    intents = [
        intent
        for intent in parser.intent_ranker.intents.values()
        if name in (intent.name, intent.skill) and intent.examples
    ]
    if not intents:
        skill_names = sorted({intent.skill for intent in parser.intent_ranker.intents.values() if intent.examples})
        raise HarkenError(
            f"No skill or command with examples is called {name}. The skills are: {', '.join(skill_names)}."
        )
    seeds: dict[str, IntentHypothesis] = {}
    for templates in zip_longest(*(intent.templates[:_SEED_COUNT] for intent in intents)):
        for intent, template in zip(intents, templates, strict=True):
            hypotheses = get_top_hypotheses(parser.parse_without_lessons(template.display_text)) if template else []
            if [hypothesis.intent for hypothesis in hypotheses] == [intent] and not hypotheses[0].first_missing_slot:
                seeds[template.display_text] = replace(hypotheses[0], transcript=template.display_text)
    return list(seeds.values())[: max(_SEED_COUNT, len(intents))]


def filter_paraphrases(parser: UtteranceParser, name: str, paraphrases: Sequence[str]) -> list[Suggestion]:
    """Keep the paraphrases that are new, preserve the slot values of the nearest seed, and parse as no command."""
    examples, encode = select_seed_examples(parser, name), parser.intent_ranker.encoder.encode
    vectors = encode([join_normalized(extract_content_tokens(example.transcript)) for example in examples])
    suggestions: list[Suggestion] = []
    for text in paraphrases:
        tokens = extract_content_tokens(text)
        if any(
            hypothesis.confidence >= EXECUTE_THRESHOLD and not hypothesis.is_tentative
            for hypothesis in get_top_hypotheses(parser.parse_without_context(text))
        ):
            continue
        cosines = vectors @ encode([join_normalized(tokens)])[0]
        cosine, example = max(zip(cosines, examples, strict=True), key=lambda pair: pair[0], default=(0, None))
        overlaps = (
            SequenceMatcher(
                None, get_token_texts(tokens), get_token_texts(extract_content_tokens(other.phrase))
            ).ratio()
            for other in suggestions
        )
        if (
            example
            and cosine >= _MIN_SEED_SIMILARITY
            and _preserves_meaning(example, tokens)
            and max(overlaps, default=0) < _DUPLICATE_OVERLAP_THRESHOLD
        ):
            suggestions.append(Suggestion(text.strip(), example.transcript))
    return suggestions


def _preserves_meaning(example: IntentHypothesis, tokens: Tokens) -> bool:
    original = extract_content_tokens(example.transcript)
    for slot, value in example.values.items():
        slot_type = example.intent.slots[slot].slot_type
        if isinstance(slot_type, FreeTextSlot) and not find_value_span(value, tokens):
            return False
        if isinstance(slot_type, EntitySlot):
            actual_values, expected_values = (
                [span.value for span in slot_type.find_spans(get_token_texts(text))] for text in (tokens, original)
            )
            if actual_values != expected_values:
                return False
    return not contradicts_phrase(tokens, original)
