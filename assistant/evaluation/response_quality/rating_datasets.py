"""Reads the data sets of rated replies: FED and USR (Mehri and Eskenazi, 2020), and GRADE (Huang et al., 2020)."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, Literal

from assistant.errors import HarkenError

# Maps each quality to its annotation name in the data set.
_FED_ANNOTATION_NAMES = {"relevant": "Relevant", "interesting": "Interesting", "fluent": "Fluent", "overall": "Overall"}
_USR_ANNOTATION_NAMES = {
    "relevant": "coherence",
    "interesting": "engagingness",
    "fluent": "naturalness",
    "overall": "overall",
}
_DEV_STRIDE = 3  # Every third conversation is in the dev split, on which the metrics were selected.

type Split = Literal["all", "dev", "test"]


@dataclass(frozen=True)
class Exchange:
    context: tuple[str, ...]  # The earlier turns. The two speakers alternate.
    reply: str
    fact: str = ""  # The knowledge that the reply was meant to use.


@dataclass(frozen=True, kw_only=True)
class RatedReply(Exchange):
    row_index: int
    conversation_id: int  # Shared by replies from one conversation, even if their contexts differ in length.
    ratings: Mapping[str, float]  # Mean over raters, by quality. "overall" is always present.
    corpus: str = ""  # The source of the conversation, if the data set has several.

    @property
    def split(self) -> str:
        return "test" if self.conversation_id % _DEV_STRIDE else "dev"


@dataclass(frozen=True)
class RatedDataSet:
    name: str
    replies: Sequence[RatedReply]

    def sample_replies(self, split: Split, limit: int | None) -> list[RatedReply]:
        """Return up to `limit` replies of `split`, sampled at random: a stride could select one system's replies."""
        if not (replies := [reply for reply in self.replies if split in ("all", reply.split)]):
            raise HarkenError(f"{self.name} has no replies in the {split} split.")
        sample = Random(0).sample(replies, min(limit or len(replies), len(replies)))
        return sorted(sample, key=lambda reply: reply.row_index)


def read_rated_data_set(directory: Path) -> RatedDataSet:
    """Read FED, USR or GRADE. For one of GRADE's corpora, `directory` is eval_data/CORPUS."""
    directory = directory.resolve()
    readers: dict[str, Callable[[Path], Iterator[RatedReply]]] = {
        "fed_data.json": lambda path: _parse_fed_rows(json.loads(path.read_bytes())),
        "topical_chat.json": lambda path: _parse_usr_rows(json.loads(path.read_bytes())),
        "human_score/human_judgement.json": lambda path: _parse_grade_rows(json.loads(path.read_bytes())),
        "eval_data": lambda path: _parse_grade_rows(_read_grade_text_files(path)),
    }
    is_grade_corpus = directory.parent.name == "eval_data"
    root_directory = directory.parents[1] if is_grade_corpus else directory
    if not (file_name := next((name for name in readers if (root_directory / name).exists()), None)):
        raise HarkenError(f"{directory} is no directory of rated replies: it holds neither {' nor '.join(readers)}.")
    path = root_directory / file_name
    try:
        replies = list(readers[file_name](path))
    except KeyError as error:
        raise HarkenError(f"{path} lacks {error}.") from error
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise HarkenError(f"{path} could not be read: {error}") from error
    if is_grade_corpus:
        replies = [replace(reply, corpus="") for reply in replies if reply.corpus == directory.name]
    if not replies:
        raise HarkenError(f"{directory} holds no rated replies.")
    return RatedDataSet(directory.name, replies)


def _parse_fed_rows(rows: list[dict[str, Any]]) -> Iterator[RatedReply]:
    """Yield the turn-level rows. Rows without a response hold the full conversations that they are excerpts of."""
    conversations = [row["context"] for row in rows if "response" not in row]
    for row_index, row in enumerate(rows):
        if "response" in row:
            excerpt = f"{row['context']}\n{row['response']}"
            *context, reply = (line.partition(":")[2].strip() for line in excerpt.splitlines())
            conversation_id = next(
                (index for index, text in enumerate(conversations) if text.startswith(excerpt)),
                len(conversations) + row_index,
            )
            ratings = {quality: row["annotations"][annotation] for quality, annotation in _FED_ANNOTATION_NAMES.items()}
            # Raters who found a question inapplicable entered an explanation instead of a number.
            means = {
                quality: fmean(rating for rating in values if not isinstance(rating, str))
                for quality, values in ratings.items()
            }
            yield RatedReply(tuple(context), reply, row_index=row_index, conversation_id=conversation_id, ratings=means)


def _parse_usr_rows(rows: list[dict[str, Any]]) -> Iterator[RatedReply]:
    conversation_ids: dict[str, int] = {}
    for row_index, row in enumerate(rows):
        yield RatedReply(
            tuple(_detokenize_text(line) for line in row["source"].splitlines() if line.strip()),
            _detokenize_text(row["system_output"]),
            row_index=row_index,
            conversation_id=conversation_ids.setdefault(row["source"], len(conversation_ids)),
            ratings={
                quality: float(row["scores"][annotation]) for quality, annotation in _USR_ANNOTATION_NAMES.items()
            },
            fact="" if (fact := row.get("context", "").strip()) == "_nofact" else _detokenize_text(fact),
        )


def _read_grade_text_files(data_directory: Path) -> Iterator[dict[str, Any]]:
    """Yield rows like those of human_judgement.json, and in its order, so that both forms have the same split."""
    for system_directory in sorted(
        data_directory.glob("*/*/"), key=lambda path: (path.parent.name != "dailydialog", path)
    ):
        corpus = system_directory.parent.name
        score_path = data_directory.with_name("human_score") / corpus / system_directory.name / "human_score.txt"
        paths = (system_directory / "human_ctx.txt", system_directory / "human_hyp.txt", score_path)
        for context, reply, score in zip(*(path.read_text("utf-8-sig").splitlines() for path in paths), strict=True):
            yield {"Dataset": corpus, "Context": context, "Response": reply, "HumanScores": f"[{score}]"}


def _parse_grade_rows(rows: Iterable[dict[str, Any]]) -> Iterator[RatedReply]:
    """GRADE's only rating is coherence, which is read as the overall rating."""
    conversation_ids: dict[str, int] = {}
    for row_index, row in enumerate(rows):
        yield RatedReply(
            tuple(map(_detokenize_text, row["Context"].split("|||"))),
            _detokenize_text(row["Response"]),
            row_index=row_index,
            conversation_id=conversation_ids.setdefault(row["Context"], len(conversation_ids)),
            ratings={"overall": fmean(json.loads(row["HumanScores"]))},
            corpus=row["Dataset"].removesuffix("_EVAL"),
        )


def _detokenize_text(tokenised: str) -> str:
    """Restore case and punctuation spacing: USR and GRADE are tokenised, unlike the models' training data."""
    text = re.sub(r" ['’] (?=(?:s|m|t|re|ve|d|ll)\b)", "'", tokenised.strip())
    text = re.sub(r" (?=[.,!?;:%)]|n't\b|'(?:s|m|re|ve|d|ll)\b)", "", text)
    return re.sub(r"(?:^|(?<=[.!?] ))[a-z]|\bi\b", lambda match: match[0].upper(), text)
