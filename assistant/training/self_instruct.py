"""Self-instruct (Wang et al., 2023): the base model writes new examples in imitation of the user's."""

import random
from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Indel

from assistant.chat.guardrails.output_filter import ClaimDetector
from assistant.embeddings.encoder import Encoder
from assistant.feedback.reranker import is_context_free_prompt, train_weights
from assistant.feedback.reward_model import FeatureExtractor
from assistant.language.en import training_text
from assistant.llm.base import GenerationRequest, LanguageModel, Message, TokenLimitDelta
from assistant.text.tokens import split_words
from assistant.training.examples import Example, ExampleSet

_TARGET_EXAMPLE_COUNT = 48
_ATTEMPTS_PER_EXAMPLE = 3
_SHOT_COUNT = 4
_ATTEMPTS_PER_SHOT_SET = 6  # Consecutive requests with the same shots reuse the KV cache.
_MAX_SHOT_CHARS = 600
_MAX_PROMPT_TOKENS = 32
_MAX_REPLY_TOKENS = 160
_MAX_ROUGE_L = 0.7  # The paper's threshold.
_MIN_RELEVANCE = 0.3  # The cosine similarity of a prompt and its reply.


def count_attempts(demonstration_count: int) -> int:
    """Return the most examples that are generated. Those that pass the filter at most double the user's own."""
    return _ATTEMPTS_PER_EXAMPLE * max(min(demonstration_count, _TARGET_EXAMPLE_COUNT - demonstration_count), 0)


class ExampleFilter:
    """Accepts a new, relevant and honest example that the reward model scores like the user's preferred replies."""

    def __init__(self, training_set: ExampleSet, excluded_prompts: Sequence[str], encoder: Encoder) -> None:
        self._encoder = encoder
        self._extractor = FeatureExtractor(encoder)
        self._known_prompts = [*excluded_prompts, *(example.prompt for example in training_set.demonstrations)]
        self._known_replies = {example.reply for example in training_set.demonstrations}
        self._weights = train_weights(
            list(training_set.records.values())[-2 * _TARGET_EXAMPLE_COUNT :], self._extractor
        )
        preferred_rewards = [self._compute_reward(item.prompt, item.reply) for item in training_set.demonstrations]
        rejected_rewards = [self._compute_reward(pair.prompt, pair.rejected_reply) for pair in training_set.pairs]
        self._min_reward = float(np.mean(preferred_rewards) + np.mean(rejected_rewards or [0])) / 2

    def claim_prompt(self, prompt: str) -> bool:
        """Return whether `prompt` is self-contained and unlike every earlier one, and if so record it."""
        words = split_words(prompt)
        similarities = (Indel.normalized_similarity(words, split_words(other)) for other in self._known_prompts)
        is_accepted = is_context_free_prompt(prompt) and max(similarities) < _MAX_ROUGE_L
        if is_accepted:
            self._known_prompts.append(prompt)
        return is_accepted

    def accepts_reply(self, prompt: str, reply: str) -> bool:
        if not reply or reply in self._known_replies or ClaimDetector(self._encoder).has_unsupported_claim(reply):
            return False
        prompt_vector, reply_vector = self._encoder.encode([prompt, reply])
        is_relevant = float(prompt_vector @ reply_vector) >= _MIN_RELEVANCE
        return is_relevant and self._compute_reward(prompt, reply) >= self._min_reward

    def _compute_reward(self, prompt: str, reply: str) -> float:
        return 0 if self._weights is None else float(self._extractor.extract_features([prompt], reply) @ self._weights)


def generate_examples(
    model: LanguageModel,
    encoder: Encoder,
    training_set: ExampleSet,
    excluded_prompts: Sequence[str],
    on_progress: Callable[[float], None],
) -> list[Example]:
    """Return model-written demonstrations. None resembles `excluded_prompts`, on which the adapter will be judged."""
    attempt_count = count_attempts(len(training_set.demonstrations))
    seeds = [
        example
        for example in training_set.demonstrations
        if not example.context and len(example.prompt + example.reply) <= _MAX_SHOT_CHARS
    ]
    if not attempt_count or len(seeds) < _SHOT_COUNT:
        return []
    example_filter, rng = ExampleFilter(training_set, excluded_prompts, encoder), random.Random(0)
    examples: list[Example] = []
    target_count = attempt_count // _ATTEMPTS_PER_EXAMPLE
    for attempt_index in range(0, attempt_count, _ATTEMPTS_PER_SHOT_SET):
        on_progress(max(attempt_index / attempt_count, len(examples) / target_count))
        shots = rng.sample(seeds, _SHOT_COUNT)
        prompts = [_generate_prompt(model, shots) for _ in range(_ATTEMPTS_PER_SHOT_SET)]
        for prompt in filter(example_filter.claim_prompt, prompts):
            if example_filter.accepts_reply(prompt, reply := _generate_reply(model, shots, prompt)):
                examples.append(Example(prompt, reply, is_model_written=True))
            if len(examples) == target_count:
                return examples
    return examples


def _generate_prompt(model: LanguageModel, shots: Sequence[Example]) -> str:
    turns = [(training_text.NEW_PROMPT_REQUEST, shot.prompt) for shot in shots]
    messages = _build_messages(training_text.NEW_PROMPT_SYSTEM_PROMPT, turns, training_text.NEW_PROMPT_REQUEST)
    return _generate_complete_text(model, GenerationRequest(messages, _MAX_PROMPT_TOKENS, temperature=1.0))


def _generate_reply(model: LanguageModel, shots: Sequence[Example], prompt: str) -> str:
    turns = [(shot.prompt, shot.reply) for shot in shots]
    messages = _build_messages(training_text.IMITATION_SYSTEM_PROMPT, turns, prompt)
    return _generate_complete_text(model, GenerationRequest(messages, _MAX_REPLY_TOKENS, allows_repetition=True))


def _build_messages(system_prompt: str, turns: Sequence[tuple[str, str]], prompt: str) -> tuple[Message, ...]:
    messages = [Message("system", system_prompt)]
    for request, reply in turns:
        messages += [Message("user", request), Message("assistant", reply)]
    return (*messages, Message("user", prompt))


def _generate_complete_text(model: LanguageModel, request: GenerationRequest) -> str:
    """Return "" if the text reaches the token limit."""
    deltas = list(model.generate_text(request))
    return "" if any(isinstance(delta, TokenLimitDelta) for delta in deltas) else "".join(deltas).strip()
