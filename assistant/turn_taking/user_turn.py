"""The user's utterance in progress, until it is committed as a turn or rejected."""

import math
from dataclasses import dataclass, field, replace
from itertools import chain

from assistant.language.en import turn_cues
from assistant.language.en.wake_phrase import get_wake_word_hint
from assistant.text.tokens import split_words
from assistant.turn_taking import config
from assistant.turn_taking.amendment import CommittedTurn
from assistant.turn_taking.barge_in import OverlapType, classify_overlap
from assistant.turn_taking.inputs import Addressing, AudioTranscribed, TurnPlanned, TurnRequest
from assistant.turn_taking.playback_progress import AssistantResponse
from assistant.turn_taking.rejection import RejectionReason
from assistant.turn_taking.speaker_check import SpeakerCheck

_OVERLAP_REJECTION_REASONS = {
    OverlapType.INTERRUPTION: None,
    OverlapType.BACKCHANNEL: RejectionReason.BACKCHANNEL,
    OverlapType.ECHO: RejectionReason.ECHO,
    OverlapType.NOISE: RejectionReason.LOW_CONFIDENCE,
}


def is_speech(speech_probability: float, asr_confidence: float) -> bool:
    """Return whether the VAD or the ASR is confident. A transcript alone is no evidence: Whisper transcribes noise."""
    return asr_confidence > 0 and (
        speech_probability >= config.HIGH_SPEECH_PROBABILITY or asr_confidence >= config.HIGH_ASR_CONFIDENCE
    )


@dataclass
class SpeculativeTurn:
    """The turn that is committed if the utterance ends at the current pause."""

    response: AssistantResponse
    transcript: AudioTranscribed | None = None
    request: TurnRequest | None = None
    plan: TurnPlanned | None = None
    transcript_prefix: str = ""  # The start of the request that is not in the utterance's audio.
    is_prefetched: bool = False
    rejection_reason: str | None = None  # A `RejectionReason`, or the error message from ASR.

    @property
    def turn(self) -> int:
        return self.response.turn

    def amend_turn(self, previous_turn: CommittedTurn, prefix: str, request: TurnRequest) -> TurnRequest:
        """Return a request that replaces `previous_turn` with `prefix` followed by `request`."""
        self.transcript_prefix = prefix
        hypotheses = tuple(turn_cues.join_transcripts(prefix, text) if prefix else text for text in request.hypotheses)
        return replace(
            request, hypotheses=hypotheses, amended_turn_id=previous_turn.turn, addressing=Addressing.EXPLICIT
        )


@dataclass
class Utterance:
    start_time: float
    is_push_to_talk: bool = False  # The key release marks its end.
    released_at: float | None = None
    has_wake_word: bool = False
    needs_wake_phrase: bool = False  # It was captured only because it may contain the wake phrase.
    addressing: Addressing = Addressing.EXPLICIT
    speaker_check: SpeakerCheck = field(default_factory=SpeakerCheck)
    is_during_alert: bool = False  # It was captured only because an alert is active.
    overlapped_response: AssistantResponse | None = None  # The response in progress when it started.
    previous_turn: CommittedTurn | None = None  # The turn that it may amend.
    includes_previous_audio: bool = False  # `start_time` is that of `previous_turn`.
    speech_start_time: float | None = None  # None during a pause.
    paused_at: float = 0.0
    speech_seconds: float = 0.0  # Total duration of the completed speech segments.
    long_pauses: tuple[tuple[float, float], ...] = ()  # (start, end) times.
    speech_probability: float = 0.0
    speculative_turn: SpeculativeTurn | None = None

    @property
    def has_speech(self) -> bool:
        return self.speech_seconds >= config.MIN_SPEECH_SECONDS

    @property
    def audible_response(self) -> AssistantResponse | None:
        """The overlapped response, if its playback has started."""
        response = self.overlapped_response
        return response if response and response.played_seconds else None

    def include_previous_audio(self) -> None:
        """Extend the utterance back to the start of `previous_turn`, if the response to it has not started playing.

        Whisper transcribes a whole sentence more accurately than its halves.
        """
        previous_turn, response = self.previous_turn, self.overlapped_response
        if previous_turn and previous_turn.is_answered_by(response) and not self.audible_response:
            self.start_time = previous_turn.start_time
            self.has_wake_word = previous_turn.has_wake_word
            self.includes_previous_audio = True

    def mark_wake_phrase(self) -> None:
        self.has_wake_word, self.addressing = True, Addressing.EXPLICIT
        self.needs_wake_phrase = self.is_during_alert = False
        self.overlapped_response = None

    def mark_speech_start(self, timestamp: float) -> None:
        if (
            self.speech_seconds
            and self.speech_start_time is None
            and timestamp - self.paused_at > 2 * config.PRE_ROLL_SECONDS
        ):
            self.long_pauses += ((self.paused_at + config.PRE_ROLL_SECONDS / 2, timestamp - config.PRE_ROLL_SECONDS),)
        self.speech_start_time = timestamp

    def get_speech_segments(self, now: float) -> tuple[tuple[float, float], ...]:
        """Return the time ranges between long pauses, which slow Whisper down and which it transcribes as periods."""
        boundaries = [
            self.start_time - config.PRE_ROLL_SECONDS,
            *chain(*self.long_pauses),
            min(now, self.paused_at + config.PRE_ROLL_SECONDS),
        ]
        return tuple(zip(boundaries[::2], boundaries[1::2], strict=True))

    def mark_speech_end(self, timestamp: float, speech_probability: float = 1.0) -> None:
        self.speech_probability = max(self.speech_probability, speech_probability)
        if self.speech_start_time is not None:
            self.speech_seconds += max(timestamp - self.speech_start_time, 0)
            self.speech_start_time = None
            self.paused_at = timestamp

    @property
    def speculative_asr_time(self) -> float:
        extra_delay = config.SPECULATIVE_ASR_DELAY_PER_SECOND * max(self.paused_at - self.start_time - 3, 0)
        return self.paused_at + min(
            config.SPECULATIVE_ASR_DELAY_SECONDS + extra_delay, config.MAX_SPECULATIVE_ASR_DELAY_SECONDS
        )

    @property
    def phrase_pause_seconds(self) -> float:
        """The silence that ends a dictated phrase. It decreases with the duration, which bounds the ASR latency."""
        excess_seconds = max(self.paused_at - self.start_time - config.SHORT_PHRASE_SECONDS, 0)
        pause_seconds = config.MAX_PHRASE_PAUSE_SECONDS - config.PHRASE_PAUSE_DECREASE_PER_SECOND * excess_seconds
        return max(pause_seconds, config.MIN_PHRASE_PAUSE_SECONDS)

    def get_endpoint_time(self, silence_timeout: float) -> float:
        if not self.is_push_to_talk:
            return self.paused_at + silence_timeout
        if self.released_at is None:
            return math.inf
        return self.released_at + (0 if self.has_speech else config.KEY_RELEASE_TAIL_SECONDS)

    def get_hint_words(self, wake_word: str) -> tuple[str, ...]:
        if self.has_wake_word or self.needs_wake_phrase:
            return (get_wake_word_hint(wake_word),)
        may_be_backchannel = self.audible_response and self.speech_seconds < config.MAX_BACKCHANNEL_SECONDS
        return turn_cues.BARGE_IN_HINT_WORDS if may_be_backchannel else ()

    def get_rejection_reason(self, transcript: str, asr_confidence: float) -> RejectionReason | None:
        """Return why `transcript` is not a turn, or None if it is one."""
        if self.overlapped_response and turn_cues.is_stop_request(transcript):
            return None
        if self.is_during_alert and transcript and turn_cues.is_backchannel(transcript):
            return None  # "Okay" acknowledges the alert.
        if not transcript or not is_speech(self.speech_probability, asr_confidence) or self._is_duplicate(transcript):
            return RejectionReason.NOT_SPEECH
        if self.is_push_to_talk:
            return None
        if turn_cues.is_filler(transcript):
            return RejectionReason.FILLER
        if not (response := self.audible_response):
            return None
        overlap_type = classify_overlap(transcript, asr_confidence, response)
        # The end of a split sentence is often one word, for which ASR confidence is always low.
        if overlap_type is OverlapType.NOISE and self.previous_turn and self.previous_turn.is_uncertain:
            return None
        return _OVERLAP_REJECTION_REASONS[overlap_type]

    def _is_duplicate(self, transcript: str) -> bool:
        """Return whether the audio appended to `previous_turn` added no words to its transcript."""
        return (
            self.includes_previous_audio
            and self.previous_turn is not None
            and split_words(f"{self.previous_turn.transcript_prefix} {transcript}")
            == split_words(self.previous_turn.transcript)
        )
