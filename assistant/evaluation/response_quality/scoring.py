"""The table of reply metrics, and the combined score."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from assistant.evaluation import ProgressCallback
from assistant.evaluation.response_quality.encoder_metrics import EncoderMetrics
from assistant.evaluation.response_quality.judge import Judge
from assistant.evaluation.response_quality.lexical_metrics import (
    BigramDistribution,
    score_new_content,
    score_non_repetition,
)
from assistant.evaluation.response_quality.rating_datasets import Exchange


class Metric(NamedTuple):
    title: str
    weight: int = 0  # In the combined score. A metric without weight is computed only on request.


METRICS = {
    "full": Metric("FULL: unlikely complaints", 1),
    "fed": Metric("FED: follow-up margin"),
    "usr_fluency": Metric("USR: masked-LM fluency"),
    "usr_relevance": Metric("USR: context relevance", 1),
    "usr_knowledge": Metric("USR: use of knowledge", 2),
    "grade_utterance": Metric("GRADE: utterance coherence", 1),
    "grade_topics": Metric("GRADE: topic coherence"),
    "holistic_coherence": Metric("HolisticEval: coherence"),
    "holistic_fluency": Metric("HolisticEval: fluency"),
    "holistic_diversity": Metric("HolisticEval: diversity"),
    "holistic_consistency": Metric("HolisticEval: consistency", 1),
    "new_content": Metric("New content", 1),
    "non_repetition": Metric("Non-repetition", 2),
}
SCORE_TITLES = {"combined": "Combined"} | {name: metric.title for name, metric in METRICS.items()}
# The mean and the standard deviation of each weighted metric. benchmarks/make_chat_metric_scales.py writes it.
SCALES_PATH = Path(__file__).with_name("metric_scales.json")


@dataclass(frozen=True)
class ReplyScores:
    values: Mapping[str, float | None]  # By key of `SCORE_TITLES`. Higher is better; None if it does not apply.
    qualities: Mapping[str, float]  # The "full" metric for each of `QUALITIES`. Empty without a judge.

    @property
    def combined(self) -> float:
        return self.values["combined"] or 0.0


class ReplyScorer:
    def __init__(self, encoders: EncoderMetrics, judge: Judge | None, uses_all_metrics: bool = False) -> None:
        self._encoders, self._judge, self._uses_all_metrics = encoders, judge, uses_all_metrics
        self._scales: dict[str, tuple[float, float]] = json.loads(SCALES_PATH.read_bytes())

    def score_replies(
        self, exchanges: Sequence[Exchange], stage: str, on_progress: ProgressCallback
    ) -> list[ReplyScores]:
        """Score each of `exchanges`. Only the diversity of a reply depends on the other replies."""
        bigrams = BigramDistribution(exchange.reply for exchange in exchanges)
        scores = []
        for index, exchange in enumerate(exchanges):
            on_progress(stage, index / len(exchanges))
            scores.append(self._score_reply(exchange, bigrams))
        return scores

    def _score_reply(self, exchange: Exchange, bigrams: BigramDistribution) -> ReplyScores:
        encoders, judge, context, reply = self._encoders, self._judge, exchange.context, exchange.reply
        functions: dict[str, Callable[[], float | None]] = {
            "usr_fluency": lambda: encoders.score_fluency(context, reply),
            "usr_relevance": lambda: encoders.score_relevance(context, reply),
            "usr_knowledge": lambda: encoders.score_similarity(exchange.fact, reply),
            "grade_utterance": lambda: encoders.score_similarity("".join(context[-1:]), reply),
            "grade_topics": lambda: encoders.score_topic_coherence(context, reply),
            "holistic_diversity": lambda: bigrams.score_diversity(reply),
            "holistic_consistency": lambda: encoders.score_consistency(context, reply),
            "new_content": lambda: score_new_content(context, reply),
            "non_repetition": lambda: score_non_repetition(context, reply),
        }
        qualities = judge.score_complaints(context, reply) if judge else {}
        if judge:
            functions |= {
                "full": lambda: qualities["overall"],
                "fed": lambda: judge.score_follow_up_margin(context, reply),
                "holistic_coherence": lambda: judge.score_reply_likelihood(context, reply),
                "holistic_fluency": lambda: judge.score_reply_likelihood((), reply),
            }
        values = {
            name: functions[name]()
            for name, metric in METRICS.items()
            if name in functions and (metric.weight or self._uses_all_metrics)
        }
        return ReplyScores({"combined": combine_metrics(values, self._scales), **values}, qualities)


def combine_metrics(values: Mapping[str, float | None], scales: Mapping[str, tuple[float, float]]) -> float:
    """Return the weighted mean of the z-scores of `values`. A metric that does not apply counts as 0."""
    weighted_sum = sum(
        METRICS[name].weight * (value - mean) / standard_deviation
        for name, (mean, standard_deviation) in scales.items()
        if (value := values.get(name)) is not None
    )
    return weighted_sum / sum(METRICS[name].weight for name in values)
