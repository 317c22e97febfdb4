"""Addressee detection: whether speech that came without the key or the wake word is meant for Harken.

A perceptron on the sentence encoder's features gives the probability of each `UtteranceType`, and the dialogue state
decides which of the types count as addressed. `python -m benchmarks.addressee.train` trains the weights.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from assistant.embeddings.encoder import Encoder
from assistant.language.en.lexicon import ASSISTANT_NAMES
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.nlu.models.request_classifier import RequestClassifier
from assistant.text.tokens import split_words

WEIGHTS_PATH = DATA_DIRECTORY / "addressee_classifier.npz"
ADDRESSED_THRESHOLD = 0.5
_COMMAND_THRESHOLD = 0.05  # Replaces `ADDRESSED_THRESHOLD` if the NLU has accounted for every word as a command.
_OPENER_THRESHOLD = 0.85  # A less certain request gets a reply, but does not open a conversation.
_MIN_TOPIC_SIMILARITY = 0.2  # The cosine between a remark and the chat exchange that it responds to.
_NAME_PATTERN = re.compile(rf"\b({ASSISTANT_NAMES})\b", re.IGNORECASE)


class UtteranceType(IntEnum):
    REQUEST = 0  # A command, a question or a conversation opener: "why is the sky blue", "I had a rough day".
    FOLLOW_UP = 1  # It presupposes a reply from an assistant: "tell me more", "and in Celsius".
    REMARK = 2  # Conversation with anyone: "we moved here six years ago", "oh really".
    ASIDE = 3  # It is for another listener: "have you seen my keys".


@dataclass(frozen=True)
class AddresseeContext:
    """The dialogue state in which an utterance was made."""

    is_command: bool = False
    is_follow_up: bool = False  # It overlaps or closely follows a reply. The remaining fields apply only then.
    chat_prompt: str = ""  # The user's last turn and the reply to it, if they were chat.
    chat_reply: str = ""


class AddresseeDetector:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def is_addressed(self, transcript: str, context: AddresseeContext) -> bool:
        addressed_types = [UtteranceType.REQUEST]
        if context.is_follow_up:
            addressed_types.append(UtteranceType.FOLLOW_UP)
            if self._continues_chat(transcript, context):
                addressed_types.append(UtteranceType.REMARK)
        threshold = _COMMAND_THRESHOLD if context.is_command else ADDRESSED_THRESHOLD
        return self._compute_probability(transcript, addressed_types) >= threshold

    def _continues_chat(self, transcript: str, context: AddresseeContext) -> bool:
        """Return whether a remark would answer the last chat reply's question, or stay on its topic."""
        if not context.chat_reply:
            return False
        if (
            ADDRESSED_THRESHOLD
            <= self._compute_probability(context.chat_prompt, [UtteranceType.REQUEST])
            < _OPENER_THRESHOLD
        ):
            return False  # Otherwise one false acceptance would draw Harken into other people's conversation.
        if context.chat_reply.endswith("?"):
            return True
        exchange_vector = self._encoder.encode_cached(f"{context.chat_prompt} {context.chat_reply}")
        return bool(self._encoder.encode_cached(transcript) @ exchange_vector >= _MIN_TOPIC_SIMILARITY)

    def _compute_probability(self, transcript: str, utterance_types: list[UtteranceType]) -> float:
        words = split_words(transcript)
        if not words or not self._classifier or _NAME_PATTERN.search(transcript):
            return 1.0
        return float(self._classifier.predict_distribution(self._encoder.encode_sentence(words))[utterance_types].sum())

    @cached_property
    def _classifier(self) -> RequestClassifier | None:
        return RequestClassifier.load(WEIGHTS_PATH, self._encoder)
