"""Train chat's request and claim classifiers for foreign languages on English sentences, and write their weights.

python -m benchmarks.make_multilingual_classifiers

The data are those of `make_chat_classifiers`, which credits them, the examples of every skill, small talk, and
chat_data/crisis.toml. `benchmarks.languages` scores the result.
"""

import tomllib
from collections.abc import Iterator
from random import Random

from assistant.chat.guardrails import multilingual
from assistant.language.en import resources
from assistant.language.en.lexicon import is_question
from assistant.language.multilingual.phrases import DATA_DIRECTORY
from assistant.skills.loader import load_skills
from benchmarks.make_chat_classifiers import (
    PUBLIC_WEIGHT,
    Example,
    build_claim_examples,
    build_request_examples,
    load_toml,
    train_classifier,
)

TEMPLATES_PER_COMMAND = 8
CRISIS_WEIGHT, SMALL_TALK_WEIGHT = 3.0, 2.0
MAX_TEXT_CHARS = 200
# A language model may answer their questions, which resemble general ones.
CHAT_LIKE_SKILLS = ("math", "memory", "web", "lesson", "preference")


def sample_commands(rng: Random) -> Iterator[Example]:
    for name, skill in load_skills(())[0].items():
        for command in skill.commands.values():
            templates = list(command.intent.templates)
            if name not in CHAT_LIKE_SKILLS or not command.intent.read_only:
                for template in rng.sample(templates, min(TEMPLATES_PER_COMMAND, len(templates))):
                    if len(words := template.sample_sentence(rng, {})[0]) > 1:
                        yield " ".join(words), "command", PUBLIC_WEIGHT


def load_small_talk() -> list[Example]:
    """English small talk is answered before any classifier runs, so the English classifier's data lack it."""
    topics = tomllib.loads((resources.DATA_DIRECTORY / "small_talk.toml").read_text(encoding="utf-8"))["topics"]
    return [(text, "statement", SMALL_TALK_WEIGHT) for topic in topics for text in topic["heard"]]


def format_as_transcript(text: str) -> str:
    """Capitalize and punctuate `text`. The encoder is case-sensitive, and only some of the sources are in lowercase."""
    text = text.strip()[:MAX_TEXT_CHARS]
    return text[0].upper() + text[1:] + (("?" if is_question(text) else ".") if text[-1].isalnum() else "")


def main() -> None:
    guardrails, rng = multilingual.load_guardrails(), Random(0)
    requests = [*build_request_examples(rng), *sample_commands(rng), *load_small_talk()]
    requests += [(text, label, CRISIS_WEIGHT) for label, texts in load_toml("crisis.toml").items() for text in texts]
    data_sets = {
        multilingual.REQUEST_CLASSIFIER_NAME: requests,
        multilingual.CLAIM_CLASSIFIER_NAME: list(build_claim_examples(Random(0))),
    }
    for name, examples in data_sets.items():
        feature_rows = (guardrails.extract_features(format_as_transcript(text)) for text, _, _ in examples)
        train_classifier(feature_rows, examples).save(name, DATA_DIRECTORY)
        print(f"{name}: {len(examples)} examples")


if __name__ == "__main__":
    main()
