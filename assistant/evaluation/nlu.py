"""Trains Harken's intent classifier and slot tagger on a public data set, and scores them on held-out rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.errors import HarkenError
from assistant.evaluation import ProgressCallback
from assistant.evaluation.datasets import DataSet, Row
from assistant.evaluation.report import Case
from assistant.nlu.models.intent_classifier import IntentClassifier, LabelPrediction
from assistant.nlu.models.out_of_scope import OUT_OF_SCOPE
from assistant.nlu.models.slot_tagger import PredictedSpan, SlotTagger, TaggedSentence

type Split = Literal["dev", "test"]

MAX_INTENT_ROWS = 20_000  # The classifier allocates four bytes per pair of rows.
HOLDOUT_STRIDE = 8  # Without a dev split, every eighth training row is held out as one.
MAX_REJECTION_COST = 0.005
ENCODING_BATCH_SIZE = 200


@dataclass(frozen=True)
class NluReport:
    data_set: str
    split: Split
    trained_on: int
    scored_on: int
    scores: dict[str, float]  # In percent.
    cases: Sequence[Case]  # The rows with a wrong intent or a wrong span.


def evaluate_nlu(
    data_set: DataSet, encoder: Encoder, split: Split, on_progress: ProgressCallback = lambda stage, fraction: None
) -> NluReport:
    if split == "dev" and not data_set.dev:
        train_rows = [row for row_number, row in enumerate(data_set.train, 1) if row_number % HOLDOUT_STRIDE]
        data_set = replace(data_set, train=train_rows, dev=data_set.train[HOLDOUT_STRIDE - 1 :: HOLDOUT_STRIDE])
    rows = data_set.test if split == "test" else data_set.dev
    has_intents = any(row.intent for row in data_set.train)
    if not rows:
        raise HarkenError(f"{data_set.name} has too few rows to hold some out.")
    if has_intents and len(data_set.train) > MAX_INTENT_ROWS:
        raise HarkenError(
            f"{data_set.name} has {len(data_set.train):,} training rows; the limit is {MAX_INTENT_ROWS:,}."
        )

    train_sentences = _encode_rows(encoder, data_set.train, "Reading the training rows", on_progress)
    sentences = _encode_rows(encoder, rows, f"Reading the {split} rows", on_progress)
    scores: dict[str, float] = {}
    intents = [""] * len(rows)
    predicted_spans: Sequence[Sequence[PredictedSpan]] = [()] * len(rows)
    if has_intents:
        on_progress("Training the classifier", 0)
        classifier = IntentClassifier.train(train_sentences, [row.intent for row in data_set.train])
        threshold = 0.0
        if any(row.intent == OUT_OF_SCOPE for row in data_set.dev):
            dev_sentences = (
                sentences
                if split == "dev"
                else _encode_rows(encoder, data_set.dev, "Reading the dev rows", on_progress)
            )
            threshold = select_rejection_threshold(
                [classifier.predict(sentence)[0] for sentence in dev_sentences], data_set.dev
            )
        intents = [_apply_threshold(classifier.predict(sentence)[0], threshold) for sentence in sentences]
        scores |= compute_intent_scores(intents, rows)
    if any(row.spans for row in data_set.train):
        examples = [
            TaggedSentence(sentence, row.spans, (row.intent, *row.requested_slots))
            for row, sentence in zip(data_set.train, train_sentences, strict=True)
        ]
        tagger = SlotTagger.train(examples, lambda fraction: on_progress("Training the tagger", fraction))
        # As at run time, the tagger is conditioned on the predicted intent, even if it is wrong.
        predicted_spans = [
            tagger.predict(sentence, (intent, *row.requested_slots))
            for row, sentence, intent in zip(rows, sentences, intents, strict=True)
        ]
        scores |= compute_slot_scores(predicted_spans, rows)
    percent_scores = {name: round(100 * score, 2) for name, score in scores.items()}
    cases = [
        Case(
            f"{data_set.name}, {split} row {row_number}",
            {"Text": row.text, "Expected": expected},
            {"Predicted": predicted},
        )
        for row_number, (row, intent, spans) in enumerate(zip(rows, intents, predicted_spans, strict=True), 1)
        if (expected := _format_labels(row, row.intent, row.spans)) != (predicted := _format_labels(row, intent, spans))
    ]
    return NluReport(data_set.name, split, len(data_set.train), len(rows), percent_scores, cases)


def _format_labels(row: Row, intent: str, spans: Sequence[PredictedSpan]) -> str:
    """Return `intent` and one line per span, in sentence order."""
    ranges = sorted((span.start, span.end, span.slot) for span in spans)
    lines = [intent, *(f"{slot} = {' '.join(row.words[start:end])}" for start, end, slot in ranges)]
    return "\n".join(filter(None, lines)) or "No slots"


def _encode_rows(
    encoder: Encoder, rows: Sequence[Row], stage: str, on_progress: ProgressCallback
) -> list[EncodedSentence]:
    sentences: list[EncodedSentence] = []
    for start in range(0, len(rows), ENCODING_BATCH_SIZE):
        sentences += encoder.encode_sentences(row.words for row in rows[start : start + ENCODING_BATCH_SIZE])
        on_progress(stage, len(sentences) / len(rows))
    return sentences


def _apply_threshold(prediction: LabelPrediction, threshold: float) -> str:
    return prediction.label if prediction.confidence >= threshold else OUT_OF_SCOPE


def select_rejection_threshold(predictions: Sequence[LabelPrediction], rows: Sequence[Row]) -> float:
    """Return the highest confidence threshold that costs at most `MAX_REJECTION_COST` of in-scope accuracy.

    Dev splits have too few out-of-scope rows to tune the threshold on those.
    """
    in_scope = [
        (prediction, row) for prediction, row in zip(predictions, rows, strict=True) if row.intent != OUT_OF_SCOPE
    ]
    correct_confidences = sorted(
        prediction.confidence for prediction, row in in_scope if prediction.label == row.intent
    )
    rejected_count = int(MAX_REJECTION_COST * len(in_scope))
    return correct_confidences[rejected_count] if rejected_count < len(correct_confidences) else 0.0


def compute_intent_scores(intents: Sequence[str], rows: Sequence[Row]) -> dict[str, float]:
    """Return in-scope accuracy and out-of-scope recall. A rejected in-scope row counts as an error."""
    results_by_metric: dict[str, list[bool]] = {"intent_accuracy": [], "out_of_scope_recall": []}
    for intent, row in zip(intents, rows, strict=True):
        results_by_metric["out_of_scope_recall" if row.intent == OUT_OF_SCOPE else "intent_accuracy"].append(
            intent == row.intent
        )
    return {name: fmean(results) for name, results in results_by_metric.items() if results}


def compute_slot_scores(predicted_spans: Sequence[Sequence[PredictedSpan]], rows: Sequence[Row]) -> dict[str, float]:
    """Return exact-match span F1, micro-averaged over spans and macro-averaged over slots."""
    true_positives, totals = Counter[str](), Counter[str]()
    for spans, row in zip(predicted_spans, rows, strict=True):
        predicted, expected = (
            {(span.slot, span.start, span.end) for span in span_list} for span_list in (spans, row.spans)
        )
        true_positives.update(slot for slot, _, _ in predicted & expected)
        totals.update(slot for slot, _, _ in [*predicted, *expected])
    if not totals:
        return {}
    return {
        "slot_f1": 2 * true_positives.total() / totals.total(),
        "slot_f1_mean_of_slots": fmean(2 * true_positives[slot] / total for slot, total in totals.items()),
    }
