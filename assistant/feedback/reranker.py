"""Reply reranking with the reward model. Without feedback records, candidates keep their default rotation."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.feedback import reward_model
from assistant.feedback.records import FeedbackContext, FeedbackRecord, FeedbackStore, iter_preference_pairs
from assistant.language.en.fillers import strip_request_prefix
from assistant.language.en.lexicon import extract_keywords, is_question, make_word_set
from assistant.text.tokens import split_words

_MAX_TRAINING_RECORDS = 300  # Train on the newest records only, to follow drift and keep training within milliseconds.
_REWARD_MARGIN = 0.25  # Rotate among replies within this margin, so that one liked reply does not exclude the rest.
_ANAPHORIC_WORDS = make_word_set(
    "it its that this they them their those he she him his her there another else more again one"
)
_WH_CONTRACTION_PATTERN = re.compile(r"\b(what|who|where|how|when|why)'s\b")


class _TrainedModel(NamedTuple):
    records: Mapping[int, FeedbackRecord]
    weights: FloatArray | None
    records_by_prompt: Mapping[str, Sequence[FeedbackRecord]]


class PreferenceRanker:
    """Thread-safe. Retrains from scratch whenever the feedback changes, so erased records have no residual effect."""

    def __init__(self, feedback_store: FeedbackStore, encoder: Encoder) -> None:
        self.feature_extractor = reward_model.FeatureExtractor(encoder)
        self._feedback_store = feedback_store
        self._model = _TrainedModel({}, None, {})

    def get_trained_model(self) -> _TrainedModel:
        if (records := self._feedback_store.get_records()) is not self._model.records:
            records_by_prompt = defaultdict(list)
            for record in records.values():
                records_by_prompt[normalize_prompt(record.heard)].append(record)
            self._model = _TrainedModel(
                records,
                train_weights(list(records.values())[-_MAX_TRAINING_RECORDS:], self.feature_extractor),
                records_by_prompt,
            )
        return self._model

    def find_records(
        self, context: FeedbackContext, prompt: str, is_context_free: bool = False
    ) -> list[FeedbackRecord]:
        """Return the latest record for each distinct reply to `prompt`.

        A context-dependent prompt such as "Why?" matches only if the preceding prompt in `context` also matches.
        """
        matching_records = self.get_trained_model().records_by_prompt.get(normalize_prompt(prompt), ())
        if not (is_context_free or is_context_free_prompt(prompt)):
            matching_records = [
                record
                for record in matching_records
                if _get_previous_prompt(record.context) == _get_previous_prompt(context)
            ]
        return list({record.reply: record for record in matching_records}.values())

    def select_response(
        self, context: FeedbackContext, prompt: str, candidates: Sequence[str], turn_index: int = 0
    ) -> str:
        """Rotate by `turn_index` among the candidates within `_REWARD_MARGIN` of the highest reward."""
        weights = self.get_trained_model().weights
        if weights is not None and len(candidates) > 1:
            rewards = [self.extract_features(context, prompt, candidate) @ weights for candidate in candidates]
            candidates = [
                text for text, score in zip(candidates, rewards, strict=True) if score > max(rewards) - _REWARD_MARGIN
            ]
        return candidates[turn_index % len(candidates)]

    def extract_features(self, context: FeedbackContext, prompt: str, reply: str) -> FloatArray:
        return self.feature_extractor.extract_features([*(context[-1] if context else ()), prompt], reply)


def train_weights(records: Sequence[FeedbackRecord], extractor: reward_model.FeatureExtractor) -> FloatArray | None:
    """Train on `records`; return None if they yield no preference pair.

    An unpaired rating is ranked against a neutral reply whose features are all zero.
    """
    features_by_record = {
        record: row for record in records if (row := extractor.deserialize_features(record.features)) is not None
    }
    records = list(features_by_record)
    pairs, neutral_index = list(iter_preference_pairs(records)), len(records)
    paired_indices = {index for pair in pairs for index in pair}
    for index, record in enumerate(records):
        if index not in paired_indices and (record.is_liked or record.is_rejected):
            pairs.append((index, neutral_index) if record.is_liked else (neutral_index, index))
    if not pairs:
        return None
    return reward_model.train_reward_model(
        np.array([*features_by_record.values(), np.zeros_like(features_by_record[records[0]])]), pairs
    )


def normalize_prompt(prompt: str) -> str:
    prompt_words = _WH_CONTRACTION_PATTERN.sub(r"\1 is", " ".join(strip_request_prefix(prompt))).split()
    return " ".join(word for word in prompt_words if word not in ("the", "a", "an", "please"))


def _get_previous_prompt(context: FeedbackContext) -> str:
    return normalize_prompt(context[-1][0]) if context else ""


def is_context_free_prompt(prompt: str) -> bool:
    prompt_words = split_words(prompt)
    if _ANAPHORIC_WORDS & {word.partition("'")[0] for word in prompt_words} or re.match(
        r"and |(what|how) about ", " ".join(prompt_words)
    ):
        return False
    return len(prompt_words) >= 3 and len(extract_keywords(prompt)) >= (1 if is_question(prompt) else 2)
