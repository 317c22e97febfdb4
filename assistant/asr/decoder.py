"""Speculative beam search with Whisper's decoder on the CPU.

A pass through the decoder is bound by reading its weights, so it costs little more for many tokens than for one. Every
evaluated prefix is a node of one tree, which lets a pass verify a whole draft or extend all beams.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from faster_whisper.tokenizer import Tokenizer

from assistant.asr.decode_result import Tokens
from assistant.asr.graphs import HEAD_SIZE, open_decoder_session, open_memory_session
from assistant.asr.weights import map_weights, read_rows
from assistant.audio.frames import Samples
from assistant.runtime.onnx_session import create_cancellable_run_options

_CANDIDATES_PER_NODE = 6
_BEAM_MARGIN = 5.0  # A hypothesis whose log probability is this far below the best one's is pruned.
_MAX_OMITTED_TOKENS = 4


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tokens = ()  # Without the end token.
    log_probabilities: tuple[float, ...] = ()  # Of each token, then of the end token if the hypothesis is finished.

    @property
    def is_finished(self) -> bool:
        return len(self.log_probabilities) > len(self.tokens)

    @property
    def log_probability(self) -> float:
        return sum(self.log_probabilities)

    @property
    def confidence(self) -> float:
        return math.exp(self.log_probability / max(len(self.tokens), 1))


class Decoder:
    def __init__(
        self, model_path: Path, tokenizer: Tokenizer, suppressed_tokens: Sequence[int], thread_count: int
    ) -> None:
        self.tokenizer = tokenizer
        self.suppressed_tokens = list(suppressed_tokens)
        self.suppressed_first_tokens = [tokenizer.eot, *tokenizer.encode(" ")]
        self._memory_session = open_memory_session(map_weights(model_path), thread_count)
        self._session = open_decoder_session(map_weights(model_path), thread_count)
        self._weights = map_weights(model_path)  # In a new mapping, only the embeddings in use become resident.

    def project_states(self, states: Samples) -> list[Samples]:
        """Return the cross-attention keys and values for the encoder's `states`."""
        return list(self._memory_session.run(None, {"states": states}, create_cancellable_run_options()))

    def evaluate_tokens(
        self, tokens: list[int], positions: list[int], inputs: dict[str, Samples]
    ) -> tuple[Samples, list[Samples]]:
        """Return the logits and the extended KV cache. `open_decoder_session` describes the other `inputs`."""
        embeddings = read_rows(self._weights, "decoder/embeddings/weight", tokens)
        embeddings += read_rows(self._weights, "decoder/position_encodings/encodings", positions)
        logits, *cache = self._session.run(None, inputs | {"embeddings": embeddings}, create_cancellable_run_options())
        return logits, cache


class PrefixTree:
    """The token sequences evaluated against one utterance, whose cross-attention keys and values are `memory`."""

    def __init__(self, decoder: Decoder, memory: list[Samples]) -> None:
        self.pass_count = 0
        self._decoder = decoder
        self._memory = {f"memory_{index}": tensor for index, tensor in enumerate(memory)}
        self._cache: list[Samples] = [np.zeros((len(tensor), 0, HEAD_SIZE), np.float32) for tensor in memory]
        self._cache_indices: dict[Tokens, list[int]] = {(): []}  # The cache entries of each token of a prefix.
        self._candidates: dict[Tokens, list[tuple[int, float]]] = {}  # (next token, log probability), best first.
        self._start_probabilities: dict[Tokens, Samples] = {}  # Of each token after the start token.

    def search_beams(
        self, prompt: Tokens, beam_size: int, max_tokens: int, draft: Tokens = ()
    ) -> Generator[None, None, list[Hypothesis]]:
        """Yield after each step; return the best continuations of `prompt`, best first.

        `draft` is a predicted continuation. It does not affect the result, but its correct prefix needs only one pass.
        """
        self._evaluate_sequences(prompt, [draft[:max_tokens]])
        beams = [Hypothesis()]
        finished: list[Hypothesis] = []
        while beams and len(finished) < beam_size and len(beams[0].tokens) < max_tokens:
            if self._evaluate_sequences(prompt, [beam.tokens for beam in beams]):
                yield None
            candidates = [candidate for beam in beams for candidate in self._extend_hypothesis(prompt, beam)]
            candidates.sort(key=lambda candidate: -candidate.log_probability)
            threshold = max(hypothesis.log_probability for hypothesis in (candidates[0], *finished)) - _BEAM_MARGIN
            candidates = [candidate for candidate in candidates if candidate.log_probability > threshold]
            finished += [candidate for candidate in candidates[:beam_size] if candidate.is_finished]
            beams = [candidate for candidate in candidates if not candidate.is_finished][:beam_size]
            finished = [hypothesis for hypothesis in finished if not (beams and _is_premature(hypothesis, beams[0]))]
        return sorted(finished or beams, key=lambda hypothesis: -hypothesis.confidence)[:beam_size]

    def predict_start_tokens(self, prompt: Tokens) -> Samples:
        """Return the distribution after the start token of `prompt`, where Whisper names the language or no speech."""
        self._evaluate_sequences(prompt, [()])
        return self._start_probabilities[prompt[: prompt.index(self._decoder.tokenizer.sot) + 1]]

    def _extend_hypothesis(self, prompt: Tokens, hypothesis: Hypothesis) -> Iterable[Hypothesis]:
        for token, log_probability in self._candidates[prompt + hypothesis.tokens]:
            tokens = hypothesis.tokens if token == self._decoder.tokenizer.eot else (*hypothesis.tokens, token)
            yield Hypothesis(tokens, (*hypothesis.log_probabilities, log_probability))

    def _evaluate_sequences(self, prompt: Tokens, continuations: Iterable[Tokens]) -> bool:
        """Add the missing prefixes of the `continuations` of `prompt` in one pass; return whether there were any."""
        cached_count = len(self._cache_indices) - 1
        prefixes: list[Tokens] = []
        for sequence in (prompt + continuation for continuation in continuations):
            known_length = next(size for size in range(len(sequence), -1, -1) if sequence[:size] in self._cache_indices)
            for length in range(known_length + 1, len(sequence) + 1):
                parent_indices = self._cache_indices[sequence[: length - 1]]
                self._cache_indices[sequence[:length]] = [*parent_indices, cached_count + len(prefixes)]
                prefixes.append(sequence[:length])
        if not prefixes:
            return False
        mask = np.full((len(prefixes), cached_count + len(prefixes)), -np.inf, np.float32)
        for mask_row, prefix in zip(mask, prefixes, strict=True):
            mask_row[self._cache_indices[prefix]] = 0
        output_indices = [
            index
            for index, prefix in enumerate(prefixes)
            if len(prefix) >= len(prompt) or prefix[-1] == self._decoder.tokenizer.sot
        ]
        cache = {f"cache_{index}": tensor for index, tensor in enumerate(self._cache)}
        logits, self._cache = self._decoder.evaluate_tokens(
            [prefix[-1] for prefix in prefixes],
            [len(prefix) - 1 for prefix in prefixes],
            self._memory | cache | {"mask": mask, "output_indices": np.array(output_indices, np.int64)},
        )
        for index, row in zip(output_indices, logits, strict=True):
            self._store_prediction(prefixes[index], row, len(prefixes[index]) - len(prompt))
        self.pass_count += 1
        return True

    def _store_prediction(self, prefix: Tokens, logits: Samples, generated_count: int) -> None:
        if generated_count < 0:
            self._start_probabilities[prefix] = np.exp(logits - _compute_log_sum_exp(logits))
            return
        logits[self._decoder.suppressed_tokens] = -np.inf
        if generated_count == 0:
            logits[self._decoder.suppressed_first_tokens] = -np.inf
        tokens = np.flatnonzero(logits > logits.max() - _BEAM_MARGIN)
        tokens = tokens[np.argsort(-logits[tokens])[:_CANDIDATES_PER_NODE]]
        log_probabilities = logits[tokens] - _compute_log_sum_exp(logits)
        self._candidates[prefix] = list(zip(tokens.tolist(), log_probabilities.tolist(), strict=True))


def _is_premature(finished: Hypothesis, best_beam: Hypothesis) -> bool:
    """Return whether `finished` ended before the speech did. Being short, it would outscore and prune every beam."""
    is_outgrown = len(best_beam.tokens) > len(finished.tokens) + _MAX_OMITTED_TOKENS
    return is_outgrown and best_beam.confidence > finished.confidence


def _compute_log_sum_exp(logits: Samples) -> float:
    maximum = float(logits.max())
    return maximum + math.log(np.exp(logits - maximum).sum())
