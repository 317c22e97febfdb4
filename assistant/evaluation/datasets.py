"""Reads public intent and slot data sets in their published formats."""

import csv
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assistant.errors import HarkenError
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.models.out_of_scope import OUT_OF_SCOPE
from assistant.nlu.models.slot_tagger import PredictedSpan
from assistant.text.tokens import get_token_texts

_TOKEN = re.compile(r"\w+(?:[:.'’-]\w+)*|\S")  # Punctuation is tokenized too: labelled ranges include it.


@dataclass(frozen=True)
class Row:
    text: str
    words: tuple[str, ...]
    intent: str = ""
    spans: tuple[PredictedSpan, ...] = ()
    requested_slots: tuple[str, ...] = ()  # The slots that the previous system turn requested.


@dataclass(frozen=True)
class DataSet:
    name: str
    train: Sequence[Row]
    dev: Sequence[Row]  # Empty if the data set has no dev split.
    test: Sequence[Row]


def read_data_set(directory: Path, train_split: str | None = None) -> DataSet:
    """Read the data set in `directory`. `train_split` selects a training subset, such as `train_10`."""
    readers_by_marker: dict[str, Callable[[Path, str | None], list[list[Row]]]] = {
        "data_full.json": _read_clinc_splits,
        "test/seq.in": _read_bio_splits,
        "test.csv": _read_csv_splits,
        "test.json": _read_span_splits,
    }
    reader = next((reader for marker, reader in readers_by_marker.items() if (directory / marker).is_file()), None)
    if reader is None:
        raise HarkenError(f"{directory} is not a data set's folder: it holds none of {', '.join(readers_by_marker)}.")
    try:
        data_set = DataSet(directory.resolve().name, *reader(directory, train_split))
    except KeyError as error:
        raise HarkenError(f"The data set in {directory} lacks {error}.") from error
    except (OSError, ValueError, TypeError, csv.Error) as error:
        raise HarkenError(f"The data set in {directory} could not be read: {error}") from error
    if not data_set.train or not data_set.test:
        raise HarkenError(f"The data set in {directory} has no {'test' if data_set.train else 'training'} rows.")
    return data_set


def _read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _create_row(text: str, intent: str) -> Row:
    return Row(text, get_token_texts(tokenize(text)), intent)


def _read_clinc_splits(directory: Path, train_split: str | None) -> list[list[Row]]:
    splits = json.loads(_read_text(directory / "data_full.json"))
    return [
        [_create_row(text, intent) for text, intent in splits[name]]
        + [_create_row(text, OUT_OF_SCOPE) for text, _ in splits[f"oos_{name}"]]
        for name in (train_split or "train", "val", "test")
    ]


def _read_csv_splits(directory: Path, train_split: str | None) -> list[list[Row]]:
    def read_split(name: str) -> list[Row]:
        with (directory / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return [_create_row(record["text"], record["category"]) for record in csv.DictReader(file, restval="")]

    return [read_split(train_split or "train"), [], read_split("test")]


def _read_bio_splits(directory: Path, train_split: str | None) -> list[list[Row]]:
    """Read one directory per split: sentences in `seq.in`, intents in `label` and optional BIO tags in `seq.out`."""

    def read_split(name: str) -> list[Row]:
        paths = [directory / name / file for file in ("seq.in", "label", "seq.out")]
        columns = [_read_text(path).rstrip().split("\n") for path in (paths if paths[2].exists() else paths[:2])]
        if len({len(column) for column in columns}) > 1:
            raise ValueError(f"the files in {name} differ in their number of lines")
        rows = []
        for line_number, (text, intent, *tags) in enumerate(zip(*columns, strict=True), 1):
            if tags and len(tags[0].split()) != len(text.split()):
                raise ValueError(f"line {line_number} of {name}/seq.out does not have one tag for each word")
            if text.strip():
                row = _create_row(text, intent.strip())
                rows.append(
                    replace(row, words=tuple(text.split()), spans=decode_bio_tags(tags[0].split())) if tags else row
                )
        return rows

    dev = next((read_split(name) for name in ("dev", "valid") if (directory / name).is_dir()), [])
    return [read_split(train_split or "train"), dev, read_split("test")]


def decode_bio_tags(tags: Sequence[str]) -> tuple[PredictedSpan, ...]:
    """Decode BIO `tags` as conlleval does: an I- tag that does not continue a span starts a new one."""
    spans: list[PredictedSpan] = []
    for index, tag in enumerate(tags):
        slot = tag[2:]
        if tag.startswith("I-") and spans and (spans[-1].slot, spans[-1].end) == (slot, index):
            spans[-1] = PredictedSpan(slot, spans[-1].start, index + 1)
        elif tag != "O":
            spans.append(PredictedSpan(slot, index, index + 1))
    return tuple(spans)


def _read_span_splits(directory: Path, train_split: str | None) -> list[list[Row]]:
    """Read the Restaurant8k format: slots are character ranges, and zeros and empty lists are omitted."""

    def parse_record(record: dict[str, Any]) -> Row:
        text = record["userInput"].get("text", "")
        words = list(_TOKEN.finditer(text))
        spans = []
        for label in record.get("labels", ()):
            start, end = label["valueSpan"].get("startIndex", 0), label["valueSpan"]["endIndex"]
            if word_indices := [index for index, word in enumerate(words) if word.start() < end and word.end() > start]:
                spans.append(PredictedSpan(label["slot"], word_indices[0], word_indices[-1] + 1))
        requested_slots = record.get("context", {}).get("requestedSlots", ())
        return Row(text, tuple(word[0] for word in words), "", tuple(spans), tuple(requested_slots))

    def read_split(name: str) -> list[Row]:
        return [parse_record(record) for record in json.loads(_read_text(directory / f"{name}.json"))]

    return [read_split(train_split or "train_0"), [], read_split("test")]
