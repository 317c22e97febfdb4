"""Enrols and erases the user's voice, and verifies speakers for the turn-taking state machine."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from assistant import paths
from assistant.audio.client import AudioClient
from assistant.audio.frames import Samples
from assistant.errors import HarkenError, format_user_error
from assistant.events import EventCallback, Notice
from assistant.runtime.threads import SerialExecutor
from assistant.turn_taking import effects, inputs

if TYPE_CHECKING:
    from assistant.listening.speaker_encoder import SpeakerEncoder
    from assistant.listening.voice_profile import VoiceProfile

ENROLLMENT_PASSAGE = (
    "Good morning. What is the weather like today? Set a timer for twelve minutes, and remind me to call the garage on"
    " Thursday. Who wrote the longest book in the world? Add cheese, oranges and fresh bread to my shopping list."
    " Turn the volume down a little. How far away is Jupiter? Play something cheerful. No, stop. That is enough for"
    " now, thank you. Wake me at quarter past seven tomorrow, and tell me a joke."
)
_TARGET_SPEECH_SECONDS = 15
_RECORDING_TIMEOUT_SECONDS = 45
_POLL_INTERVAL_SECONDS = 0.25


def record_speech(
    read_audio: Callable[[], Samples], report_progress: Callable[[float], None], is_cancelled: Callable[[], bool]
) -> Samples:
    """Poll the growing recording until it holds enough speech, the timeout expires or `is_cancelled`, and return it."""
    from assistant.listening.voice_profile import SpeechTimer

    timer, deadline = SpeechTimer(), time.monotonic() + _RECORDING_TIMEOUT_SECONDS
    while True:
        time.sleep(_POLL_INTERVAL_SECONDS)
        audio = read_audio()
        report_progress(fraction := min(timer.update(audio) / _TARGET_SPEECH_SECONDS, 1))
        if fraction == 1 or time.monotonic() > deadline or is_cancelled():
            return audio


def get_profile_path() -> Path:
    return paths.get_data_directory() / "voice-profile.npz"


class VoiceEnrollment:
    """The speaker encoder is imported and loaded only once a voice is enrolled."""

    def __init__(
        self, audio_client: AudioClient, post_input: Callable[[inputs.TurnInput], None], emit: EventCallback
    ) -> None:
        self._audio_client = audio_client
        self._post_input = post_input
        self._emit = emit
        self._profile: VoiceProfile | None = None
        self._latest_request: effects.VerifySpeaker | None = None

    @property
    def is_enrolled(self) -> bool:
        return get_profile_path().exists()

    def enroll_voice(self, audio: Samples) -> None:
        """Replace the enrolled voice with the one in `audio`. This blocks."""
        from assistant.listening.voice_profile import VoiceProfile

        VoiceProfile.enroll(audio, self._encoder).save(get_profile_path())
        self.reload_profile()

    def erase_voice(self) -> None:
        try:
            get_profile_path().unlink(missing_ok=True)
        except OSError as error:
            raise HarkenError(f"Cannot erase {get_profile_path()}: {error.strerror}.") from error
        self.reload_profile()

    def reload_profile(self) -> None:
        """Put the stored profile, or its absence, into effect."""
        is_enrolled = self.is_enrolled
        self._post_input(inputs.VoiceEnrollmentChanged(is_enrolled))
        self._profile = None
        if is_enrolled:
            self._executor.submit(self._load_profile)

    def start_verification(self, request: effects.VerifySpeaker) -> None:
        self._latest_request = request
        self._executor.submit(lambda: self._verify_speaker(request))

    @cached_property
    def _executor(self) -> SerialExecutor:
        return SerialExecutor(lambda reason: self._emit(Notice(reason, "error")))

    @cached_property
    def _encoder(self) -> SpeakerEncoder:
        from assistant.listening.speaker_encoder import SpeakerEncoder

        return SpeakerEncoder()

    def _load_profile(self) -> None:
        from assistant.listening.voice_profile import VoiceProfile

        try:
            profile, _ = VoiceProfile.load(get_profile_path()), self._encoder
        except HarkenError as error:
            raise HarkenError(
                f"Until your voice is enrolled again or erased, only the talk key works. {format_user_error(error)}"
            ) from error
        self._profile = profile

    def _verify_speaker(self, request: effects.VerifySpeaker) -> None:
        """Post the result, which is negative after a failure so that no other voice gains control."""
        if request is not self._latest_request:
            return
        is_enrolled_voice = False
        try:
            if profile := self._profile:
                is_enrolled_voice = profile.matches_audio(
                    self._audio_client.read_segments(request.segments), self._encoder
                )
        finally:
            self._post_input(inputs.SpeakerVerified(request.end_time, is_enrolled_voice))
