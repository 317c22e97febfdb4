"""Fit the weights of `assistant.retrieval.reader`, and report five-fold cross-validated counts by threshold.

python -m benchmarks.fit_answer_weights
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from assistant.language.en.document_cues import extract_question
from assistant.retrieval import grounding
from assistant.retrieval.passage import PassageKind
from assistant.retrieval.reader import AnswerFeatures
from benchmarks.documents import QUESTIONS_PATH, contains_answer, load_questions, open_indexer, write_documents

FOLD_COUNT = 5
UNANSWERABLE_WEIGHT = 2.0
L2_PENALTY = 0.5


def collect_readings(indexer, questions):
    """Yield (question index, is answerable, is correct, features) for each passage that is read."""
    for index, question in enumerate([*questions["question"], *questions["unanswerable"]]):
        text, gate = extract_question(question["text"]), grounding.PERSONAL_GATE
        hits = grounding.search_candidates(indexer.index, text, gate)
        for reading in grounding.read_candidates(indexer.reader, text, hits, gate):
            passage = reading.passage
            quotation = passage.text if passage.kind is PassageKind.LIST else reading.quotation
            is_correct = passage.path.name == question.get("source") and contains_answer(quotation, question)
            yield index, "source" in question, is_correct, reading.features


def fit_logistic_regression(features, labels, sample_weights):
    """Return weights for the unscaled `features`, whose last column is the constant."""
    means, deviations = features[:, :-1].mean(axis=0), features[:, :-1].std(axis=0) + 1e-9
    scaled = np.c_[(features[:, :-1] - means) / deviations, features[:, -1]]

    def compute_loss(weights):
        return sample_weights @ np.logaddexp(0, (1 - 2 * labels) * (scaled @ weights)) + L2_PENALTY * weights @ weights

    *weights, bias = minimize(compute_loss, np.zeros(scaled.shape[1])).x
    return np.r_[weights / deviations, bias - (weights / deviations) @ means]


def main():
    questions = load_questions(QUESTIONS_PATH)
    with tempfile.TemporaryDirectory() as directory, open_indexer(write_documents(Path(directory))) as indexer:
        question_indices, is_answerable, labels, features = map(
            np.array, zip(*collect_readings(indexer, questions), strict=True)
        )
    sample_weights = np.where(is_answerable, 1, UNANSWERABLE_WEIGHT)
    log_odds = np.zeros(len(labels))
    for fold in range(FOLD_COUNT):
        is_train = question_indices % FOLD_COUNT != fold
        weights = fit_logistic_regression(features[is_train], labels[is_train], sample_weights[is_train])
        log_odds[~is_train] = features[~is_train] @ weights
    best_rows = {question_indices[row]: row for row in log_odds.argsort()}.values()
    print(f"{len(questions['question'])} answerable and {len(questions['unanswerable'])} unanswerable questions")
    for threshold in (-0.5, 0, 0.5, 1, 1.5):
        outcomes = Counter(
            "right" if labels[row] else "wrong" if is_answerable[row] else "unanswerable but answered"
            for row in best_rows
            if log_odds[row] >= threshold
        )
        print(f"log odds from {threshold}: {dict(outcomes)}")
    print(AnswerFeatures(*fit_logistic_regression(features, labels, sample_weights).round(2).tolist()))


if __name__ == "__main__":
    main()
