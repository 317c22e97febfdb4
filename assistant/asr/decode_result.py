"""The result of one search, and the checks for Whisper's failure modes."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

type Tokens = tuple[int, ...]

NO_SPEECH_THRESHOLD = 0.6  # Above this no-speech probability, Whisper predicts that there is no speech.
_REJECTION_THRESHOLD = 0.1  # Below this confidence, the hypothesis is rejected.
_NO_SPEECH_REJECTION_THRESHOLD = 0.37  # The same, when Whisper predicts that there is no speech.
_CERTAIN_THRESHOLD, _CERTAIN_NO_SPEECH_THRESHOLD = 0.6, 0.2
_MAX_COMPRESSION_RATIO = 2.4
_MAX_ENGLISH_TOKENS_PER_SECOND = 9  # Above any human speech rate.
_MAX_TOKENS_PER_SECOND = 24  # In other languages, a token may be less than a letter.
_REPETITION_PATTERN = re.compile(r"(\w.{5,}?)\W+\1\W*", re.IGNORECASE)
# Phrases that Whisper hallucinates on noise, because it was trained on subtitles.
_HALLUCINATION_PATTERN = re.compile(
    r"\W*(thanks?( you)?( so much| very much)? for (watching|listening)|(please |like and )subscribe"
    r"|subtitles? by|you\W*$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class DecodeResult:
    texts: tuple[str, ...]  # Best first.
    confidence: float
    no_speech_probability: float = 0.0
    is_truncated: bool = False  # The best hypothesis reached the token limit.
    tokens: Tokens = ()  # Of the best hypothesis.
    word_confidences: Mapping[str, float] = field(default_factory=dict)  # Of the best hypothesis.

    @property
    def is_looping(self) -> bool:
        encoded = self.texts[0].encode()
        return self.is_truncated or len(encoded) > _MAX_COMPRESSION_RATIO * len(zlib.compress(encoded))

    @property
    def has_repetition(self) -> bool:
        return self.is_looping or is_repetition(self.texts[0])

    @property
    def needs_beam_retry(self) -> bool:
        """Whether speech is present but greedy decoding failed after a wrong first token."""
        return self.confidence <= _REJECTION_THRESHOLD and self.no_speech_probability <= NO_SPEECH_THRESHOLD

    @property
    def is_speech(self) -> bool:
        predicts_speech = self.no_speech_probability <= NO_SPEECH_THRESHOLD
        return (
            self.confidence > (_REJECTION_THRESHOLD if predicts_speech else _NO_SPEECH_REJECTION_THRESHOLD)
            and not self.is_looping
            and bool(re.search(r"\w", self.texts[0]))
            and not _HALLUCINATION_PATTERN.match(self.texts[0])
        )

    @property
    def is_recorded_speech(self) -> bool:
        """Like `is_speech`, for a recording, in which people do say "thanks for watching"."""
        is_certain = self.no_speech_probability <= _CERTAIN_NO_SPEECH_THRESHOLD and self.confidence > _CERTAIN_THRESHOLD
        return self.is_speech or (is_certain and not self.is_looping and len(self.texts[0].split()) > 1)


def is_repetition(text: str) -> bool:
    return _REPETITION_PATTERN.fullmatch(text) is not None


def compute_token_limit(seconds: float, language: str) -> int:
    tokens_per_second = _MAX_ENGLISH_TOKENS_PER_SECOND if language == "en" else _MAX_TOKENS_PER_SECOND
    return min(12 + int(seconds * tokens_per_second), 224)
