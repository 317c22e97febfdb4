"""Similarity of an utterance to a taught phrase. The constants are tuned with `python -m benchmarks.teaching`."""

import re
from collections.abc import Collection

import numpy as np

from assistant.embeddings.encoder import Encoder
from assistant.language.en import control_acts
from assistant.language.en.lexicon import extract_keywords, extract_stems
from assistant.language.en.numbers import NUMBER
from assistant.nlu.dialogue_acts import EXACT_MATCH_THRESHOLD, EXECUTE_THRESHOLD, IntentHypothesis
from assistant.nlu.intent_ranker import IntentRanker
from assistant.nlu.models.out_of_scope import OUT_OF_SCOPE
from assistant.text.tokens import Tokens, get_token_texts, join_normalized

OVERRIDE_SIMILARITY = 0.8  # From this similarity up, a lesson overrides any classifier prediction.
EXECUTE_SIMILARITY = 0.68  # From this similarity up, a lesson is executed.
CONFIRM_SIMILARITY = 0.6  # From this similarity up, the user is asked to confirm.

_TYPICAL_COMPETITOR_COSINE = 0.5  # The typical cosine of a sentence to its nearest training example.
_MIN_COMPETITOR_COSINE = 0.42
_COMPETITOR_WEIGHT = 0.3
_UNRELATED_WORD_COSINE = 0.42  # Below this cosine, two words are unrelated.
_SUBSTITUTION_PENALTY = 0.1
_PARAPHRASE_COSINE = 0.75  # From this cosine up, a sentence is a paraphrase of a training example.
_QUESTION_PARAPHRASE_COSINE = 0.47  # Lower, because chat questions vary too much for any example to be as close.
_RELATED_COSINE = 0.25  # From this cosine up, a phrase and a command are related.

# Antonyms are as close in embedding space as synonyms, so they are listed explicitly.
_ANTONYM_PATTERNS = [
    tuple(re.compile(rf"\b(?:{pole})\b") for pole in pair.split(" / "))
    for pair in (
        r"up|high\w*|rais\w+|increas\w+|more|max\w* / down|low\w*|decreas\w+|reduc\w+|less|min|minimum",
        r"on|start\w*|begin\w*|resum\w+ / off|stop\w*|end|ends|finish\w*|paus\w+",
        r"loud\w*|nois\w+|deafening / quiet\w*|soft\w*|faint\w*|silent",
        r"bright\w*|light|lighter|blinding / dark\w*|dim\w*|gloomy",
        r"open\w*|show\w*|unlock\w* / clos\w+|shut\w*|hid\w+|lock\w*",
        r"next|forwards?|ahead|after|later / previous|back|backwards?|before|earlier|last",
        r"add\w*|plus|longer / remov\w+|delet\w+|minus|shorter",
        r"hot\w*|warm\w* / cold\w*|cool\w*|chilly|freezing",
        r"fast\w*|quick\w* / slow\w*",
        r"full / empty",
        r"like|lov\w+|good|great|best|amazing|awesome|brilliant|nice|favou?rite"
        r" / dislike|hat\w+|bad|awful|terrible|worst|rubbish|garbage|horrible|sucks|boring",
        r"morning|awake|wak\w+ / night\w*|goodnight|evening|asleep|sleep\w*|bed\w*",
        r"hello|arriv\w+|back|home|in / goodbye|bye|leav\w+|away|out",
    )
]
_NEGATION = re.compile(r"\b(?:not|never|no|cannot|\w+n't|barely|hardly|impossible|unable)\b")


def score_phrase_similarity(
    ranker: IntentRanker, tokens: Tokens, phrase: Tokens, cosine: float, intent_names: Collection[str]
) -> float:
    """Return `cosine` adjusted for the nearest competing intent and for substituted keywords; 0 on a contradiction.

    `intent_names` are the intents of `phrase`, which do not count as competitors.
    """
    if cosine < CONFIRM_SIMILARITY - _COMPETITOR_WEIGHT * (
        _TYPICAL_COMPETITOR_COSINE - _MIN_COMPETITOR_COSINE
    ) or contradicts_phrase(tokens, phrase):
        return 0
    competitor_cosine = max(
        [
            _MIN_COMPETITOR_COSINE,
            *(
                similarity
                for label, similarity in _compute_label_similarities(ranker, tokens).items()
                if label not in intent_names
            ),
        ]
    )
    return (
        cosine
        - _COMPETITOR_WEIGHT * (competitor_cosine - _TYPICAL_COMPETITOR_COSINE)
        - _SUBSTITUTION_PENALTY * _has_unrelated_substitution(ranker.encoder, tokens, phrase)
    )


def is_reliable_hypothesis(ranker: IntentRanker, tokens: Tokens, hypothesis: IntentHypothesis) -> bool:
    """Return whether evidence other than classifier confidence supports `hypothesis`.

    The confidence alone is insufficient, because it is high for idioms too.
    """
    if hypothesis.is_tentative or hypothesis.confidence < EXECUTE_THRESHOLD:
        return False
    return (
        hypothesis.confidence >= EXACT_MATCH_THRESHOLD
        or mentions_skill_name(tokens, hypothesis)
        or _compute_label_similarities(ranker, tokens).get(hypothesis.intent.name, 0) >= _PARAPHRASE_COSINE
    )


def mentions_skill_name(tokens: Tokens, hypothesis: IntentHypothesis) -> bool:
    return extract_stems(hypothesis.intent.skill) <= extract_stems(join_normalized(tokens))


def is_typical_chat(ranker: IntentRanker, tokens: Tokens, command: str) -> bool:
    """Return whether `tokens` are typical chat, such as "tell me a joke", rather than a phrasing of `command`."""
    if _compute_label_similarities(ranker, tokens)[OUT_OF_SCOPE] < (
        _QUESTION_PARAPHRASE_COSINE if control_acts.is_question(tokens) else _PARAPHRASE_COSINE
    ):
        return False
    has_name = any(token.surface.istitle() and token.text != "i" for token in tokens[1:])
    return has_name or not are_related(ranker.encoder, join_normalized(tokens), command)


def are_related(encoder: Encoder, phrase: str, command: str) -> bool:
    return bool(encoder.encode_cached(phrase) @ encoder.encode_cached(command) >= _RELATED_COSINE)


def is_question_about_phrase(tokens: Tokens, phrase: Tokens) -> bool:
    """Return whether `tokens` are a question and `phrase` is not. "What a racket" is not a question."""
    is_exclamation = get_token_texts(tokens[:2]) in (("what", "a"), ("what", "an"))
    return control_acts.is_question(tokens) and not is_exclamation and not control_acts.is_question(phrase)


def contradicts_phrase(tokens: Tokens, phrase: Tokens) -> bool:
    """Return whether `tokens` differ from `phrase` in negation, how-to form, numbers or antonym polarity."""
    input_text, phrase_text = join_normalized(tokens), join_normalized(phrase)
    if (control_acts.extract_negated_command(tokens) and not control_acts.extract_negated_command(phrase)) or (
        control_acts.is_how_to_question(tokens) and not control_acts.is_how_to_question(phrase)
    ):
        return True
    if _extract_numbers(tokens) != _extract_numbers(phrase):
        return True
    if bool(_NEGATION.search(input_text)) != bool(_NEGATION.search(phrase_text)):
        input_keywords, phrase_keywords = (
            set(extract_keywords(_NEGATION.sub("", text))) - {"more", "longer"} for text in (input_text, phrase_text)
        )
        # With different keywords, the two may be synonymous: "too dark", "not bright enough".
        return input_keywords <= phrase_keywords or phrase_keywords <= input_keywords
    return any(_get_polarity(input_text, pair) * _get_polarity(phrase_text, pair) < 0 for pair in _ANTONYM_PATTERNS)


def _compute_label_similarities(ranker: IntentRanker, tokens: Tokens) -> dict[str, float]:
    return ranker.model.classifier.compute_max_similarities(ranker.encoder.encode_sentence(get_token_texts(tokens)))


def _has_unrelated_substitution(encoder: Encoder, tokens: Tokens, phrase: Tokens) -> bool:
    """Detect a keyword replaced by an unrelated one: "the cat's on the sofa" for "the cat's on the keyboard"."""
    input_keywords, phrase_keywords = (
        set(extract_keywords(join_normalized(tokens))),
        set(extract_keywords(join_normalized(phrase))),
    )
    if input_keywords <= phrase_keywords or phrase_keywords <= input_keywords:
        return False
    cosines = np.array(
        [
            [encoder.encode_cached(input_word) @ encoder.encode_cached(phrase_word) for input_word in input_keywords]
            for phrase_word in phrase_keywords
        ]
    )
    return bool(max(cosines.max(axis=0).min(), cosines.max(axis=1).min()) < _UNRELATED_WORD_COSINE)


def _get_polarity(text: str, antonym_pair: tuple[re.Pattern[str], ...]) -> int:
    return bool(antonym_pair[0].search(text)) - bool(antonym_pair[1].search(text))


def _extract_numbers(tokens: Tokens) -> list[float]:
    return [
        span.value
        for span in NUMBER.find_spans(get_token_texts(tokens))
        if join_normalized(tokens[span.start : span.end]) != "one"
    ]
