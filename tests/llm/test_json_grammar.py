import json

import jsonschema
import llama_cpp
import numpy as np
import pytest

from assistant.llm.json_grammar import JsonGrammarCompiler
from assistant.tools.call_generator import build_call_schema
from assistant.tools.specs import Tool
from tests.support import models

pytestmark = pytest.mark.filterwarnings("ignore:llama_token_get_attr")  # llguidance calls it for every token.

DEFINITIONS = {"point": {"type": "object", "properties": {"x": {"enum": [1, 2]}}, "required": ["x"]}}


@pytest.fixture(scope="module")
def decode_randomly():
    """A function that decodes under a schema with seeded random logits, which favour the end of a value."""
    llama = llama_cpp.Llama(str(models.fetch_llm()), vocab_only=True, verbose=False)
    compiler = JsonGrammarCompiler(llama_cpp.llama_model_get_vocab(llama.model))
    closing_tokens = [llama.tokenize(text, add_bos=False)[0] for text in (b'"', b"}", b"]")]

    def decode(schema):
        decoder, rng, tokens = compiler.create_decoder(schema), np.random.default_rng(0), []
        while True:
            logits = rng.random(llama.n_vocab(), np.float32)
            logits[closing_tokens] += rng.random() < 0.5
            if not (batch := decoder.select_tokens(logits)):
                return json.loads(llama.detokenize(tokens))
            tokens += batch

    return decode


@pytest.mark.parametrize(
    "parameter",
    [
        {"type": "string", "maxLength": 500},
        {"type": "string", "pattern": r"^\d{4}-\d{2}$"},
        {"description": "It has no type."},
        {"type": "array", "items": {}, "minItems": 1},
        {"anyOf": [{"type": "integer", "minimum": 3, "maximum": 9}, {"type": "null"}]},
        {"$ref": "#/$defs/point"},
        {"type": "string", "format": "a-custom-format"},
        {"type": "string", "pattern": r"^(?!forbidden).*$"},
    ],
)
def test_arguments_match_the_tool_schema(decode_randomly, parameter):
    schema = {"type": "object", "properties": {"value": parameter}, "required": ["value"], "$defs": DEFINITIONS}
    (call,) = decode_randomly(build_call_schema({"store": Tool("store", "", schema)}, 1, 1))["calls"]
    assert call["name"] == "store"
    jsonschema.validate(call["arguments"], schema)
