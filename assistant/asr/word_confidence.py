"""Convert the probabilities of tokens to confidences of words."""

import math
from collections.abc import Iterable, Mapping

from faster_whisper.tokenizer import Tokenizer

from assistant.asr.decode_result import Tokens
from assistant.text.tokens import split_words


def compute_word_confidences(
    tokenizer: Tokenizer, tokens: Tokens, token_probabilities: Iterable[float]
) -> Mapping[str, float]:
    """Return the probability of each folded word of `tokens`. A repeated word gets its lowest probability."""
    confidences: dict[str, float] = {}
    remaining_probabilities = iter(token_probabilities)
    for text, word_tokens in zip(*tokenizer.split_to_word_tokens(list(tokens)), strict=True):
        # The punctuation in "4.5" competes with another spelling of the same speech, "4 and a half".
        probability = math.prod(
            token_probability
            for token, token_probability in zip(word_tokens, remaining_probabilities, strict=False)
            if split_words(tokenizer.decode([token]))
        )
        for word in split_words(text):
            confidences[word] = min(probability, confidences.get(word, 1.0))
    return confidences
