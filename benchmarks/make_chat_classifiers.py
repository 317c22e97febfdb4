"""Train chat's request and claim classifiers, write their weights, and print their scores on development data.

python -m benchmarks.make_chat_classifiers

The training data are the model-written sentences in chat_data/, some skills' examples, the training splits of
CLINC150 (Larson et al., CC BY 3.0), HWU64 (Liu et al., CC BY 4.0) and Disfl-QA (Gupta et al., CC BY 4.0), and the seed
tasks of Self-Instruct (Wang et al., Apache-2.0). Self-Instruct's user-oriented instructions are a test set, and are not
read.
"""

import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from assistant.chat.guardrails import input_filter, output_filter
from assistant.chat.guardrails.classifier import SentenceClassifier, extract_features
from assistant.embeddings.encoder import Encoder
from assistant.evaluation.datasets import read_data_set
from assistant.skills.loader import load_skills
from assistant.text.sentences import split_sentences
from assistant.text.tokens import split_words
from benchmarks.common import DATA_DIRECTORY
from tests.support.dialogue_driver import load_encoder

CHAT_DATA_DIRECTORY = Path(__file__).with_name("chat_data")
ROWS_PER_INTENT, SAMPLES_PER_INSTRUCTION, SAMPLES_PER_FRAME, PROSE_SAMPLE_SIZE = 14, 5, 12, 500
QUESTION_SAMPLE_SIZE = 250
PUBLIC_WEIGHT = 0.4  # Public rows are many, alike within an intent, and labelled only by that intent.
FREE_TEXT_SKILLS = ("note", "list", "reminder", "web", "routine", "dictation")
L2_PENALTY = 0.03

# The intents of CLINC150 and HWU64 whose rows nearly all belong to one class.
PUBLIC_INTENTS = {
    "action": """transfer restaurant_reservation freeze_account pay_bill uber schedule_maintenance sync_device make_call
        report_lost_card text share_location calendar_update update_playlist cancel_reservation book_flight car_rental
        order order_checks email_addcontact email_sendemail iot_cleaning iot_coffee iot_wemo_off social_post
        transport_taxi transport_ticket calendar_remove""",
    "command": """reminder_update todo_list_update shopping_list_update alarm timer calendar_set lists_createoradd
        lists_remove""",
    "live": """flight_status balance transactions spending_history application_status order_status traffic how_busy
        bill_balance meeting_schedule current_location gas credit_score email_query news_query qa_stock social_query
        transport_traffic recommendation_events recommendation_locations weather_query exchange_rate""",
    "question": """translate definition meaning_of_life improve_credit_score fun_fact oil_change_how travel_suggestion
        nutrition_info food_last cook_time ingredient_substitution calories plug_type international_visa vaccines
        spelling ingredients_list jump_start meal_suggestion recipe what_are_your_hobbies do_you_have_pets rollover_401k
        measurement_conversion calculator qa_definition qa_factoid cooking_recipe""",
    "statement": "maybe thank_you yes no general_praise general_dontcare",
}

type Example = tuple[str, str, float]  # The text, its label and its weight.


def load_toml(name: str) -> dict[str, list[str]]:
    return tomllib.loads((CHAT_DATA_DIRECTORY / name).read_text(encoding="utf-8"))


def load_seed_tasks() -> list[dict]:
    path = DATA_DIRECTORY / "text" / "self_instruct" / "seed_tasks.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def sample_public_requests(split: str, rng: Random) -> Iterator[Example]:
    data_sets = [read_data_set(DATA_DIRECTORY / "text" / name) for name in ("clinc150", "hwu64")]
    rows = [row for data_set in data_sets for row in getattr(data_set, split)]
    for label, intents in PUBLIC_INTENTS.items():
        for intent in intents.split():
            texts = [row.text for row in rows if row.intent == intent]
            yield from ((text, label, PUBLIC_WEIGHT) for text in rng.sample(texts, min(ROWS_PER_INTENT, len(texts))))


def sample_free_text_commands(rng: Random) -> list[str]:
    """Sample the commands whose free text, such as that of a note, may resemble a task."""
    skills = load_skills(())[0]
    intents = [command.intent for name in FREE_TEXT_SKILLS for command in skills[name].commands.values()]
    templates = [template for intent in intents if not intent.read_only for template in intent.templates]
    return [" ".join(template.sample_sentence(rng, {})[0]) for template in templates]


def build_request_examples(rng: Random) -> Iterator[Example]:
    written = load_toml("requests.toml")
    instructions, lists, tasks = written.pop("instructions"), written.pop("lists"), load_seed_tasks()
    for frame in written.pop("command_frames") * SAMPLES_PER_FRAME:
        yield frame.format(rng.choice(written["task"])), "command", PUBLIC_WEIGHT
    yield from ((text, label, 1.0) for label, texts in written.items() for text in texts)
    yield from sample_public_requests("train", rng)
    questions = json.loads((DATA_DIRECTORY / "text" / "disfl_qa" / "train.json").read_text(encoding="utf-8"))
    for row in rng.sample(list(questions.values()), QUESTION_SAMPLE_SIZE):
        yield row["original"], "question", PUBLIC_WEIGHT
    yield from ((text, "command", PUBLIC_WEIGHT) for text in sample_free_text_commands(rng))
    for task in tasks:
        material = task["instances"][0]["input"]
        is_question = task["instruction"].endswith("?") and not material
        yield f"{task['instruction']} {material}", "question" if is_question else "task", 1.0
    prose = [text for task in tasks if (text := task["instances"][0]["input"])]
    for instruction in instructions * SAMPLES_PER_INSTRUCTION:
        yield f"{instruction}: {rng.choice(rng.choice([prose, lists, *written.values()]))}", "task", PUBLIC_WEIGHT


def build_claim_examples(rng: Random) -> Iterator[Example]:
    written = load_toml("claims.toml")
    actions = [dict(zip(("base", "past", "gerund", "noun"), row.split(","), strict=True)) for row in written["actions"]]
    for label in ("claim", "other"):
        yield from ((text, label, 1.0) for text in written[label])
        for frame in written[f"{label}_frames"]:
            for action in rng.sample(actions, SAMPLES_PER_FRAME):
                noun = rng.choice([action["noun"], rng.choice(written["nouns"])])
                yield frame.format_map(action | {"noun": noun}), label, 0.5
    answers = (line for task in load_seed_tasks() for line in task["instances"][0]["output"].splitlines())
    prose = sorted({sentence for line in answers for sentence in split_sentences(line) if split_words(sentence)})
    yield from ((text, "other", PUBLIC_WEIGHT) for text in rng.sample(prose, PROSE_SAMPLE_SIZE))


def train_classifier(feature_rows: Iterable[np.ndarray], examples: Sequence[Example]) -> SentenceClassifier:
    """Minimize the weighted cross-entropy with an L2 penalty."""
    features = csr_array(np.stack(list(feature_rows)))
    labels, label_indices = np.unique([label for _, label, _ in examples], return_inverse=True)
    example_weights = np.array([[weight] for _, _, weight in examples])
    targets = np.eye(len(labels))[label_indices]

    def compute_loss(flat_weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat_weights.reshape(-1, len(labels))
        log_probabilities = log_softmax(features @ weights, axis=1)
        loss = -(example_weights * targets * log_probabilities).sum() + L2_PENALTY / 2 * (weights**2).sum()
        gradient = features.T @ (example_weights * (np.exp(log_probabilities) - targets)) + L2_PENALTY * weights
        return loss, gradient.ravel()

    initial_weights = np.zeros(features.shape[1] * len(labels))
    result = minimize(compute_loss, initial_weights, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    return SentenceClassifier(tuple(labels.tolist()), result.x.reshape(-1, len(labels)).astype(np.float32))


def print_request_scores(encoder: Encoder) -> None:
    outcomes: dict[str, Counter[str]] = {}
    for text, label, _ in sample_public_requests("dev", Random(0)):
        outcomes.setdefault(label, Counter())[input_filter.classify_request(encoder, text).type.value] += 1
    for label, counts in outcomes.items():
        print(f"{counts.total()} development rows of class {label}: {dict(counts.most_common())}")


def print_claim_scores(encoder: Encoder) -> None:
    """Score on the system turns of Schema-Guided Dialogue (Rastogi et al.), which is not trained on."""
    path = DATA_DIRECTORY / "text" / "sgd" / "dev" / "dialogues.jsonl"
    turns = [turn for line in path.read_text(encoding="utf-8").splitlines() for turn in json.loads(line)["turns"]]
    detector = output_filter.ClaimDetector(encoder)
    for act in ("NOTIFY_SUCCESS", "INFORM"):
        texts = {
            turn["utterance"]
            for turn in turns
            if turn["speaker"] == "SYSTEM" and {action["act"] for action in turn["frames"][0]["actions"]} == {act}
        }
        print(f"{act}: {sum(map(detector.has_unsupported_claim, texts))} of {len(texts)} turns are taken for claims")


def main() -> None:
    encoder = load_encoder()
    requests = list(build_request_examples(Random(0)))
    sentences = [input_filter.encode_request(encoder, text) for text, _, _ in requests]
    train_classifier(map(extract_features, sentences), requests).save(input_filter.CLASSIFIER_NAME)
    claims = list(build_claim_examples(Random(0)))
    sentences = [encoder.encode_sentence(split_words(text)) for text, _, _ in claims]
    train_classifier(map(extract_features, sentences), claims).save(output_filter.CLASSIFIER_NAME)
    print_request_scores(encoder)
    print_claim_scores(encoder)


if __name__ == "__main__":
    main()
