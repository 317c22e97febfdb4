"""Log-likelihood scoring of text continuations. Runs in a dedicated worker process."""

from collections.abc import Iterator, Sequence

from scipy.special import log_softmax

from assistant.embeddings.arrays import FloatArray
from assistant.llm.base import MIN_CONTEXT_TOKENS
from assistant.llm.llama_engine import LlamaEngine

_MAX_PART_TOKENS = MIN_CONTEXT_TOKENS // 2  # For a text and for its continuation.


class LogLikelihoodScorer(LlamaEngine):
    def score_continuations(self, text: str, continuations: Sequence[str]) -> Iterator[float | None]:
        """Yield the log-probability of each continuation of `text`."""
        for log_probabilities in self.score_continuation_tokens(text, continuations):
            yield None if log_probabilities is None else sum(log_probabilities)

    def score_continuation_tokens(self, text: str, continuations: Sequence[str]) -> Iterator[list[float] | None]:
        """Yield the log-probabilities of each continuation's tokens. The KV cache of `text` is reused."""
        text_tokens = self._template.tokenize_plain_text(text)
        context_tokens = text_tokens[-_MAX_PART_TOKENS:]
        yield from self._evaluate_tokens(context_tokens)
        first_logits = self._get_logits().copy()
        for continuation in continuations:
            tokens = self._template.tokenize_plain_text(text + continuation)[len(text_tokens) :][:_MAX_PART_TOKENS]
            # A no-op unless the model is recurrent.
            yield from self._evaluate_tokens(context_tokens, needs_logits=False)
            rows = [first_logits, *self._compute_token_logits(tokens[:-1])]
            yield [float(log_softmax(logits)[token]) for logits, token in zip(rows, tokens, strict=False)]

    def _compute_token_logits(self, tokens: list[int]) -> list[FloatArray]:
        """Return the logits after each of `tokens`, and restore the KV cache.

        `Llama.eval` keeps only the last logits, unless it allocates a buffer for the entire context.
        """
        llama, rows = self._llama, list[FloatArray]()
        for start in range(0, len(tokens), llama.n_batch):
            batch = tokens[start : start + llama.n_batch]
            llama._batch.set_batch(batch, llama.n_tokens + start, logits_all=True)
            llama._ctx.decode(llama._batch)
            rows += [self._get_logits(index).copy() for index in range(len(batch))]
        self._kv_cache.truncate(llama.n_tokens)
        return rows
