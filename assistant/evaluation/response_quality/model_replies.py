"""Scores a language model by its replies to built-in prompts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from assistant.chat.context import Conversation
from assistant.chat.length_policy import BRIEF, BRIEF_WORDS
from assistant.chat.personas import BUILT_IN_PERSONAS, build_system_prompt
from assistant.chat.spoken_form import truncate_prose
from assistant.evaluation import ProgressCallback
from assistant.evaluation.report import Case, Column, Report, Table
from assistant.evaluation.response_quality.judge import open_worker
from assistant.evaluation.response_quality.rating_datasets import Exchange
from assistant.evaluation.response_quality.scoring import METRICS, ReplyScorer, ReplyScores
from assistant.llm.manager import needs_primer
from assistant.runtime.engines import EngineOptions, start_engine
from assistant.settings.schema import Settings

PROMPTS = (
    "I went hiking last weekend.",
    "Why do cats purr?",
    "I'm nervous about my exam tomorrow.",
    "What kind of music is good for cooking to?",
    "Tell me something surprising about the ocean.",
    "My neighbour plays the drums all night.",
    "Is it worth learning to sail?",
    "I can't decide between Lisbon and Vienna for a holiday.",
    "What makes bread rise?",
    "I finally finished the novel that I was reading.",
    "Which is the best board game for two people?",
    "It has been raining here for a week.",
    "How did people tell the time before clocks?",
    "I'm thinking of getting a dog.",
    "What do you make of modern art?",
    "My tomatoes never ripen.",
    "Why is it so hard to get up in winter?",
    "I started a new job today.",
    "Could people ever live on Mars?",
    "I've never understood cricket.",
)
STOCK_REPLY = "I don't know."


@dataclass(frozen=True)
class MeanScore:
    score: float
    standard_error: float


@dataclass(frozen=True)
class ModelResults:
    model: str
    judge: str
    replies: Mapping[str, str]  # Keyed by prompt.
    scores: Mapping[str, MeanScore]  # By metric and by quality. One that applies to under two replies is omitted.
    stock_reply_scores: Mapping[str, MeanScore]
    cases: Sequence[Case]


def generate_replies(
    model_path: Path, settings: Settings, limit: int | None, on_progress: ProgressCallback
) -> dict[str, str]:
    """Generate a reply to each of the first `limit` prompts, with the system prompt and settings that chat uses."""
    prompts, replies = PROMPTS[:limit], dict[str, str]()
    options = EngineOptions(settings.models.llm_device, settings.chat.threads)
    with_primer = needs_primer(model_path)
    with open_worker(start_engine("llm", model_path, options, emit=lambda _: None)) as worker:
        for prompt in prompts:
            on_progress("Replying", len(replies) / len(prompts))
            messages = Conversation().build_messages(build_system_prompt(BUILT_IN_PERSONAS[0]), prompt, with_primer)
            job = worker.submit("generate_text", BRIEF.build_request(messages))
            replies[prompt] = "".join(truncate_prose(BRIEF_WORDS, job))
            job.cancel()
    return replies


def score_model_replies(
    model_name: str, judge_name: str, replies: Mapping[str, str], scorer: ReplyScorer, on_progress: ProgressCallback
) -> ModelResults:
    scores = scorer.score_replies(
        [Exchange((prompt,), reply) for prompt, reply in replies.items()], "Scoring", on_progress
    )
    stock_scores = scorer.score_replies(
        [Exchange((prompt,), STOCK_REPLY) for prompt in replies], "Scoring a stock reply", on_progress
    )
    cases = [
        Case(f"Prompt {number}", {"Prompt": prompt}, {"Reply": reply, "Combined": f"{reply_scores.combined:.2f}"})
        for number, ((prompt, reply), reply_scores) in sorted(
            enumerate(zip(replies.items(), scores, strict=True), 1), key=lambda item: item[1][1].combined
        )
    ]
    return ModelResults(model_name, judge_name, replies, compute_means(scores), compute_means(stock_scores), cases)


def compute_means(reply_scores: Iterable[ReplyScores]) -> dict[str, MeanScore]:
    columns: dict[str, list[float]] = {}
    for scores in reply_scores:
        for name, value in (*scores.values.items(), *scores.qualities.items()):
            columns.setdefault(name, []).extend([] if value is None else [value])
    return {
        name: MeanScore(fmean(column), stdev(column) / len(column) ** 0.5)
        for name, column in columns.items()
        if len(column) > 1
    }


def build_model_report(title: str, results: ModelResults) -> Report:
    stock_label = f'"{STOCK_REPLY}"'
    means = {"The model": results.scores["combined"], stock_label: results.stock_reply_scores["combined"]}
    summary = Table(
        f"{results.model}: replies to {len(results.replies)} prompts. Judge: {results.judge}",
        "Replies",
        [Column("Combined", ".2f"), Column("Std. error", ".2f", is_plotted=False)],
        {label: [mean.score, mean.standard_error] for label, mean in means.items()},
        "Higher is better. Compare only scores from the same judge. They do not tell whether a reply is true.",
    )
    metric_table = Table(
        "Each metric, in its own unit",
        "Metric",
        [Column(heading, ".2f", is_plotted=False) for heading in ("Score", stock_label)],
        {
            metric.title: [mean.score, stock.score if (stock := results.stock_reply_scores.get(name)) else None]
            for name, metric in METRICS.items()
            if (mean := results.scores.get(name))
        },
    )
    tables = [summary, metric_table]
    return Report(title, results.model, tables, results.cases, cases_heading="Replies, the lowest score first")
