"""Correlates the reply metrics with human ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata, spearmanr

from assistant.evaluation.report import Case, Column, Report, ScatterPlot, Table
from assistant.evaluation.response_quality.judge import QUALITIES
from assistant.evaluation.response_quality.rating_datasets import RatedReply
from assistant.evaluation.response_quality.scoring import SCORE_TITLES, ReplyScores

_MIN_FAILED_PERCENTILE_GAP = 50

type ScoredReplies = Sequence[tuple[RatedReply, ReplyScores]]
type Correlations = Mapping[str, float | None]  # Spearman's rho. None where either variable is constant or absent.


@dataclass(frozen=True)
class RatingCorrelations:
    replies: int
    metrics: Correlations  # With the overall rating, by metric.
    follow_ups: Correlations  # By quality.
    length: Correlations  # By quality.


@dataclass(frozen=True)
class AgreementResults:
    judge: str
    spearman: Correlations  # Of the combined score with the overall rating, by directory name.
    data_sets: Mapping[str, RatingCorrelations]  # By directory name, and by "DIRECTORY/CORPUS" for GRADE.


def correlate_with_ratings(judge_name: str, data_sets: Mapping[str, ScoredReplies]) -> AgreementResults:
    correlations = {name: _correlate_replies(replies) for name, replies in _add_corpora(data_sets).items()}
    return AgreementResults(
        judge_name, {name: correlations[name].metrics["combined"] for name in data_sets}, correlations
    )


def build_agreement_report(title: str, results: AgreementResults, data_sets: Mapping[str, ScoredReplies]) -> Report:
    rows = results.data_sets
    summary = Table(
        f"Spearman correlation with people's overall ratings. Judge: {results.judge}",
        "Data set",
        [Column.for_count("Replies"), Column("Combined", ".2f"), Column("Length", ".2f")],
        {name: [row.replies, row.metrics["combined"], row.length["overall"]] for name, row in rows.items()},
        "The metrics were chosen on the dev third of FED, USR and GRADE. --split test leaves it out.",
    )
    metric_table = Table(
        "The same, for each metric",
        "Metric",
        [Column(name, ".2f") for name in data_sets],
        {
            SCORE_TITLES[metric]: [rows[name].metrics[metric] for name in data_sets]
            for metric in next(iter(rows.values())).metrics
        },
    )
    plots = [
        ScatterPlot(
            name,
            "People's overall rating",
            "Combined score",
            [(reply.ratings["overall"], scores.combined) for reply, scores in replies],
        )
        for name, replies in _add_corpora(data_sets).items()
    ]
    cases = [case for name, replies in data_sets.items() for case in _list_disagreements(name, replies)]
    heading = f"Replies that the score and people rank more than {_MIN_FAILED_PERCENTILE_GAP} percentiles apart"
    return Report(title, f"Judge: {results.judge}", [summary, metric_table], cases, plots, heading)


def _add_corpora(data_sets: Mapping[str, ScoredReplies]) -> dict[str, ScoredReplies]:
    """Return each data set, followed by its corpora if it has any."""
    groups: dict[str, ScoredReplies] = {}
    for name, replies in data_sets.items():
        groups[name] = replies
        for corpus in sorted({reply.corpus for reply, _ in replies} - {""}):
            groups[f"{name}/{corpus}"] = [(reply, scores) for reply, scores in replies if reply.corpus == corpus]
    return groups


def _correlate_replies(replies: ScoredReplies) -> RatingCorrelations:
    def correlate_values(values: Sequence[float | None], quality: str) -> float | None:
        pairs = [
            (value, reply.ratings[quality])
            for value, (reply, _) in zip(values, replies, strict=True)
            if value is not None and quality in reply.ratings
        ]
        return float(spearmanr(*np.transpose(pairs)).statistic) if pairs and np.ptp(pairs, axis=0).all() else None

    all_scores = [scores for _, scores in replies]
    lengths = [len(reply.reply.split()) for reply, _ in replies]
    return RatingCorrelations(
        len(replies),
        {
            name: correlate_values([scores.values[name] for scores in all_scores], "overall")
            for name in all_scores[0].values
        },
        {
            quality: correlate_values([scores.qualities.get(quality) for scores in all_scores], quality)
            for quality in QUALITIES
        },
        {quality: correlate_values(lengths, quality) for quality in QUALITIES},
    )


def _list_disagreements(name: str, replies: ScoredReplies) -> list[Case]:
    """Return the replies whose percentiles by rating and by combined score differ the most, the largest gap first."""
    columns = [(reply.ratings["overall"], scores.combined) for reply, scores in replies]
    percentiles = 100 * (rankdata(columns, axis=0) - 0.5) / len(replies)
    gaps = np.ptp(percentiles, axis=1)
    cases = []
    for index in np.argsort(-gaps, stable=True)[: np.count_nonzero(gaps > _MIN_FAILED_PERCENTILE_GAP)]:
        reply, (rating, score), (rating_percentile, score_percentile) = (
            replies[index][0],
            columns[index],
            percentiles[index],
        )
        inputs = {
            "Context": "\n".join(reply.context[-3:]),
            **({"Fact": reply.fact} if reply.fact else {}),
            "Reply": reply.reply,
            "People": f"{rating:.2f}, percentile {rating_percentile:.0f}",
        }
        outputs = {"Combined": f"{score:.2f}, percentile {score_percentile:.0f}"}
        cases.append(Case(f"{name}, row {reply.row_index + 1}", inputs, outputs))
    return cases
