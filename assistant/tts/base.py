"""The interface of speech synthesis."""

from collections.abc import Callable
from typing import Protocol

from assistant.audio.frames import AudioClip
from assistant.runtime.job import Cancellable

type JobRegistrar = Callable[[Cancellable], object]


class ForeignText(str):
    """Text for the voice of the user's language, instead of the English one."""

    __slots__ = ()


class SpeechSynthesizer(Protocol):
    def synthesize_chunk(self, text: str, speed: float, register_job: JobRegistrar | None = None) -> AudioClip | None:
        """Block until `text` is synthesized. Return None if the job passed to `register_job` is cancelled."""
