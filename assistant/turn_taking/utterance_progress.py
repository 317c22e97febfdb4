"""What the stages that run during speech need to know about the utterance."""

from dataclasses import dataclass


@dataclass(frozen=True)
class UtteranceProgress:
    start_time: float  # Identifies the utterance.
    segments: tuple[tuple[float, float], ...]  # The time ranges of its audio. The last one ends at infinity.
    is_speaking: bool  # False during a pause.
    wake_word: str = ""  # The phrase that the audio starts with, if any.
    may_be_chat: bool = True  # False for dictation, and for audio that amends the previous turn.
