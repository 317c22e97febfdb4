"""Speech recognition with Whisper: selects the device, and the searches that an utterance needs."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel

from assistant.asr.base import PooledStates, SegmentRequest, SegmentTranscript, Transcript
from assistant.asr.decode_result import DecodeResult, Tokens, is_repetition
from assistant.asr.long_form import LongFormTranscriber
from assistant.asr.windows import (
    PADDING_SAMPLES,
    WINDOW_SAMPLES,
    Backend,
    CpuBackend,
    GpuBackend,
    Window,
    create_tokenizers,
)
from assistant.audio.frames import SAMPLE_RATE, Samples, split_frames
from assistant.audio.vad.silero import SileroVad
from assistant.errors import HarkenError
from assistant.runtime.cuda import load_cublas
from assistant.runtime.resources import get_engine_thread_count
from assistant.text.scripts import join_phrases
from assistant.text.tokens import normalize_words

_MAX_WINDOW_AUDIO_SAMPLES = WINDOW_SAMPLES - PADDING_SAMPLES
# Fastest first. float16 needs compute capability 7.0, and int8 needs 6.1.
_GPU_COMPUTE_TYPES = ("float16", "int8_float32", "float32")
_BEAM_SIZE = 5
_SEGMENT_BEAM_SIZE = 3  # A recording has no draft to verify, so its first search is a beam search.
# Low-confidence speech is decoded again with this prompt. Whisper may echo a prompt, so it must not parse as a command.
_COMMAND_PROMPT = " Set a timer, alarm or reminder. Pause, resume, cancel."
_HINT_BEAM_THRESHOLD = 0.74
_MIN_HINTED_CONFIDENCE_RATIO = 0.7  # Relative to the confidence without hints.
# A model whose no-speech probability is lower on silence never predicts it. large-v3-turbo gives 1e-10, base.en 0.9.
_MIN_SILENCE_NO_SPEECH_PROBABILITY = 0.01
_MIN_VAD_PROBABILITY = 0.8  # For such a model. Sneezes, barks and babies score up to 0.77.
_UTTERANCE_KEY_SAMPLES = SAMPLE_RATE // 2  # Audio that starts with the same samples is the same utterance.
_LANGUAGE_DETECTION_SAMPLES = 5 * SAMPLE_RATE
_MIN_ENGLISH_ODDS = 3  # Against the user's language. Whisper favors English on short or unclear speech.
_MIN_BISECTED_SAMPLES = 4 * SAMPLE_RATE
_PAUSE_SAMPLES = SAMPLE_RATE // 10


@dataclass(frozen=True)
class _SearchPolicy:
    """The confidences below which audio of up to `max_seconds` gets a wider search."""

    max_seconds: float
    beam_threshold: float
    full_window_threshold: float
    context: str = ""  # The prompt of the beam search.


_SEARCH_POLICIES = (
    _SearchPolicy(2.0, 0.5, 0.0, _COMMAND_PROMPT),  # So few words always score low.
    _SearchPolicy(3.0, 0.74, 0.0, _COMMAND_PROMPT),
    _SearchPolicy(3.5, 0.74, 0.4, _COMMAND_PROMPT),
    _SearchPolicy(7.0, 0.85, 0.62),
    _SearchPolicy(math.inf, 0.0, 0.4),  # Greedy search is as accurate here, and beam search is slow.
)
_SEGMENT_SEARCH_POLICIES = (_SearchPolicy(3.0, 0.0, 0.0), _SearchPolicy(math.inf, 0.0, 0.4))


class WhisperRecognizer:
    def __init__(self, model_directory: Path, device: str = "auto") -> None:
        self._model_name = model_directory.name
        self._drafts: dict[bytes, Tokens] = {}  # The last hypothesis, by the first samples of its utterance.
        fallback_reason = ""
        if device == "auto":
            try:
                compute_type = _select_gpu_compute_type()
                self._load_model(model_directory, "cuda", compute_type)
            except (OSError, RuntimeError, ValueError) as error:
                fallback_reason = f" ({error})"
            else:
                self.description, self.uses_gpu = f"GPU, {compute_type}", True
                return
        self._load_model(model_directory, "cpu", "int8")
        self.description, self.uses_gpu = f"CPU, int8{fallback_reason}", False

    def transcribe_audio(
        self, audio: Samples, hints: Sequence[str] = (), language: str = "en"
    ) -> Iterator[Transcript | None]:
        """Yield None at each cancellation point, then the transcript.

        `hints` are phrases that may be in `audio`. The speech is in `language`, or in English, as commands are.
        """
        if self._is_rejected_by_vad(audio):
            yield Transcript()
            return
        if len(audio) > _MAX_WINDOW_AUDIO_SAMPLES:
            if language != "en":
                language = self._encode_utterance(audio[:_LANGUAGE_DETECTION_SAMPLES], language).language
            yield (yield from self._long_form.transcribe_audio(audio, hints, language))
            return
        window = self._encode_utterance(audio, language)
        pooled_states = None if window.pooled_vector is None else PooledStates(self._model_name, window.pooled_vector)
        policy = _select_search_policy(_SEARCH_POLICIES, audio)
        result = yield from self._search_greedily(window, audio)
        _, result = yield from self._refine_result(
            window, audio, result, policy if window.language == "en" else replace(policy, context=""), hints
        )
        transcript = Transcript(result.texts, result.confidence, pooled_states, result.word_confidences)
        yield transcript if self._is_speech(result) else Transcript()

    def transcribe_interim(self, audio: Samples, language: str = "en") -> Iterator[Transcript | None]:
        """Like `transcribe_audio` for speech in progress, but with one greedy search and for one window at most."""
        if len(audio) <= _MAX_WINDOW_AUDIO_SAMPLES:
            result = yield from self._search_greedily(self._encode_utterance(audio, language), audio)
            if result.is_speech and not result.has_repetition:
                yield Transcript(result.texts, result.confidence)

    def transcribe_segment(self, request: SegmentRequest) -> Iterator[SegmentTranscript | None]:
        """Yield None at each cancellation point, then the transcript of one segment of a recording."""
        yield (yield from self._decode_segment(request))

    @cached_property
    def _long_form(self) -> LongFormTranscriber:
        return LongFormTranscriber(self._decode_segment)

    def _decode_segment(self, request: SegmentRequest) -> Generator[None, None, SegmentTranscript]:
        self._check_language(request.language)
        audio = request.audio
        window = self._backend.encode_window(audio, is_short=True)
        probabilities = {request.language: 1.0} if request.language else window.predict_languages()
        window.language = language = max(probabilities, key=probabilities.__getitem__)
        result = yield from window.search_hypotheses(_SEGMENT_BEAM_SIZE)
        policy = _select_search_policy(_SEGMENT_SEARCH_POLICIES, audio)
        window, result = yield from self._refine_result(window, audio, result, policy, request.hints)
        if result.is_looping and len(audio) >= _MIN_BISECTED_SAMPLES:
            return (yield from self._decode_halves(replace(request, language=language)))
        if not result.is_recorded_speech or self._is_rejected_by_vad(audio):
            return SegmentTranscript("", 0.0, language, 0.0)
        words = window.align_words(result.tokens) if request.needs_word_times else ()
        return SegmentTranscript(result.texts[0], result.confidence, language, probabilities[language], words)

    def _decode_halves(self, request: SegmentRequest) -> Generator[None, None, SegmentTranscript]:
        """Split at the quietest frame of the middle third, so that a loop or the token limit loses less speech."""
        audio, third = request.audio, len(request.audio) // 3
        middle = third + int(split_frames(audio[third:-third], _PAUSE_SAMPLES).std(axis=1).argmin()) * _PAUSE_SAMPLES
        middle += _PAUSE_SAMPLES // 2
        first = yield from self._decode_segment(replace(request, audio=audio[:middle]))
        second = yield from self._decode_segment(replace(request, audio=audio[middle:]))
        return SegmentTranscript(
            join_phrases([first.text, second.text]),
            max(first.confidence, second.confidence),
            first.language,
            language_probability=0.0,
            words=(*first.words, *(word.shift(middle / SAMPLE_RATE) for word in second.words)),
        )

    def _encode_utterance(self, audio: Samples, language: str) -> Window:
        """Return a short window whose language is `language`, unless the speech is clearly English."""
        self._check_language(language)
        window = self._backend.encode_window(audio, is_short=True)
        if language != "en":
            probabilities = window.predict_languages()
            if probabilities["en"] < _MIN_ENGLISH_ODDS * probabilities[language]:
                window.language = language
        return window

    def _check_language(self, language: str | None) -> None:
        if language != "en" and len(self._tokenizers) == 1:
            raise HarkenError(
                f"The speech recognition model {self._model_name} knows only English. "
                'Choose "auto" or a multilingual model, such as whisper-base.'
            )
        if language and language not in self._tokenizers:
            raise HarkenError(f'The speech recognition model {self._model_name} does not know "{language}".')

    def _refine_result(
        self, window: Window, audio: Samples, result: DecodeResult, policy: _SearchPolicy, hints: Sequence[str]
    ) -> Generator[None, None, tuple[Window, DecodeResult]]:
        """Run the wider searches that the first `result` needs. Return the final result and its window."""
        if result.needs_beam_retry:  # Without `_COMMAND_PROMPT`, which could turn a mumble into a command.
            result = yield from window.search_hypotheses(_BEAM_SIZE)
        elif result.is_speech and not result.has_repetition and result.confidence < policy.beam_threshold:
            result = yield from self._search_alternatives(window, result, policy.context)
        is_speech_missed = self._vad is not None and not self._is_speech(result)
        if self._backend.has_short_window and (
            result.has_repetition or is_speech_missed or result.confidence < policy.full_window_threshold
        ):
            language, window = window.language, self._backend.encode_window(audio, is_short=False)
            window.language = language
            result = yield from window.search_hypotheses(_BEAM_SIZE, draft=result.tokens)
        if hints:
            beam_size = _BEAM_SIZE if result.confidence < min(policy.beam_threshold, _HINT_BEAM_THRESHOLD) else 1
            result = yield from self._apply_hints(window, result, hints, beam_size)
        return window, result

    def _load_model(self, model_directory: Path, device: str, compute_type: str) -> None:
        thread_count = get_engine_thread_count(8)
        self._model = model = WhisperModel(
            str(model_directory), device, compute_type=compute_type, cpu_threads=thread_count, local_files_only=True
        )
        self._tokenizers = create_tokenizers(model)
        if device == "cpu":
            model.model.unload_model()  # Only `Window.align_words` needs CTranslate2's copy of the weights.
            self._backend: Backend = CpuBackend(model_directory, model, self._tokenizers, thread_count)
        else:
            self._backend = GpuBackend(model, self._tokenizers)
        # A GPU without cuBLAS fails here, and one with cuBLAS incurs its first-call latency here.
        silence = np.zeros(0, np.float32)
        result = run_to_completion(self._search_greedily(self._backend.encode_window(silence, is_short=True), silence))
        self._vad = SileroVad() if result.no_speech_probability < _MIN_SILENCE_NO_SPEECH_PROBABILITY else None

    def _is_rejected_by_vad(self, audio: Samples) -> bool:
        """A model without a no-speech prediction transcribes noise confidently, so it needs separate evidence."""
        if not self._vad:
            return False
        self._vad.reset()
        return all(self._vad.process_frame(frame) < _MIN_VAD_PROBABILITY for frame in split_frames(audio))

    def _is_speech(self, result: DecodeResult) -> bool:
        """Without a no-speech prediction, apply the confidence threshold for audio that may be noise."""
        return (replace(result, no_speech_probability=1.0) if self._vad else result).is_speech

    def _search_greedily(self, window: Window, audio: Samples) -> Generator[None, None, DecodeResult]:
        """Verify the last hypothesis of the same utterance, and decode from its first wrong token."""
        key = audio[:_UTTERANCE_KEY_SAMPLES].tobytes()
        result = yield from window.search_hypotheses(1, draft=self._drafts.get(key, ()))
        if not result.has_repetition:
            self._drafts = {key: result.tokens}
        return result

    def _search_alternatives(
        self, window: Window, result: DecodeResult, context: str
    ) -> Generator[None, None, DecodeResult]:
        beam_result = yield from window.search_hypotheses(_BEAM_SIZE, context)
        if not beam_result.is_speech or beam_result.has_repetition:
            return result
        # A prompt also raises confidence on noise, so then keep the scores of the first pass.
        scored_result = result if context else beam_result
        return replace(
            scored_result,
            texts=_merge_texts(beam_result, result),
            tokens=beam_result.tokens,
            word_confidences=beam_result.word_confidences,
        )

    def _apply_hints(
        self, window: Window, result: DecodeResult, hints: Sequence[str], beam_size: int
    ) -> Generator[None, None, DecodeResult]:
        """Search again with `hints` as the prompt. A prompt also changes unrelated words, so it must find a hint."""
        hinted = yield from window.search_hypotheses(beam_size, f" {', '.join(hints)}.", result.tokens)
        found_hints = _find_hints(hinted.texts[0], hints)
        if not found_hints or not hinted.is_speech or hinted.has_repetition:
            return result
        is_same_text = normalize_words(hinted.texts[0]) == normalize_words(result.texts[0])
        is_improved = found_hints > _find_hints(result.texts[0], hints)
        if hinted.confidence < result.confidence * (_MIN_HINTED_CONFIDENCE_RATIO if is_improved else 1):
            return result
        return replace(hinted, texts=_merge_texts(hinted, result)) if is_improved or is_same_text else result


def run_to_completion[T](generator: Generator[None, None, T]) -> T:
    while True:
        try:
            next(generator)
        except StopIteration as stop:
            return cast("T", stop.value)


def _select_search_policy(policies: Sequence[_SearchPolicy], audio: Samples) -> _SearchPolicy:
    return next(policy for policy in policies if len(audio) / SAMPLE_RATE <= policy.max_seconds)


def _select_gpu_compute_type() -> str:
    if not ctranslate2.get_cuda_device_count():
        raise RuntimeError("no NVIDIA GPU was found")
    load_cublas()
    supported_types = ctranslate2.get_supported_compute_types("cuda")
    return next(compute_type for compute_type in _GPU_COMPUTE_TYPES if compute_type in supported_types)


def _merge_texts(*results: DecodeResult) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for result in results for text in result.texts if not is_repetition(text)))


def _find_hints(text: str, hints: Sequence[str]) -> set[str]:
    return {hint for hint in hints if f" {normalize_words(hint)} " in f" {normalize_words(text)} "}
