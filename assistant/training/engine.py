"""The llama.cpp engine for self-instruct and the gate. Runs in a worker process."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import llama_cpp
import numpy as np
from scipy.special import log_softmax

from assistant.errors import HarkenError
from assistant.evaluation.response_quality.likelihood_scorer import LogLikelihoodScorer
from assistant.llm.base import Message
from assistant.training.model import ModelInfo


class TrainingEngine(LogLikelihoodScorer):
    """Runs with the adapter that `select_adapter` names, whichever one is active."""

    _adapter_path: Path | None = None

    def select_adapter(self, path: Path | None) -> None:
        self._adapter_path = path
        self._refresh_adapter()
        if self._lora_slot.is_damaged:
            raise HarkenError(f"llama.cpp cannot load the adapter {path}.")

    def get_model_info(self) -> ModelInfo:
        return ModelInfo(
            self._llama.metadata["general.architecture"], llama_cpp.llama_model_n_params(self._llama.model)
        )

    def render_prompt(self, messages: Sequence[Message]) -> str:
        """Return the text that the model reads before its reply, with the control tokens spelled out."""
        return self._llama.detokenize(self._template.tokenize_prompt(messages), special=True).decode(errors="replace")

    def count_tokens(self, text: str) -> int:
        return len(self._llama.tokenize(text.encode(errors="replace"), special=True))

    def score_reply(self, messages: Sequence[Message], reply: str) -> Iterator[float | None]:
        """Yield the mean log-probability of the tokens of `reply`."""
        prompt_tokens = self._template.tokenize_prompt(messages)
        reply_tokens = self._llama.tokenize(reply.encode(errors="replace"), add_bos=False)
        self._kv_cache.reserve_tokens(len(prompt_tokens) + len(reply_tokens))
        tokens, log_probabilities = prompt_tokens + reply_tokens, []
        for start in range(len(prompt_tokens), len(tokens), self._llama.n_batch):
            targets = tokens[start : start + self._llama.n_batch]
            yield from self._evaluate_tokens(tokens[: start - 1], needs_logits=False)
            self._kv_cache.truncate(start - 1)
            logits = np.vstack(self._compute_token_logits(tokens[start - 1 : start - 1 + len(targets)]))
            log_probabilities += log_softmax(logits, axis=1)[np.arange(len(targets)), targets].tolist()
        yield float(np.mean(log_probabilities))

    def _find_adapter_path(self) -> Path | None:
        return self._adapter_path
