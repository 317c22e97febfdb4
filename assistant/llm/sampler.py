"""Token sampling with top-k, top-p, logit penalties and a repetition penalty that spares numbers and quotations.

llama.cpp's sampler chain cannot express these rules: its penalties do not depend on a token's text or probability.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from assistant.embeddings.arrays import compute_softmax
from assistant_models.catalog import find_entry_by_file

_REPETITION_NGRAM_SIZE = 4  # A repetition of more tokens than this is penalized, in proportion to its length.
_LOOP_NGRAM_SIZE = 48  # The same, for text that may repeat whole lines.
_REPETITION_PENALTY = 2.5
# A name, refrain or quotation is repeated with near certainty. So is a degenerate loop, but for more tokens.
_CERTAIN_PROBABILITY = 0.9
_MAX_CERTAIN_REPEAT_TOKENS = 48
# Enough to change an open choice, such as a film. A ban would also change facts that the model is certain of.
_REJECTED_TOKEN_PENALTY = 2.5
_MIN_EXTRA_TOKENS = 5  # A reply that duplicates a rejected reply must continue for this many tokens.
_WORD_START_PATTERN = re.compile(rb"(?s).?\s[A-Za-z]")  # Matches the previous byte, followed by a token.
_NUMBER_END_PATTERN = re.compile(rb"\d[.,]?\Z")


@dataclass(frozen=True)
class SamplingParameters:
    temperature: float = 0.4
    top_p: float = 0.9
    top_k: int = 40
    seed: int | None = 0


def get_recommended_sampling(model_path: Path) -> SamplingParameters:
    """Return the catalogue's parameters for the model, or the defaults for a model that is not in the catalogue."""
    entry = find_entry_by_file(model_path)
    return SamplingParameters(**entry.sampling) if entry else SamplingParameters()


class TokenSampler:
    """Samples one reply. Lowers the logits of `penalized_tokens`, and never ends on one of `rejected_replies`.

    `decode_token` returns a token's bytes; by default, every token is a word. The repetition penalty applies only where
    a word starts, so that it cannot alter a number, an identifier, punctuation or indentation.
    """

    def __init__(
        self,
        parameters: SamplingParameters,
        end_tokens: Sequence[int] = (),
        rejected_replies: Sequence[list[int]] = (),
        penalized_tokens: Collection[int] = (),
        decode_token: Callable[[int], bytes] = lambda _: b" word",
        allows_repetition: bool = False,
    ) -> None:
        self._decode_token = decode_token
        self._end_tokens = list(end_tokens)
        self._rejected_replies = rejected_replies
        self._penalized_tokens = list(penalized_tokens)
        self._parameters = parameters
        self._ngram_size = _LOOP_NGRAM_SIZE if allows_repetition else _REPETITION_NGRAM_SIZE
        self._rng = np.random.default_rng(parameters.seed)
        self._generated_tokens: list[int] = []
        self._ngram_continuations: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        self._repetition_length = 0  # Length in tokens of the current repetition.

    def sample_token(self, logits: NDArray[np.float32], allow_end: bool = True) -> int:
        logits = logits.copy()
        if not allow_end or any(self._duplicates_reply(reply) for reply in self._rejected_replies):
            logits[self._end_tokens] = -np.inf
        logits[self._penalized_tokens] -= _REJECTED_TOKEN_PENALTY
        continuations = self._ngram_continuations[tuple(self._generated_tokens[-self._ngram_size :])]
        last_pieces = [self._decode_token(token) for token in self._generated_tokens[-2:]]
        previous_piece = last_pieces[-1] if last_pieces else b""
        # The digits of a number are not a stylistic choice, so neither the penalty nor the temperature applies.
        is_in_number = _NUMBER_END_PATTERN.search(b"".join(last_pieces))
        if not is_in_number and (repeated_tokens := self._select_penalized(continuations, logits, previous_piece)):
            np.subtract.at(logits, repeated_tokens, _REPETITION_PENALTY * (1 + self._repetition_length))
        is_greedy = is_in_number or not self._parameters.temperature
        token = int(logits.argmax()) if is_greedy else self._sample_with_temperature(logits)
        self._repetition_length = self._repetition_length + 1 if token in continuations else 0
        continuations.append(token)
        self._generated_tokens.append(token)
        return token

    def _select_penalized(
        self, continuations: list[int], logits: NDArray[np.float32], previous_piece: bytes
    ) -> list[int]:
        """Return the `continuations` to penalize, each once for every time that it followed the current n-gram."""
        word_tokens = {
            token
            for token in set(continuations)
            if _WORD_START_PATTERN.match(previous_piece[-1:] + self._decode_token(token))
        }
        top_token = int(logits.argmax())
        if top_token in word_tokens and self._repetition_length < _MAX_CERTAIN_REPEAT_TOKENS:
            probability = 1 / np.exp(logits - logits[top_token]).sum()
            if probability >= _CERTAIN_PROBABILITY:
                word_tokens.remove(top_token)
        return [token for token in continuations if token in word_tokens]

    def _duplicates_reply(self, reply: list[int]) -> bool:
        return (
            self._generated_tokens[: len(reply)] == reply
            and len(self._generated_tokens) < len(reply) + _MIN_EXTRA_TOKENS
        )

    def _sample_with_temperature(self, logits: NDArray[np.float32]) -> int:
        top_k = min(self._parameters.top_k, len(logits))
        candidates = np.argpartition(logits, -top_k)[-top_k:]
        candidates = candidates[np.argsort(-logits[candidates])]
        probabilities = compute_softmax(logits[candidates] / np.float32(self._parameters.temperature))
        cumulative = np.cumsum(probabilities)
        nucleus_mass = cumulative[cumulative - probabilities < self._parameters.top_p][-1]
        return int(candidates[np.searchsorted(cumulative, self._rng.random() * nucleus_mass)])
