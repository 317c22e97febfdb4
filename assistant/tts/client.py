"""The app-side proxy of the TTS worker."""

from assistant.audio.frames import AudioClip
from assistant.runtime.job import Job
from assistant.runtime.worker import Worker
from assistant.tts.base import JobRegistrar, SpeechSynthesizer


class SynthesizerClient(SpeechSynthesizer):
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def synthesize_chunk(self, text: str, speed: float, register_job: JobRegistrar | None = None) -> AudioClip | None:
        job: Job[AudioClip] = self._worker.submit("synthesize_speech", text, speed)
        if register_job:
            register_job(job)
        return job.result()
