"""Fits the perceptrons, and the acoustic stage: the head on Whisper's encoder states and the two fusion models."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPClassifier

from assistant.events import Completeness
from assistant.turn_taking.end_of_turn.detector import Perceptron
from assistant.turn_taking.end_of_turn.features import extract_fusion_features
from assistant.turn_taking.end_of_turn.prosody import extract_prosody

TEXT_MODEL_OPTIONS = {"hidden_layer_sizes": (64,), "alpha": 3, "max_iter": 10, "learning_rate_init": 5e-4}
STATES_HEAD_L2_PENALTY, PROSODY_HEAD_L2_PENALTY, FUSION_L2_PENALTY = 300, 30, 10
FUSION_PRIOR = (1, 2)  # The weights of the language logit and the confidence. The other weights are shrunk toward 0.
# Recordings are cut at uniformly random words, but speakers seldom go on after a whole command or question.
COMMAND_PAUSE_WEIGHT, QUESTION_PAUSE_WEIGHT = 0.05, 0.15
FOLD_COUNT = 5


@dataclass(frozen=True)
class FeatureTable:
    """Each array has a row per sample."""

    shared: np.ndarray  # The inputs that both fusion models have, the language logit first.
    prosody: np.ndarray
    states: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # For the fusion models.
    speakers: np.ndarray
    sources: np.ndarray

    @classmethod
    def build(cls, samples, evidence, language_logits):
        return cls(
            np.column_stack([language_logits, [extract_fusion_features(item) for item in evidence]]),
            np.array([extract_prosody(item.audio) for item in evidence]),
            np.array([item.pooled_states for item in evidence]),
            np.array([sample.is_end for sample in samples]),
            np.array(
                [
                    1 if sample.is_end else get_acoustic_pause_weight(item.language)
                    for sample, item in zip(samples, evidence, strict=True)
                ]
            ),
            np.array([f"{sample.source} {sample.speaker}" for sample in samples]),
            np.array([sample.source for sample in samples]),
        )

    def select_rows(self, rows):
        return FeatureTable(*(column[rows] for column in vars(self).values()))


def get_acoustic_pause_weight(evidence):
    if evidence.completeness is Completeness.COMPLETE:
        return COMMAND_PAUSE_WEIGHT
    return QUESTION_PAUSE_WEIGHT if evidence.completeness is None and not evidence.is_chat_statement else 1


def build_perceptron(weights, biases, mean, deviation):
    """Fold the standardization of the inputs into the first layer."""
    first_weights = weights[0] / deviation[:, np.newaxis]
    layers = zip([first_weights, *weights[1:]], [biases[0] - mean @ first_weights, *biases[1:]], strict=True)
    return Perceptron([np.vstack(layer) for layer in layers])


def train_text_model(features, labels):
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.01
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # `max_iter` is for early stopping.
        classifier = MLPClassifier(random_state=0, **TEXT_MODEL_OPTIONS).fit((features - mean) / deviation, labels)
    return build_perceptron(classifier.coefs_, classifier.intercepts_, mean, deviation)


def train_linear_model(features, labels, l2_penalty, prior_weights=0.0, sample_weights=1.0):
    """Fit logistic regression whose weights are shrunk toward `prior_weights`, which scikit-learn cannot do."""
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.01
    inputs = np.column_stack([(features - mean) / deviation, np.ones(len(features))])
    prior = np.append(prior_weights * deviation, np.sum(prior_weights * mean))

    def compute_loss_and_gradient(parameters):
        logits, offsets = inputs @ parameters, parameters - prior
        loss = np.sum(sample_weights * (np.logaddexp(0, logits) - labels * logits)) + l2_penalty * offsets @ offsets / 2
        return loss, (sample_weights * (expit(logits) - labels)) @ inputs + l2_penalty * offsets

    parameters = minimize(compute_loss_and_gradient, prior, jac=True, method="L-BFGS-B").x
    return build_perceptron([parameters[:-1, np.newaxis]], [parameters[-1:]], mean, deviation)


def train_acoustic_stage(table, features, l2_penalty):
    """Return a head on `features`, and a fusion model that is fitted to its logits for unseen speakers."""
    logits = np.zeros(len(table.labels))
    for train_rows, test_rows in GroupKFold(FOLD_COUNT).split(features, groups=table.speakers):
        head = train_linear_model(features[train_rows], table.labels[train_rows], l2_penalty)
        logits[test_rows] = head.compute_logits(features[test_rows])
    fusion_features = np.column_stack([table.shared, logits])
    prior_weights = np.pad(FUSION_PRIOR, (0, fusion_features.shape[1] - len(FUSION_PRIOR)))
    return (
        train_linear_model(features, table.labels, l2_penalty),
        train_linear_model(fusion_features, table.labels, FUSION_L2_PENALTY, prior_weights, table.weights),
    )


def train_acoustic_stages(table):
    return {
        "states": train_acoustic_stage(table, table.states, STATES_HEAD_L2_PENALTY),
        "prosody": train_acoustic_stage(table, table.prosody, PROSODY_HEAD_L2_PENALTY),
    }


def predict_probabilities(stages, table):
    """Return the probability of each sample in `table`, by kind of acoustic evidence."""
    return {
        kind: expit(fusion.compute_logits(np.column_stack([table.shared, head.compute_logits(getattr(table, kind))])))
        for kind, (head, fusion) in stages.items()
    }
