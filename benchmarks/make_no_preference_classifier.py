"""Train the no-preference classifier, and score it on MultiWOZ's test split.

    python -m benchmarks.make_no_preference_classifier

It learns from the model-written templates in request_data/no_preference.toml, and from the short answers in the dev
split of MultiWOZ 2.1 (Budzianowski et al., 2018; Eric et al., 2020; MIT licence).
"""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from assistant.evaluation.multiwoz.corpus import Split, read_dialogues
from assistant.evaluation.multiwoz.ontology import NO_PREFERENCE_LABELS
from assistant.nlu.models.no_preference import THRESHOLD, WEIGHTS_PATH
from assistant.nlu.models.request_classifier import build_feature_vector
from assistant.nlu.templates import ExampleTemplate
from benchmarks.common import DATA_DIRECTORY
from benchmarks.make_request_classifier import encode_texts, train_classifier
from tests.support.dialogue_driver import load_encoder

TEMPLATES_PATH = Path(__file__).with_name("request_data") / "no_preference.toml"
SAMPLES_PER_TEMPLATE = 40
MAX_ANSWER_WORDS = 10


def iter_short_answers(split: Split) -> Iterator[tuple[str, bool]]:
    """Yield each short answer to a request that changes the state, and whether it only states no preference."""
    for dialogue in read_dialogues(DATA_DIRECTORY / "text" / "multiwoz", split).values():
        for question, answer, reply in zip(*(dialogue.log[start::2] for start in (1, 2, 3)), strict=False):
            values = {value for _, value in reply.get_state().items() - question.get_state().items()}
            is_answer = any(name.endswith("-Request") for name in question.dialog_act)
            if values and is_answer and len(answer.natural_text.split()) <= MAX_ANSWER_WORDS:
                yield answer.natural_text, values <= {*NO_PREFERENCE_LABELS}


def sample_written_answers() -> Iterator[tuple[str, bool]]:
    rng = Random(0)
    for label, templates in tomllib.loads(TEMPLATES_PATH.read_text(encoding="utf-8")).items():
        for template in map(ExampleTemplate.parse, templates):
            for _ in range(SAMPLES_PER_TEMPLATE):
                yield " ".join(template.sample_sentence(rng, {})[0]), label == "no_preference"


def main() -> None:
    encoder = load_encoder()

    def encode_by_label(answers: Iterator[tuple[str, bool]]) -> list[list]:
        unique_answers = dict(answers)
        texts = ([text for text, label in unique_answers.items() if label == each] for each in (False, True))
        return [encode_texts(encoder, each) for each in texts]

    negatives, positives = encode_by_label(iter([*iter_short_answers("val"), *sample_written_answers()]))
    features = np.stack([build_feature_vector(sentence) for sentence in negatives + positives])
    classifier = train_classifier(features, np.repeat([0, 1], [len(negatives), len(positives)]))
    classifier.save(WEIGHTS_PATH, encoder)
    WEIGHTS_PATH.chmod(0o644)
    for name, sentences in zip(("a value", "no preference"), encode_by_label(iter_short_answers("test")), strict=True):
        accepted_count = sum(classifier.predict(sentence) >= THRESHOLD for sentence in sentences)
        print(f"Test answers with {name}: {accepted_count} of {len(sentences)} classified as no preference")


if __name__ == "__main__":
    main()
