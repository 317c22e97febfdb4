"""One turn at a time, without audio devices: for the command line and for evaluation."""

import queue
from pathlib import Path

from assistant.app.composition import Components
from assistant.asr.base import Transcript
from assistant.audio.frames import Samples
from assistant.events import Call, Route, TurnResult
from assistant.turn_taking import inputs
from assistant.turn_taking.config import PRE_ROLL_SECONDS
from assistant.turn_taking.user_turn import is_speech


class BatchRunner:
    """Every method blocks, and loads only the models that it needs."""

    def __init__(self, components: Components) -> None:
        self._components = components
        self._results: queue.SimpleQueue[TurnResult] = queue.SimpleQueue()

    def process_text(self, *hypotheses: str) -> TurnResult:
        return self.process_transcript(Transcript(hypotheses), is_typed=True)

    def process_transcript(self, transcript: Transcript, is_typed: bool = False) -> TurnResult:
        if not any(text.strip() for text in transcript.hypotheses):
            return TurnResult("", Route.IGNORED)
        request = inputs.TurnRequest(
            transcript.hypotheses, uncertain_words=transcript.uncertain_words, is_typed=is_typed
        )
        return self._process_request(request)

    def process_call(self, call: Call, transcript: str) -> TurnResult:
        return self._process_request(inputs.TurnRequest((transcript,), call))

    def transcribe_recording(self, recording: Path | Samples) -> Transcript:
        """Return the transcript of `recording`, which has no hypotheses if there is no speech."""
        from assistant.audio import files
        from assistant.audio.vad import detector

        audio = files.read_audio_file(recording) if isinstance(recording, Path) else recording
        speech, speech_probability = detector.extract_speech(audio, PRE_ROLL_SECONDS)
        if not len(speech):
            return Transcript()
        self._components.engine_loader.start_loading(["stt"])  # In parallel with the NLU, which supplies the hints.
        self._components.dialogue.load_services()
        self._components.models.load_engine("stt")
        transcript = self._components.speech.submit_transcription(speech).result()
        return transcript if transcript and is_speech(speech_probability, transcript.confidence) else Transcript()

    def synthesize_to_file(self, output_path: Path, text: str) -> None:
        from assistant.audio import files

        self._components.dialogue.load_services()
        self._components.models.load_engine("voice")
        files.write_wav_file(output_path, self._components.speech.synthesize_text(text))

    def deliver_result(self, result: TurnResult) -> None:
        """Complete the request that is waiting for `result`."""
        self._results.put(result)

    def _process_request(self, request: inputs.TurnRequest) -> TurnResult:
        self._components.dialogue.load_services()
        self._components.input_queue.put(inputs.RequestSubmitted(request))
        return self._results.get()
