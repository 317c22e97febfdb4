"""The texts from which the training examples of dictation are generated."""

import json
import re
import tomllib
from functools import cache
from pathlib import Path
from random import Random

from assistant.text.sentences import split_sentences
from benchmarks.common import DATA_DIRECTORY

TEXT_DIRECTORY = Path(__file__).with_name("data")
TEMPLATES = tomllib.loads((TEXT_DIRECTORY / "templates.toml").read_text("utf-8"))
_PLAIN_SENTENCE = re.compile(r"[A-Z][\w ,;:'’-]{12,140}[.?!]")


def sample_value(name: str, rng: Random) -> str:
    if name in ("message", "clause"):
        message = expand_template(rng.choice(TEMPLATES["messages"]), rng)
        if rng.random() < 0.3:
            message = rng.choice(load_prose())
        return message if name == "message" else message[0].lower() + message[1:-1]
    return expand_template(rng.choice(TEMPLATES["values"][name].split("|")), rng)


def expand_choices(template: str, rng: Random) -> str:
    return re.sub(r"\{([^{}]*)\}", lambda match: rng.choice(match[1].split("|")), template)


def expand_template(template: str, rng: Random) -> str:
    return re.sub(r"<(\w+)>", lambda match: sample_value(match[1], rng), expand_choices(template, rng)).strip(" ")


def read_sentences(file_name: str) -> list[str]:
    lines = (TEXT_DIRECTORY / file_name).read_text("utf-8").splitlines()
    return [end_sentence(text) for line in lines if not line.startswith("#") for text in line.split("|")]


def end_sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def load_disfl_qa(split: str) -> list[tuple[str, str]]:
    """Return the (disfluent, fluent) questions of `split`."""
    rows = json.loads((DATA_DIRECTORY / "text" / "disfl_qa" / f"{split}.json").read_text("utf-8"))
    return [(row["disfluent"].strip(), row["original"].strip()) for row in rows.values()]


@cache
def load_prose() -> list[str]:
    """Return the plain sentences of Self-Instruct's tasks."""
    paths = sorted((DATA_DIRECTORY / "text" / "self_instruct").glob("*.jsonl"))
    tasks = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    texts = [text for task in tasks for text in (task["instruction"], *task["instances"][0].values())]
    sentences = (sentence.strip() for text in texts for line in text.splitlines() for sentence in split_sentences(line))
    return sorted(set(filter(_PLAIN_SENTENCE.fullmatch, sentences)))


@cache
def load_requests() -> list[str]:
    """Return CLINC150's training utterances as sentences."""
    rows = json.loads((DATA_DIRECTORY / "text" / "clinc150" / "data_full.json").read_text("utf-8"))["train"]
    return [end_sentence(re.sub(r"\bi\b", "I", text[0].upper() + text[1:])) for text, _ in rows]


def sample_sentence(rng: Random) -> str:
    return rng.choice(load_requests()) if rng.random() < 0.2 else sample_value("message", rng)


def strip_formatting(text: str) -> str:
    """Return `text` without capitals and sentence punctuation."""
    return re.sub(r"[,.;:?!]+(?!\w)", "", text).lower()
