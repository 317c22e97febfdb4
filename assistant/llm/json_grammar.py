"""Constrained decoding for any JSON schema, with llguidance. Runs in the LLM worker process."""

from typing import Any

import numpy as np
from llguidance import LLMatcher
from llguidance.llamacpp import lltokenizer_from_vocab

from assistant.embeddings.arrays import FloatArray
from assistant.errors import HarkenError
from assistant.llm.base import JsonSchema

# Fixed whitespace lets the grammar force punctuation and keys. `lenient` ignores the keywords that it cannot enforce.
_COMPILER_OPTIONS: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


class JsonDecoder:
    """Greedy decoding of one JSON value."""

    def __init__(self, matcher: LLMatcher) -> None:
        self._matcher = matcher

    def select_tokens(self, logits: FloatArray) -> list[int]:
        """Return the most probable token that the schema allows, then those that it forces; none after the value."""
        matcher = self._matcher
        if matcher.is_stopped():
            return []
        is_allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)]
        token = int(np.where(is_allowed, logits, -np.inf).argmax())
        matcher.consume_token(token)
        forced_tokens = matcher.compute_ff_tokens()
        matcher.consume_tokens(forced_tokens)
        return [token, *forced_tokens]


class JsonGrammarCompiler:
    def __init__(self, vocab: Any) -> None:
        self._tokenizer = lltokenizer_from_vocab(vocab)

    def create_decoder(self, schema: JsonSchema) -> JsonDecoder:
        """A `pattern` with a lookaround or a backreference is not regular, so patterns are then left unenforced."""
        for candidate in (dict(schema), _remove_patterns(schema)):
            matcher = LLMatcher(
                self._tokenizer, LLMatcher.grammar_from_json_schema(candidate, _COMPILER_OPTIONS), log_level=0
            )
            if not matcher.is_error():
                return JsonDecoder(matcher)
        raise HarkenError(f"The schema cannot be turned into a grammar: {matcher.get_error().splitlines()[0]}")


def _remove_patterns(node: Any) -> Any:
    if isinstance(node, list):
        return [_remove_patterns(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _remove_patterns(value) for key, value in node.items() if not (key == "pattern" and isinstance(value, str))
    }
