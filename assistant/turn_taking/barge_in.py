"""Classifies user speech that overlaps the playback of a response."""

from enum import Enum, auto

from assistant.language.en import transcript_cues, turn_cues
from assistant.text.tokens import split_words
from assistant.turn_taking import config
from assistant.turn_taking.playback_progress import AssistantResponse

_MAX_SHORT_OVERLAP_WORDS = 2


class OverlapType(Enum):
    INTERRUPTION = auto()  # The only type that ends the response.
    BACKCHANNEL = auto()
    ECHO = auto()
    NOISE = auto()  # A short transcript with low ASR confidence.


def classify_overlap(transcript: str, asr_confidence: float, response: AssistantResponse) -> OverlapType:
    is_short = len(split_words(transcript)) <= _MAX_SHORT_OVERLAP_WORDS
    if is_short and response.expects_answer:
        return OverlapType.INTERRUPTION
    if turn_cues.is_backchannel(transcript) or turn_cues.is_resume_request(transcript):
        return OverlapType.BACKCHANNEL
    if turn_cues.is_echo(transcript, response.recently_played_text):
        return OverlapType.ECHO
    if is_short and asr_confidence < config.HIGH_ASR_CONFIDENCE and not turn_cues.is_retraction(transcript):
        return OverlapType.NOISE
    return OverlapType.INTERRUPTION


def correct_misrecognized_stop(hypotheses: tuple[str, ...], response: AssistantResponse) -> tuple[str, ...]:
    """Replace `hypotheses` with a stop request if any resembles one, since `response` masks the onset of speech."""
    if not response.expects_answer and any(map(turn_cues.is_misrecognized_stop, hypotheses)):
        return (transcript_cues.STOP_TRANSCRIPT,)
    return hypotheses
