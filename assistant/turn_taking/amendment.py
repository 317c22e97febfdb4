"""Decides whether speech continues the last committed turn, which means that the turn was committed too early."""

from dataclasses import dataclass

from assistant.language.en import turn_cues
from assistant.language.en.lexicon import is_question
from assistant.turn_taking import config
from assistant.turn_taking.inputs import TurnPlanned
from assistant.turn_taking.playback_progress import AssistantResponse


@dataclass(frozen=True)
class CommittedTurn:
    plan: TurnPlanned
    transcript: str
    transcript_prefix: str  # The start of `transcript` that precedes `start_time`, from a turn that this one amended.
    start_time: float
    amend_deadline: float  # The latest start of speech that may continue it.
    has_wake_word: bool

    @property
    def turn(self) -> int:
        return self.plan.turn

    @property
    def is_uncertain(self) -> bool:
        return self.plan.end_of_turn_probability < config.MIN_CERTAIN_END_PROBABILITY

    def is_answered_by(self, response: AssistantResponse | None) -> bool:
        return response is not None and response.turn == self.turn

    def is_continued_by(self, transcript: str, overlapped_response: AssistantResponse | None) -> bool:
        """Return whether `transcript` continues this turn, even if it would be a command by itself."""
        if _is_reaction(transcript):
            return False
        if overlapped_response is None or not self.is_answered_by(overlapped_response):
            return turn_cues.is_quantity_continuation(transcript)
        return (
            overlapped_response.played_seconds < config.MIN_REACTION_SECONDS
            or turn_cues.is_continuation(transcript)
            or (self.is_uncertain and not self.plan.is_command)
        )

    def is_continued_by_chat(self, transcript: str, overlapped_response: AssistantResponse | None) -> bool:
        """Return whether `transcript`, which is neither a command nor an answer, continues this turn."""
        if _is_reaction(transcript) or turn_cues.is_pleasantry(transcript) or is_question(transcript.rstrip("?")):
            return False
        if self.is_answered_by(overlapped_response):
            return self.is_uncertain or not self.plan.is_command
        return self.plan.is_command and turn_cues.is_continuation(transcript)


def _is_reaction(transcript: str) -> bool:
    return (
        turn_cues.is_retraction(transcript)
        or turn_cues.is_stop_request(transcript)
        or turn_cues.is_backchannel(transcript)
        or turn_cues.is_resume_request(transcript)
    )
