"""Turn-taking parameters. Silence timeouts are measured from the speech offset."""

from dataclasses import dataclass

from assistant.settings.schema import EndpointingPreset


@dataclass(frozen=True)
class EndpointingTimeouts:
    """The seconds of silence that end a turn, as a function of the log-odds that it is complete."""

    command_minimum: float
    chat_minimum: float  # A chat reply cannot be ready sooner than this.
    at_even_odds: float
    seconds_per_log_odds: float
    maximum: float  # Also the timeout before an irreversible action.


# `python -m benchmarks.end_of_turn` prints the cut-in rate and the median timeout of each preset.
ENDPOINTING_TIMEOUTS: dict[EndpointingPreset, EndpointingTimeouts] = {
    "quick": EndpointingTimeouts(0.12, 0.15, at_even_odds=1.2, seconds_per_log_odds=0.7, maximum=2.0),
    "normal": EndpointingTimeouts(0.12, 0.2, at_even_odds=2.0, seconds_per_log_odds=0.8, maximum=2.2),
    "patient": EndpointingTimeouts(0.7, 0.9, at_even_odds=3.0, seconds_per_log_odds=0.6, maximum=3.5),
}

# Adaptation to a user who was cut in on. The bias is subtracted from the log-odds that a turn is complete.
CUT_IN_BIAS_STEP = 0.5
MAX_CUT_IN_BIAS = 1.5
CUT_IN_BIAS_DECAY = 0.8  # Per turn without a cut-in.

# Speculative processing. A discarded ASR run delays the next one, so the delay grows with the utterance's duration.
SPECULATIVE_ASR_DELAY_SECONDS = 0.05  # Silence before ASR starts.
SPECULATIVE_ASR_DELAY_PER_SECOND = 0.012
MAX_SPECULATIVE_ASR_DELAY_SECONDS = 0.4
PREFETCH_LEAD_SECONDS = 0.8  # Prefetching starts this long before the expected commit.

# Speech detection
PRE_ROLL_SECONDS = 0.25  # Audio included before a speech onset, a key press or the wake word.
MIN_SPEECH_SECONDS = 0.09  # Shorter activity is a click or a breath.
MAX_UTTERANCE_SECONDS = 300.0
HIGH_ASR_CONFIDENCE = 0.6  # Whisper reaches this on clearly spoken words.
HIGH_SPEECH_PROBABILITY = 0.8  # Sneezes, barks and babies score up to 0.77.

# Capture buffering, for `AudioConfig`
CAPTURE_PRE_ROLL_SECONDS = 2 * PRE_ROLL_SECONDS
CAPTURE_BUFFER_SECONDS = MAX_UTTERANCE_SECONDS + 2

# Barge-in
BARGE_IN_PAUSE_DELAY_SECONDS = 0.06  # From the sound onset, once speech is confirmed. Ducking is immediate.
MAX_BACKCHANNEL_SECONDS = 0.8  # Longer speech is not expected to be a backchannel.
RESUME_AFTER_NOISE_SECONDS = 0.25  # Silence before playback resumes.
RESUME_AFTER_BACKCHANNEL_SECONDS = 0.45  # Longer, because "okay" may continue as "okay, but ...".

# Addressee detection and speaker verification
CONVERSATION_WINDOW_SECONDS = 8.0  # Speech that starts this soon after a response may be a follow-up to it.
SPEAKER_CHECK_INTERVAL_SECONDS = 0.7  # Between verifications of speech that overlaps a response.

# Amending a committed turn
AMEND_WINDOW_SECONDS = 2.0  # From the commit.
MIN_CERTAIN_END_PROBABILITY = 0.8  # Below this, speech over the response is presumed to continue the turn.
MIN_REACTION_SECONDS = 0.3  # Speech that starts earlier in a response is not a reaction to it.

# Dictation
MAX_PHRASE_PAUSE_SECONDS = 0.55  # The silence that ends a phrase of up to `SHORT_PHRASE_SECONDS`.
SHORT_PHRASE_SECONDS = 3.0
PHRASE_PAUSE_DECREASE_PER_SECOND = 0.07
MIN_PHRASE_PAUSE_SECONDS = 0.15
MAX_PHRASE_SECONDS = 26.0  # Speech without any pause is split here, so that it fits Whisper's window.
HANDS_FREE_SILENCE_SECONDS = 2.5  # Ends a dictation that was started with a tap.
MAX_HELD_KEY_SILENCE_SECONDS = 60.0  # Ends a dictation whose key release was never reported.

# Push-to-talk, listening windows and alerts
MAX_TAP_SECONDS = 0.35  # A shorter key press is a tap.
KEY_RELEASE_TAIL_SECONDS = 0.2  # Users release the key slightly before their speech ends.
WAKE_WORD_SECONDS = 1.2  # Time from the start of the wake word to its detection.
LISTENING_WINDOW_SECONDS = 7.0  # After a tap, the wake word or a question.
FOLLOW_UP_WINDOW_SECONDS = 5.0  # After any response, in wake word mode.
ALERT_INTERVAL_SECONDS = 4.0
