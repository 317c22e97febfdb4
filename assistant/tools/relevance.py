"""The relevance model: the probability that a tool serves a request, computed without the LLM.

It is a logistic regression on similarities between the request and the tool's declaration, so it applies to tools that
it was not trained on. A few well-known tools also have example requests.
`python -m benchmarks.make_tool_relevance` trains it, and names and credits the data.
"""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from assistant.embeddings.arrays import FloatArray, normalize_rows
from assistant.embeddings.encoder import Encoder
from assistant.language.en import control_acts, lexicon, tool_cues
from assistant.language.en.fillers import strip_request_prefix
from assistant.language.en.numbers import NUMBER
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import get_token_texts, split_words
from assistant.tools.specs import Tool, split_identifier

WEIGHTS_PATH = DATA_DIRECTORY / "tool_relevance.json"
_MAX_CACHED_TOOLS = 2048


class ScoredTool(NamedTuple):
    tool: Tool
    logit: float

    @property
    def probability(self) -> float:
        return float(1 / (1 + np.exp(-self.logit)))


class _Example(NamedTuple):
    text: str
    verb: str
    vector: FloatArray


@dataclass(frozen=True)
class _EncodedText:
    vector: FloatArray
    keyword_vectors: FloatArray  # One unit-norm row per keyword. Never empty.
    stems: set[str]


@dataclass(frozen=True)
class _EncodedTool:
    title: _EncodedText
    summary: _EncodedText
    declaration: _EncodedText  # The description and the parameters.
    verbs: list[str]
    required_vectors: FloatArray
    examples: list[_Example]


class RelevanceModel:
    def __init__(self, encoder: Encoder, weights: Mapping[str, float] | None = None) -> None:
        self._encoder = encoder
        self._weights = json.loads(WEIGHTS_PATH.read_text("utf-8")) if weights is None else weights
        self._get_encoded_tool = lru_cache(_MAX_CACHED_TOOLS)(self._encode_tool)

    def rank_tools(self, request: str, tools: Sequence[Tool]) -> list[ScoredTool]:
        """Return `tools` with their probabilities, the most probable first."""
        logits = [
            sum(self._weights[name] * value for name, value in features.items())
            for features in self.extract_features(request, tools)
        ]
        return sorted(map(ScoredTool, tools, logits, strict=True), key=lambda scored_tool: -scored_tool.logit)

    def extract_features(
        self, request: str, tools: Sequence[Tool], is_training: bool = False
    ) -> list[dict[str, float]]:
        """Return the features of `request` paired with each of `tools`. In training, no request is its own example."""
        masked_request, words = tool_cues.mask_literals(request), _normalize_request(request)
        text, tokens = self._encode_text(words), tokenize(" ".join(words))
        verb_vector = self._encoder.encode_cached(words[0])
        digit_runs = sum(any(map(str.isdigit, word)) for word in request.split())
        number_count = max(digit_runs, len(NUMBER.find_spans(get_token_texts(tokens))))
        is_question = control_acts.is_question(tokens)
        request_features = {
            "bias": 1.0,
            "log_length": float(np.log(len(words))),
            "is_question": is_question,
            "is_how_to_question": control_acts.is_how_to_question(tokens),
            "is_advice_request": lexicon.is_advice_request(masked_request),
            "is_narrative": control_acts.is_narrative(tokens) and not is_question,
            "has_number": number_count > 0,
            "has_literal": masked_request != request,
        }

        examples = {
            tool: [
                example
                for example in self._get_encoded_tool(tool).examples
                if not is_training or example.text != request
            ]
            for tool in tools
        }
        example_cosines = {
            tool: max((float(example.vector @ text.vector) for example in items), default=0.0)
            for tool, items in examples.items()
        }

        def extract_pair_features(tool: Tool) -> dict[str, float]:
            encoded = self._get_encoded_tool(tool)
            title_alignment = (encoded.title.keyword_vectors @ text.keyword_vectors.T).max(axis=1)
            summary_alignment = (encoded.summary.keyword_vectors @ text.keyword_vectors.T).max(axis=1)
            request_alignment = (text.keyword_vectors @ encoded.declaration.keyword_vectors.T).max(axis=1)
            required_similarities = encoded.required_vectors @ text.vector
            required_types = [tool.parameters[name].get("type") for name in tool.required_parameters]
            required_number_count = sum(name in ("integer", "number") for name in required_types)
            return request_features | {
                "title_cosine": float(encoded.title.vector @ text.vector),
                "summary_cosine": float(encoded.summary.vector @ text.vector),
                "declaration_cosine": float(encoded.declaration.vector @ text.vector),
                "title_mean_alignment": float(title_alignment.mean()),
                "title_min_alignment": float(title_alignment.min()),
                "summary_mean_alignment": float(summary_alignment.mean()),
                "request_mean_alignment": float(request_alignment.mean()),
                "request_head_alignment": float(request_alignment[:3].mean()),
                "title_coverage": _compute_coverage(encoded.title.stems, text.stems),
                "summary_coverage": _compute_coverage(encoded.summary.stems, text.stems),
                "request_coverage": _compute_coverage(text.stems, encoded.declaration.stems),
                "verb_cosine": max(float(self._encoder.encode_cached(verb) @ verb_vector) for verb in encoded.verbs),
                "has_same_verb": has_same_verb(words[0], tool),
                "is_verb_declared": lexicon.stem_word(words[0]) in encoded.declaration.stems,
                "required_min_cosine": float(min(required_similarities, default=0.3)),
                "lacks_number": required_number_count > number_count,
                "has_required_numbers": 0 < required_number_count <= number_count,
                "required_per_keyword": min(1.0, len(required_types) / max(1, len(text.stems))),
                "is_question_for_change": is_question and bool(tool.server) and not tool.is_read_only,
                "has_examples": bool(examples[tool]),
                "example_cosine": example_cosines[tool],
                "example_margin": example_cosines[tool] - max(example_cosines.values()) if examples[tool] else 0.0,
                "has_example_verb": any(example.verb == words[0] for example in examples[tool]),
            }

        return [extract_pair_features(tool) for tool in tools]

    def _encode_tool(self, tool: Tool) -> _EncodedTool:
        parameter_texts = {
            name: f"{split_identifier(name)}: {schema.get('description', '')} {schema.get('enum', '')}"
            for name, schema in tool.parameters.items()
        }
        return _EncodedTool(
            self._encode_text(split_words(tool.title)),
            self._encode_text(split_words(tool.summary or tool.title)),
            self._encode_text(split_words(" ".join([tool.title, tool.description, *parameter_texts.values()]))),
            list_verbs(tool) or ["?"],
            self._encoder.encode([parameter_texts[name] for name in tool.required_parameters]),
            [self._encode_example(text) for text in load_examples().get(tool.name, ())],
        )

    def _encode_example(self, text: str) -> _Example:
        words = _normalize_request(text)
        return _Example(text, words[0], self._encoder.encode_cached(" ".join(words)))

    def _encode_text(self, words: Sequence[str]) -> _EncodedText:
        sentence = self._encoder.encode_sentence(words or ["?"])
        indices = [index for index, word in enumerate(words) if lexicon.extract_keywords(word)] or [0]
        keyword_vectors = normalize_rows(sentence.word_vectors[indices])
        return _EncodedText(sentence.semantic_vector, keyword_vectors, lexicon.extract_stems(" ".join(words)))


@cache
def load_examples() -> dict[str, list[str]]:
    """Return the example requests by tool name."""
    examples: dict[str, list[str]] = {}
    for names, requests in tomllib.loads((DATA_DIRECTORY / "tool_examples.toml").read_text("utf-8")).items():
        for name in names.split("|"):
            examples.setdefault(name, []).extend(requests)
    return examples


def list_verbs(tool: Tool) -> list[str]:
    """Return the words that may be the tool's verb: the first two of its name, and the first of its description."""
    return [*split_words(tool.title)[:2], *split_words(tool.description)[:1]]


def has_same_verb(verb: str, tool: Tool) -> bool:
    return lexicon.stem_word(verb) in map(lexicon.stem_word, list_verbs(tool))


def _normalize_request(request: str) -> list[str]:
    return strip_request_prefix(tool_cues.mask_literals(tool_cues.strip_fronted_location(request))) or ["?"]


def _compute_coverage(stems: set[str], other_stems: set[str]) -> float:
    return len(stems & other_stems) / max(1, len(stems))
