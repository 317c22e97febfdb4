"""Metrics from pretrained encoders. None of the encoders is fine-tuned on dialogue."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from assistant.embeddings.cross_encoders import EntailmentModel
from assistant.embeddings.encoder import Encoder
from assistant.evaluation.response_quality.bert import PretrainedBert
from assistant.language.en.lexicon import extract_keywords
from assistant.text.sentences import split_sentences

_MAX_CONTEXT_TURNS = 2
_MAX_CONTEXT_WORDS = 40


@dataclass(frozen=True)
class EncoderMetrics:
    sentence_encoder: Encoder
    bert: PretrainedBert
    entailment_model: EntailmentModel

    def score_fluency(self, context: Sequence[str], reply: str) -> float | None:
        """Return the mean masked-LM log-probability of the tokens of `reply`, or None if it has no tokens."""
        log_probabilities = self.bert.score_masked_tokens(_join_last_words(context[-1:]), reply)
        return fmean(log_probabilities) if log_probabilities else None

    def score_relevance(self, context: Sequence[str], reply: str) -> float:
        return self.bert.score_next_sentence(_join_last_words(context), reply)

    def score_similarity(self, text: str, reply: str) -> float | None:
        """Return the cosine similarity of the two sentence vectors, or None if `text` is empty."""
        encode = self.sentence_encoder.encode_cached
        return float(encode(text) @ encode(reply)) if text else None

    def score_topic_coherence(self, context: Sequence[str], reply: str) -> float | None:
        """Return the mean weight of each context keyword's heaviest edge to a reply keyword.

        The graph is bipartite, and an edge's weight is the cosine similarity of its two words.
        """
        context_vectors, reply_vectors = (
            [self.sentence_encoder.encode_cached(word) for word in dict.fromkeys(extract_keywords(text))]
            for text in (_join_last_words(context), reply)
        )
        if not context_vectors:
            return None
        return float(np.inner(context_vectors, reply_vectors).max(axis=1).mean()) if reply_vectors else 0.0

    def score_consistency(self, context: Sequence[str], reply: str) -> float | None:
        """Return the probability that `reply` does not contradict its speaker's previous turn.

        In a first turn the premise is the first sentence of `reply`, and a single sentence gives None.
        """
        if len(context) > 1:
            premise, hypothesis = _join_last_words([context[-2]]), reply
        elif len(sentences := split_sentences(reply)) > 1:
            premise, hypothesis = sentences[0], " ".join(sentences[1:])
        else:
            return None
        return 1 - self.entailment_model.score_entailment(premise, hypothesis).contradiction


def _join_last_words(turns: Sequence[str]) -> str:
    return " ".join(" ".join(turns[-_MAX_CONTEXT_TURNS:]).split()[-_MAX_CONTEXT_WORDS:])
