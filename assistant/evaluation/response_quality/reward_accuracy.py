"""Cross-validates the reward model on preference pairs derived from human overall ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from assistant.embeddings.arrays import IntArray
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.evaluation import ProgressCallback
from assistant.evaluation.report import Case
from assistant.evaluation.response_quality.rating_datasets import RatedDataSet, RatedReply
from assistant.feedback.reward_model import FeatureExtractor, train_reward_model

_FOLD_COUNT = 5
_MIN_RATING_DIFFERENCE = 0.5  # On a five-point scale. Smaller differences are within inter-rater disagreement.


@dataclass(frozen=True)
class PairwiseAccuracy:
    """Pairwise ranking accuracy, in percent. A tie counts as half correct."""

    pairs: int
    reward_model: float
    longer: float
    chance: float = 50.0


@dataclass(frozen=True)
class RewardReport:
    data_sets: Mapping[str, PairwiseAccuracy]
    cases: Sequence[Case]  # The pairs in the wrong order.


def evaluate_reward_model(
    data_sets: Sequence[RatedDataSet], encoder: Encoder, on_progress: ProgressCallback
) -> RewardReport:
    results = {data_set.name: _cross_validate(data_set, encoder, on_progress) for data_set in data_sets}
    return RewardReport(
        {name: accuracy for name, (accuracy, _) in results.items()},
        [case for _, cases in results.values() for case in cases],
    )


def _cross_validate(
    data_set: RatedDataSet, encoder: Encoder, on_progress: ProgressCallback
) -> tuple[PairwiseAccuracy, list[Case]]:
    """Cross-validate with folds grouped by conversation. Only pairs that lie within one fold are scored."""
    replies, extractor, rows = data_set.replies, FeatureExtractor(encoder), []
    for index, rated_reply in enumerate(replies):
        on_progress(f"Reading {data_set.name}", index / len(replies))
        rows.append(extractor.extract_features(rated_reply.context, rated_reply.reply))
    features, lengths = np.array(rows), np.array([len(rated_reply.reply.split()) for rated_reply in replies])
    folds = np.array([rated_reply.conversation_id % _FOLD_COUNT for rated_reply in replies])
    pairs = _build_preference_pairs(replies)
    reward_signs, length_signs, cases = [], [], []
    for fold in range(_FOLD_COUNT):
        is_held_out = folds[pairs] == fold
        train_pairs, (chosen, rejected) = pairs[~is_held_out.any(axis=1)], pairs[is_held_out.all(axis=1)].T
        if len(train_pairs):
            rewards = features @ train_reward_model(features, train_pairs.tolist())
            reward_signs += list(np.sign(rewards[chosen] - rewards[rejected]))
            length_signs += list(np.sign(lengths[chosen] - lengths[rejected]))
            cases += [
                _build_case(data_set.name, replies[chosen_index], replies[rejected_index], margin)
                for chosen_index, rejected_index in zip(chosen, rejected, strict=True)
                if (margin := rewards[chosen_index] - rewards[rejected_index]) < 0
            ]
    if not reward_signs:
        raise HarkenError(f"{data_set.name} has too few replies with different ratings to train and test on.")
    accuracy = PairwiseAccuracy(
        len(reward_signs), 50 + 50 * float(np.mean(reward_signs)), 50 + 50 * float(np.mean(length_signs))
    )
    return accuracy, cases


def _build_case(name: str, chosen: RatedReply, rejected: RatedReply, reward_margin: float) -> Case:
    inputs = {
        caption: "\n".join([*rated_reply.context[-1:], rated_reply.reply])
        for caption, rated_reply in [("Preferred", chosen), ("Other", rejected)]
    }
    case_id = f"{name}, rows {chosen.row_index + 1} and {rejected.row_index + 1}"
    return Case(case_id, inputs, {"Reward margin": f"{reward_margin:.2f}"})


def _build_preference_pairs(replies: Sequence[RatedReply]) -> IntArray:
    """Return (chosen, rejected) index pairs.

    If contexts have several replies each (USR), a pair shares its context. Otherwise (FED), any two replies can pair.
    """
    has_shared_contexts = 2 * len({rated_reply.context for rated_reply in replies}) <= len(replies)
    pairs = [
        (chosen_index, rejected_index)
        for (chosen_index, chosen), (rejected_index, rejected) in permutations(enumerate(replies), 2)
        if chosen.ratings["overall"] - rejected.ratings["overall"] >= _MIN_RATING_DIFFERENCE
        and (chosen.context == rejected.context or not has_shared_contexts)
    ]
    return np.array(pairs, np.intp).reshape(-1, 2)
