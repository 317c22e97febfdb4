"""Pretrained BERT with its two pretraining heads: next-sentence prediction and masked language modelling."""

from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import log_softmax, ndtr

from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.cross_encoders import CrossEncoder

_MASK_STRIDE = 4  # One pass masks every fourth token, so a reply of any length takes at most four passes.
_LAYER_NORM_EPSILON = 1e-12


class PretrainedBert(CrossEncoder):
    catalog_name = "bert-base-uncased"

    def __init__(self, model_directory: Path) -> None:
        super().__init__(model_directory)
        self._mask_token_id = self._tokenizer.encode("[MASK]", add_special_tokens=False).ids[0]
        self._masked_lm_head_path = model_directory / "masked_lm_head.npz"

    def score_next_sentence(self, context: str, reply: str) -> float:
        """Return the log-odds that `reply` follows `context`, against its being a random sentence."""
        is_next_logit, is_random_logit = self._classify_pair(context, reply)
        return float(is_next_logit - is_random_logit)

    def score_masked_tokens(self, context: str, reply: str) -> list[float]:
        """Return the log-probability of each token of `reply` when it is masked, in no particular order."""
        encoding = self._tokenizer.encode(context, reply)
        token_ids, reply_indexes = np.array(encoding.ids), np.flatnonzero(np.array(encoding.sequence_ids) == 1)
        masks = [reply_indexes[offset::_MASK_STRIDE] for offset in range(min(_MASK_STRIDE, len(reply_indexes)))]
        if not masks:
            return []
        batch = np.tile(token_ids, (len(masks), 1))
        for row, mask in zip(batch, masks, strict=True):
            row[mask] = self._mask_token_id
        output = self._encoder.forward_batch(batch.tolist(), token_type_ids=[encoding.type_ids] * len(masks))
        masked_states = [states[mask] for states, mask in zip(np.array(output.last_hidden_state), masks, strict=True)]
        log_probabilities = self._predict_tokens(np.concatenate(masked_states))
        return [
            float(row[token_id])
            for row, token_id in zip(log_probabilities, token_ids[np.concatenate(masks)], strict=True)
        ]

    def _predict_tokens(self, hidden_states: FloatArray) -> FloatArray:
        """Return the log-probabilities of the vocabulary, for each row of `hidden_states`."""
        head = self._masked_lm_head
        states = hidden_states @ head["dense_weight"].T + head["dense_bias"]
        states *= ndtr(states)  # GELU.
        states -= states.mean(axis=1, keepdims=True)
        states /= np.sqrt(states.var(axis=1, keepdims=True) + _LAYER_NORM_EPSILON)
        states = states * head["norm_scale"] + head["norm_shift"]
        log_probabilities: FloatArray = log_softmax(states @ head["output_weight"].T + head["output_bias"], axis=1)
        return log_probabilities

    @cached_property
    def _masked_lm_head(self) -> dict[str, FloatArray]:
        with np.load(self._masked_lm_head_path) as head:
            return {name: head[name].astype(np.float32) for name in head.files}
