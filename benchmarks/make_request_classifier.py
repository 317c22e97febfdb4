"""Train the request classifier, write its weights, and print its error rates on data that it was not trained on.

python -m benchmarks.make_request_classifier

The training data are the skills' examples, the model-written sentences in request_data/, and the training splits of
CLINC150 (Larson et al., CC BY 3.0), HWU64 (Liu et al., CC BY 4.0), Snips (Coucke et al., CC0), the answers of
Self-Instruct (Wang et al., Apache-2.0) and the transcripts of Harper Valley Bank (Wu et al., CC BY 4.0).
"""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from assistant.embeddings.arrays import FloatArray, IntArray, compute_softmax
from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.evaluation.datasets import read_data_set
from assistant.language.en.fillers import remove_fillers, strip_politeness
from assistant.language.en.lexicon import is_question
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.models.out_of_scope import CHAT_EXAMPLES_PATH
from assistant.nlu.models.request_classifier import WEIGHTS_PATH, RequestClassifier, build_feature_vector
from assistant.nlu.request_filter import REJECT_THRESHOLD, REQUEST_THRESHOLD
from assistant.skills.loader import load_skills
from assistant.text.tokens import get_token_texts
from benchmarks.common import DATA_DIRECTORY
from benchmarks.scope import SUPPORTED_INTENTS, load_unsupported_rows
from benchmarks.understanding import load_switchboard_lines, load_top_rows
from tests.support.dialogue_driver import load_encoder

REQUEST_DATA_DIRECTORY = Path(__file__).with_name("request_data")
SAMPLES_PER_TEMPLATE, SAMPLES_PER_FRAME, PUBLIC_SAMPLE_SIZE = 3, 45, 1200
HARD_NEGATIVE_REPEAT_COUNT = 6  # Oversamples the written non-requests, which are few and close to the boundary.
HIDDEN_SIZE, EPOCH_COUNT, BATCH_SIZE = 96, 25, 128
LEARNING_RATE, WEIGHT_DECAY, DROPOUT_RATE, LABEL_SMOOTHING = 1e-3, 0.1, 0.4, 0.01


def sample_commands(rng: Random) -> list[str]:
    intents = [command.intent for skill in load_skills(())[0].values() for command in skill.commands.values()]
    templates = [template for intent in intents for template in intent.templates + intent.follow_up_templates]
    return sorted({" ".join(template.sample_sentence(rng, {})[0]) for template in templates * SAMPLES_PER_TEMPLATE})


def fill_frames(kind: str, commands: Sequence[str], rng: Random) -> Iterator[str]:
    """Yield the frames of `kind`, each filled with imperatives from `commands`."""
    data = tomllib.loads((REQUEST_DATA_DIRECTORY / "frames.toml").read_text(encoding="utf-8"))
    verbs = set(data["verbs"])
    imperatives = [command for command in commands if command.partition(" ")[0] in verbs]
    for frame in data[kind] * SAMPLES_PER_FRAME:
        yield frame.format(
            command=rng.choice(imperatives), name=rng.choice(data["names"]), remark=rng.choice(data["remarks"])
        )


def read_sentences(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [sentence for line in lines if line and not line.startswith("#") for sentence in line.split("|")]


def read_json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def load_public_requests(rng: Random) -> Iterator[str]:
    """Yield requests for supported and unsupported intents, so that a third-party skill's requests are accepted."""
    for name in ("clinc150", "hwu64"):
        supported = " ".join(intents for area, intents in SUPPORTED_INTENTS[name].items() if "dialogue" not in area)
        rows = read_data_set(DATA_DIRECTORY / "text" / name).train
        yield from (row.text for row in rows if row.intent in supported.split())
    yield from (row.text for row in rng.sample(load_unsupported_rows("clinc150", "train"), PUBLIC_SAMPLE_SIZE))
    yield from (row.text for row in rng.sample(read_data_set(DATA_DIRECTORY / "text" / "snips").train, 400))


def load_public_statements(rng: Random) -> Iterator[str]:
    tasks = [
        task
        for path in sorted(DATA_DIRECTORY.glob("text/self_instruct/seed_*.jsonl"))
        for task in read_json_lines(path)
    ]
    prose = {text for task in tasks for text in re.findall(r"[A-Z][\w ,']{15,120}[.!]", task["instances"][0]["output"])}
    turns = read_json_lines(DATA_DIRECTORY / "audio" / "caller_turns" / "turns.jsonl")
    speech = {
        text for turn in turns for text in (turn["text"], turn["context"]) if not re.search("like to|need|want", text)
    }
    for texts, sample_size in ((prose, PUBLIC_SAMPLE_SIZE), (speech, PUBLIC_SAMPLE_SIZE // 3)):
        statements = sorted(text for text in texts if not is_question(text))
        yield from rng.sample(statements, min(sample_size, len(statements)))


def encode_texts(encoder: Encoder, texts: Sequence[str]) -> list[EncodedSentence]:
    """Encode `texts` as the parser does: without fillers and politeness phrases."""
    sentences = (get_token_texts(strip_politeness(remove_fillers(tokenize(text)))) for text in texts)
    return encoder.encode_sentences(filter(None, sentences))


def train_classifier(features: FloatArray, labels: IntArray) -> RequestClassifier:
    """Minimize the cross-entropy with AdamW and input dropout, then fold the standardization into the first layer."""
    rng, mean, deviation = np.random.default_rng(0), features.mean(axis=0), features.std(axis=0) + 0.01
    inputs = (features - mean) / deviation
    class_count = int(labels.max()) + 1
    targets = np.eye(class_count, dtype=np.float32)[labels] * (1 - class_count * LABEL_SMOOTHING) + LABEL_SMOOTHING
    shapes = (inputs.shape[1], HIDDEN_SIZE), (HIDDEN_SIZE,), (HIDDEN_SIZE, class_count), (class_count,)
    parameters = [rng.normal(0, 0.02, shape).astype(np.float32) for shape in shapes]
    hidden_weights, hidden_bias, output_weights, output_bias = parameters
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
    for epoch in range(EPOCH_COUNT):
        learning_rate = LEARNING_RATE * (1 - epoch / EPOCH_COUNT)
        for rows in np.array_split(rng.permutation(len(inputs)), len(inputs) // BATCH_SIZE):
            batch = inputs[rows] * (rng.random(inputs[rows].shape, np.float32) > DROPOUT_RATE) / (1 - DROPOUT_RATE)
            hidden = np.maximum(batch @ hidden_weights + hidden_bias, 0)
            output_error = (compute_softmax(hidden @ output_weights + output_bias) - targets[rows]) / len(rows)
            hidden_error = (output_error @ output_weights.T) * (hidden > 0)
            gradients = batch.T @ hidden_error, hidden_error.sum(0), hidden.T @ output_error, output_error.sum(0)
            for parameter, gradient, (first, second) in zip(parameters, gradients, moments, strict=True):
                first += 0.1 * (gradient - first)
                second += 0.01 * (gradient**2 - second)
                parameter -= learning_rate * (first / (np.sqrt(second) + 1e-8) + WEIGHT_DECAY * parameter)
    scaled_weights = hidden_weights / deviation[:, None]
    return RequestClassifier(scaled_weights, hidden_bias - mean @ scaled_weights, output_weights, output_bias)


def main() -> None:
    rng, encoder = Random(0), load_encoder()
    commands = sample_commands(rng)
    requests = [*commands, *fill_frames("requests", commands, rng), *load_public_requests(rng)]
    written_requests = read_sentences(REQUEST_DATA_DIRECTORY / "requests.txt")
    non_requests = [*fill_frames("non_requests", commands, rng), *load_public_statements(rng)]
    non_requests += [text for text in read_sentences(CHAT_EXAMPLES_PATH) if not is_question(text)]
    hard_negatives = read_sentences(REQUEST_DATA_DIRECTORY / "non_requests.txt")
    negatives = encode_texts(encoder, non_requests) + encode_texts(encoder, hard_negatives) * HARD_NEGATIVE_REPEAT_COUNT
    positives = encode_texts(encoder, requests) + encode_texts(encoder, written_requests) * HARD_NEGATIVE_REPEAT_COUNT
    features = np.stack([build_feature_vector(sentence) for sentence in negatives + positives])
    classifier = train_classifier(features, np.repeat([0, 1], [len(negatives), len(positives)]))
    classifier.save(WEIGHTS_PATH, encoder)
    WEIGHTS_PATH.chmod(0o644)
    held_out_sets = {
        "TOPv2 validation (requests)": [request.text for request, _ in load_top_rows("validation")],
        "Switchboard validation (no requests)": load_switchboard_lines("validation"),
    }
    for name, texts in held_out_sets.items():
        probabilities = np.array([classifier.predict(sentence) for sentence in encode_texts(encoder, texts)])
        rates = (
            f"{np.mean(probabilities < limit):.1%} below {limit}" for limit in (REJECT_THRESHOLD, REQUEST_THRESHOLD)
        )
        print(f"{name}, {len(probabilities)} rows: {', '.join(rates)}")


if __name__ == "__main__":
    main()
