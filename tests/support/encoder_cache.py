"""Memoizes the sentence encoder's forward pass, which is deterministic, across the tests of one process."""

import functools

MAX_CACHED_TOKENS = 32  # Longer input is a document passage, which is large and seldom repeated.


def memoize_forward_pass(run_model):
    """Return a replacement for `Encoder._run_model` that runs each model once for each token sequence."""
    outputs = {}

    @functools.wraps(run_model)
    def run_model_cached(encoder, encoding):
        if len(encoding.ids) > MAX_CACHED_TOKENS:
            return run_model(encoder, encoding)
        key = (encoder._model_directory, *encoding.ids)
        if key not in outputs:
            outputs[key] = run_model(encoder, encoding)
        return outputs[key]

    return run_model_cached
