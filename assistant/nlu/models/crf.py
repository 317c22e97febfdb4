"""A linear-chain conditional random field over BIO tags.

Tag 0 is outside any slot, tag 2n+1 begins slot n and tag 2n+2 continues it. Scores have shape (word, sentence, tag).
"""

import numpy as np

from assistant.embeddings.arrays import FloatArray, IntArray

FORBIDDEN_SCORE = -1e4  # The score of an invalid tag or transition.


def _apply_bio_constraints(scores: FloatArray, transitions: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Forbid a slot's inside tag everywhere except after the begin or inside tag of the same slot."""
    inside_tags = np.arange(2, len(transitions), 2)
    penalties = np.zeros_like(transitions)
    penalties[:, inside_tags] = FORBIDDEN_SCORE
    penalties[inside_tags, inside_tags] = penalties[inside_tags - 1, inside_tags] = 0
    scores = scores.copy()
    scores[0, ..., inside_tags] = FORBIDDEN_SCORE
    return scores, transitions + penalties


def compute_marginals(scores: FloatArray, transitions: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the probability of each tag at each word, and the expected count of each transition."""
    scores, transitions = _apply_bio_constraints(scores, transitions)
    # Clamping keeps every product above zero and above the subnormal range, where arithmetic is slow.
    emission_potentials = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -25))
    transition_potentials = np.exp(np.maximum(transitions, -15))
    forward, backward = emission_potentials.copy(), np.ones_like(emission_potentials)
    for position in range(len(emission_potentials)):
        if position:
            forward[position] *= forward[position - 1] @ transition_potentials
        total = forward[position].sum(axis=-1, keepdims=True)
        forward[position] /= total
        emission_potentials[position] /= total
    for position in range(len(emission_potentials) - 1, 0, -1):
        emission_potentials[position] *= backward[position]
        backward[position - 1] = emission_potentials[position] @ transition_potentials.T
    return forward * backward, transition_potentials * (
        forward[:-1].reshape(-1, len(transition_potentials)).T
        @ emission_potentials[1:].reshape(-1, len(transition_potentials))
    )


def compute_gradients(scores: FloatArray, transitions: FloatArray, tags: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return the gradients of the negative log-likelihood of `tags` with respect to `scores` and `transitions`."""
    score_gradients, transition_gradients = compute_marginals(scores, transitions)
    score_gradients[*np.indices(tags.shape), tags] -= 1
    np.subtract.at(transition_gradients, (tags[:-1], tags[1:]), 1)
    return score_gradients, transition_gradients


def decode_viterbi(scores: FloatArray, transitions: FloatArray) -> list[int]:
    """Return the most probable tag sequence of one sentence. `scores` has shape (word, tag)."""
    scores, transitions = _apply_bio_constraints(scores, transitions)
    for position in range(1, len(scores)):
        scores[position] += (scores[position - 1, :, None] + transitions).max(axis=0)
    path = [int(scores[-1].argmax())]
    for row in scores[-2::-1]:
        path.append(int((row + transitions[:, path[-1]]).argmax()))
    return path[::-1]
