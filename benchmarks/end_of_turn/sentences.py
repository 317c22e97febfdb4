"""Complete turns as text, split by hash between the text model's training set and the set that is synthesized."""

import json
import re
import tomllib
import zlib
from pathlib import Path
from random import Random

from assistant.evaluation.datasets import read_data_set
from assistant.language.en.lexicon import is_question
from assistant.skills.loader import load_skills
from assistant.text.tokens import normalize_words
from benchmarks.common import DATA_DIRECTORY

SAMPLES_PER_TEMPLATE, SAMPLES_PER_FRAME = 4, 25
DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_WRITTEN_SENTENCES = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))


def compute_hash(text):
    return zlib.crc32(normalize_words(text).encode())


def is_reserved_for_speech(text):
    """The fusion weights must be fitted to text scores of sentences that the text model was not trained on."""
    return compute_hash(text) % 5 == 0


def split_sentences(text):
    return [sentence for line in text.strip().splitlines() for sentence in line.split("|")]


def load_written_sentences(group):
    return split_sentences(_WRITTEN_SENTENCES[group])


def load_answers():
    """Return (request, answer) pairs. Harken responds to each request with a question."""
    return [
        (request, answer) for request, text in _WRITTEN_SENTENCES["answers"].items() for answer in split_sentences(text)
    ]


def fill_frames():
    rng, data = Random(0), tomllib.loads(Path(__file__).with_name("frames.toml").read_text(encoding="utf-8"))
    return sorted(
        {
            re.sub(r"\{(\w+)\}", lambda match: rng.choice(data["values"][match[1]].split("|")), frame)
            for frame in split_sentences(data["frames"]) * SAMPLES_PER_FRAME
        }
    )


def group_digits(text):
    """Write each run of digit names in one of the forms that Whisper uses: "5 5 5 1 2 1" or "555-121"."""

    def format_run(match):
        digits = "".join(str(DIGIT_NAMES.index(name)) for name in match[0].split())
        if compute_hash(text) % 2:
            return " ".join(digits)
        return "-".join(filter(None, (digits[:3], digits[3:6], digits[6:]))) if len(digits) > 5 else digits

    digit_name = f"(?:{'|'.join(DIGIT_NAMES)})"
    return re.sub(rf"\b{digit_name}(?: {digit_name}){{2,}}\b", format_run, text)


def sample_commands():
    """Expand the skills' templates, omitting the expansions that lack a required slot."""
    rng, sentences = Random(0), []
    for intent in (command.intent for skill in load_skills(())[0].values() for command in skill.commands.values()):
        required_slots = {name for name, slot in intent.slots.items() if slot.required}
        for template in intent.templates * SAMPLES_PER_TEMPLATE:
            words, spans = template.sample_sentence(rng, {})
            if words and required_slots <= {span.slot for span in spans}:
                sentences.append(" ".join(words))
    return list(dict.fromkeys(sentences))


def load_public_sentences():
    """Return the questions and the other requests of the public training splits."""
    text_directory = DATA_DIRECTORY / "text"
    texts = [row.text for name in ("clinc150", "hwu64") for row in read_data_set(text_directory / name).train]
    texts += [row.text for row in read_data_set(text_directory / "snips").train[::5]]
    quiz = json.loads((text_directory / "disfl_qa" / "train.json").read_text(encoding="utf-8"))
    questions = {text for text in texts if is_question(text)} | {row["original"] for row in quiz.values()}
    return sorted(questions), sorted(set(texts) - questions)
