"""Train the addressee classifier and write its weights.

python -m benchmarks.addressee.train [--evaluate]

The training data are the skills' examples, the model-written sentences in data/, and the training splits of CLINC150
(Larson et al., CC BY 3.0), HWU64 (Liu et al., CC BY 4.0), Snips (Coucke et al., CC0), Disfl-QA (Gupta et al.,
CC BY 4.0), Restaurants-8k (Coope et al., CC BY 4.0), Self-Instruct (Wang et al., Apache-2.0) and Harper Valley Bank
(Wu et al., CC BY 4.0). Switchboard is used only by `benchmarks.addressee.measure`.
"""

import argparse
import json
import re
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from assistant.evaluation.datasets import read_data_set
from assistant.listening.addressee import ADDRESSED_THRESHOLD, WEIGHTS_PATH, UtteranceType
from assistant.nlu.models.request_classifier import build_feature_vector
from assistant.text.tokens import split_words
from benchmarks.common import DATA_DIRECTORY
from benchmarks.make_request_classifier import (
    REQUEST_DATA_DIRECTORY,
    fill_frames,
    read_json_lines,
    read_sentences,
    sample_commands,
    train_classifier,
)
from tests.support.dialogue_driver import load_encoder

WRITTEN_DIRECTORY = Path(__file__).with_name("data")
STYLE = tomllib.loads((WRITTEN_DIRECTORY / "style.toml").read_text(encoding="utf-8"))
# The file of each type's written sentences, and the number of spoken variants to make of each sentence.
WRITTEN_SETS = {
    UtteranceType.REQUEST: ("requests.txt", 3),
    UtteranceType.FOLLOW_UP: ("follow_ups.txt", 3),
    UtteranceType.REMARK: ("remarks.txt", 5),
    UtteranceType.ASIDE: ("asides.txt", 3),
}
FOLD_COUNT = 8
BANK_REQUEST_PATTERN = re.compile(r"\bi ('d like|would like|need|want|lost)\b|\b(what are|can you|could you)\b")


def load_existing_sentences(rng: Random) -> Iterator[tuple[UtteranceType, list[str]]]:
    def sample_texts(texts, sample_size):
        return rng.sample(unique_texts := sorted(set(texts)), min(sample_size, len(unique_texts)))

    def load_training_texts(name, excluded_intents=()):
        rows = read_data_set(DATA_DIRECTORY / "text" / name).train
        return [row.text for row in rows if row.intent not in excluded_intents]

    reactions = ("yes", "no", "maybe", "thank_you", "goodbye", "repeat", "cancel")
    reactions += tuple(f"general_{name}" for name in ("affirm", "negate", "praise", "confirm", "explain", "repeat"))
    reactions += ("general_dontcare", "general_commandstop")
    for name, sample_size in (("clinc150", 1500), ("hwu64", 1600), ("snips", 150)):
        yield UtteranceType.REQUEST, sample_texts(load_training_texts(name, reactions), sample_size)
    commands = sample_commands(rng)
    yield UtteranceType.REQUEST, sample_texts(commands, 1300)
    yield UtteranceType.REMARK, sample_texts(fill_frames("non_requests", commands, rng), 250)
    yield UtteranceType.REMARK, read_sentences(REQUEST_DATA_DIRECTORY / "non_requests.txt")
    questions = json.loads((DATA_DIRECTORY / "text/disfl_qa/train.json").read_text(encoding="utf-8")).values()
    yield UtteranceType.REQUEST, sample_texts((text for pair in questions for text in pair.values()), 450)
    tasks = [task for path in DATA_DIRECTORY.glob("text/self_instruct/seed_*.jsonl") for task in read_json_lines(path)]
    yield UtteranceType.REQUEST, sample_texts((task["instruction"] for task in tasks), 250)
    outputs = " ".join(sorted(task["instances"][0]["output"] for task in tasks))
    yield (
        UtteranceType.REMARK,
        sample_texts(re.findall(r"(?:The|It|I|We|They|This|He|She) [\w ,']{15,120}\.", outputs), 300),
    )
    answers = (text for text in load_training_texts("restaurant8k") if len(text.split()) <= 4)
    yield UtteranceType.FOLLOW_UP, sample_texts(answers, 150)
    turns = read_json_lines(DATA_DIRECTORY / "audio/caller_turns/turns.jsonl")
    yield (
        UtteranceType.REQUEST,
        sample_texts((turn["text"] for turn in turns if BANK_REQUEST_PATTERN.search(turn["text"])), 200),
    )
    yield UtteranceType.ASIDE, sample_texts((turn["context"] for turn in turns if turn["context"]), 150)


def add_disfluencies(text: str, rng: Random, rate: float) -> str:
    words = text.split()
    if rng.random() < rate:
        words.insert(rng.randrange(len(words)), rng.choice(STYLE["hesitations"]))
    if rng.random() < rate:
        start = rng.choice([0, rng.randrange(len(words))])
        words[start:start] = words[start : start + rng.randint(1, 2)]
    return " ".join(words)


def make_spoken_variant(text: str, utterance_type: UtteranceType, remarks: list[str], rng: Random) -> str:
    def choose_word(kind, probability):
        return rng.choice(STYLE[kind]) if rng.random() < probability else ""

    if utterance_type is UtteranceType.REMARK:
        while rng.random() < 0.3:
            text = f"{text} {choose_word('connectives', 0.7)} {rng.choice(remarks)}"
        if rng.random() < 0.15:  # The speaker breaks off.
            text = " ".join(text.split()[: rng.randint(1, len(text.split()))])
        return f"{choose_word('connectives', 0.6)} {add_disfluencies(text, rng, 0.25)} {choose_word('tags', 0.2)}"
    if utterance_type is UtteranceType.ASIDE:
        return rng.choice([f"{choose_word('vocatives', 0.5)} {text}", f"{text} {choose_word('vocatives', 0.5)}"])
    return (
        f"{choose_word('request_openers', 0.2)} {add_disfluencies(text, rng, 0.05)} {choose_word('request_tags', 0.05)}"
    )


def build_examples(rng: Random) -> Iterator[tuple[str, UtteranceType, bool]]:
    """Yield (text, type, is_held_out). All variants of a sentence are on the same side of the split."""

    def is_held_out(text):
        return zlib.crc32(text.encode()) % FOLD_COUNT == 0

    remarks = read_sentences(WRITTEN_DIRECTORY / "remarks.txt")
    remarks_by_side = {side: [text for text in remarks if is_held_out(text) == side] for side in (False, True)}
    for utterance_type, (file_name, variant_count) in WRITTEN_SETS.items():
        for text in read_sentences(WRITTEN_DIRECTORY / file_name):
            side = is_held_out(text)
            yield text, utterance_type, side
            for _ in range(variant_count):
                yield make_spoken_variant(text, utterance_type, remarks_by_side[side], rng), utterance_type, side
    for utterance_type, texts in load_existing_sentences(rng):
        for text in texts:
            side = is_held_out(text)
            yield make_spoken_variant(text, utterance_type, remarks_by_side[side], rng), utterance_type, side
            if utterance_type is UtteranceType.REQUEST and rng.random() < 0.03:
                yield f"{rng.choice(STYLE['vocatives'])} {text}", UtteranceType.ASIDE, side


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluate", action="store_true", help="hold out a fold, score it, and write no weights")
    evaluate, encoder = parser.parse_args().evaluate, load_encoder()
    examples = [example for example in build_examples(Random(0)) if split_words(example[0])]
    texts, labels, is_held_out = map(np.array, zip(*examples, strict=True))
    is_held_out &= evaluate
    sentences = [encoder.encode_sentence(split_words(text)) for text in texts]
    features = np.stack([build_feature_vector(sentence) for sentence in sentences])
    classifier = train_classifier(features[~is_held_out], labels[~is_held_out])
    if not evaluate:
        classifier.save(WEIGHTS_PATH, encoder)
        WEIGHTS_PATH.chmod(0o644)
        return
    for utterance_type in UtteranceType:
        rows = np.flatnonzero(is_held_out & (labels == utterance_type))
        distributions = np.array([classifier.predict_distribution(sentences[row]) for row in rows])
        accuracy = np.mean(distributions.argmax(axis=1) == utterance_type)
        request_rate = np.mean(distributions[:, UtteranceType.REQUEST] >= ADDRESSED_THRESHOLD)
        print(f"{utterance_type.name}, {len(rows)} rows: {accuracy:.1%} correct, {request_rate:.1%} taken as a request")


if __name__ == "__main__":
    main()
