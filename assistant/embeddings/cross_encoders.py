"""Small models that read two texts together: a reranker, an entailment classifier and an answer extractor."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from tokenizers import Encoding, Tokenizer

from assistant.embeddings.arrays import FloatArray, compute_softmax
from assistant.errors import HarkenError
from assistant.events import DownloadProgress, EventCallback, Notice
from assistant.paths import get_models_directory
from assistant_models import ModelError, ModelStore

MAX_PAIR_TOKENS = 384  # The longer text of a pair is truncated to fit.
_MAX_ANSWER_TOKENS = 40


class CrossEncoder:
    """Thread-safe. Pairs are run one at a time, because padding costs more than batching saves on a CPU."""

    catalog_name: ClassVar[str]

    def __init__(self, model_directory: Path) -> None:
        import ctranslate2

        try:
            self._encoder = ctranslate2.Encoder(str(model_directory))
            self._tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json"))
            with np.load(model_directory / "head.npz") as head:
                self._head_weight, self._head_bias = head["weight"], head["bias"]
        except Exception as error:  # Neither tokenizers nor ctranslate2 has a narrower base class.
            raise HarkenError(f"The cross-encoder in {model_directory} could not be loaded: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_PAIR_TOKENS)

    def _run_encoder(self, encoding: Encoding) -> Any:
        return self._encoder.forward_batch([encoding.ids], token_type_ids=[encoding.type_ids])

    def _apply_head(self, hidden_states: Any) -> FloatArray:
        logits: FloatArray = np.array(hidden_states)[0] @ self._head_weight.T + self._head_bias
        return logits

    def _classify_pair(self, first_text: str, second_text: str) -> FloatArray:
        return self._apply_head(self._run_encoder(self._tokenizer.encode(first_text, second_text)).pooler_output)


class Reranker(CrossEncoder):
    catalog_name = "ms-marco-MiniLM-L6-v2"

    def score_passages(self, query: str, passages: Sequence[str]) -> list[float]:
        """Return each passage's relevance to `query` as a logit, from about -11 (unrelated) to 11."""
        return [float(self._classify_pair(query, passage)[0]) for passage in passages]


class EntailmentScores(NamedTuple):
    """Probabilities, in the order of the model's outputs."""

    contradiction: float
    entailment: float
    neutral: float


class EntailmentModel(CrossEncoder):
    catalog_name = "nli-MiniLM2-L6-H768"

    def score_entailment(self, premise: str, hypothesis: str) -> EntailmentScores:
        return EntailmentScores(*map(float, compute_softmax(self._classify_pair(premise, hypothesis))))


@dataclass(frozen=True)
class AnswerSpan:
    start: int  # Character offsets in the passage.
    end: int
    margin: float  # The span's logit minus that of "no answer". Negative if the passage probably has no answer.


class AnswerExtractor(CrossEncoder):
    catalog_name = "tinyroberta-squad2"

    def extract_answer(self, question: str, passage: str, title: str = "") -> AnswerSpan:
        """Return the span of `passage` that is most likely to answer `question`. `title` is only context."""
        prefix = f"{title}. " if title else ""
        encoding = self._tokenizer.encode(question, prefix + passage)
        start_logits, end_logits = self._apply_head(self._run_encoder(encoding).last_hidden_state).T
        offsets = np.array(encoding.offsets) - len(prefix)
        token_indices = np.flatnonzero((np.array(encoding.sequence_ids) == 1) & (offsets[:, 1] > 0))
        if not len(token_indices):  # Truncation left nothing of `passage`.
            return AnswerSpan(0, 0, -np.inf)
        lengths = token_indices[None, :] - token_indices[:, None]
        span_logits = start_logits[token_indices, None] + end_logits[None, token_indices]
        span_logits[(lengths < 0) | (lengths >= _MAX_ANSWER_TOKENS)] = -np.inf
        first, last = np.unravel_index(span_logits.argmax(), span_logits.shape)
        return AnswerSpan(
            max(int(offsets[token_indices[first], 0]), 0),
            int(offsets[token_indices[last], 1]),
            float(span_logits[first, last] - start_logits[0] - end_logits[0]),
        )


def load_cross_encoder[Model: CrossEncoder](
    model_class: type[Model], store: ModelStore | None = None, emit: EventCallback = lambda event: None
) -> Model:
    """Return the process's one instance of `model_class`. The first call may block on a download."""
    try:
        model_directory = (store or ModelStore(get_models_directory())).fetch_model(
            "cross-encoder",
            model_class.catalog_name,
            lambda *progress: emit(DownloadProgress(*progress)),
            lambda text: emit(Notice(text, "warning")),
        )
    except ModelError as error:
        raise HarkenError(str(error)) from error
    model: Model = _create_model(cast("Hashable", model_class), model_directory)
    return model


@functools.cache
def _create_model(model_class: type[CrossEncoder], model_directory: Path) -> Any:
    return model_class(model_directory)
