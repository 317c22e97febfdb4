"""The reasons for which an utterance does not become a turn."""

from enum import StrEnum

from assistant.turn_taking.config import MAX_UTTERANCE_SECONDS


class RejectionReason(StrEnum):
    """Each value is the message that the front ends display."""

    MUTED = "The microphone is muted."
    NO_SPEECH = "No speech was heard."
    NOT_SPEECH = "That did not sound like speech."
    TOO_LONG = f"That went on for more than {MAX_UTTERANCE_SECONDS / 60:.0f} minutes."
    FILLER = "That was only a hesitation."
    BACKCHANNEL = "That sounded like listening, not interrupting."
    ECHO = "That was Harken's own voice."
    LOW_CONFIDENCE = "That was too unclear to stop the reply."
    STOP_REQUEST = "That only asked for quiet."
    NOT_ADDRESSED = "That did not seem to be meant for Harken."
    OTHER_SPEAKER = "That did not sound like the enrolled voice."
    NO_WAKE_PHRASE = "That did not start with the wake phrase."  # Never reported, because Harken was not listening.
    NON_COMMAND_DURING_ALERT = "Only commands are taken while something is ringing."
