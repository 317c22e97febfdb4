"""An encoded utterance that can be searched, on the CPU or the GPU.

Whisper's input is always 30 s, so for a short utterance nearly all computation encodes padding. The encoder accepts
shorter input, but the decoder was trained to stop at a long silence and loops without one. Therefore the CPU encodes
30 s of silence once, and appends a subsampled copy of those states to the states of each utterance.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, override

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens, merge_punctuations

from assistant.asr.base import TimedText
from assistant.asr.decode_result import DecodeResult, Tokens, compute_token_limit
from assistant.asr.decoder import Decoder, Hypothesis, PrefixTree
from assistant.asr.encoder import SAMPLES_PER_STATE, Encoder
from assistant.asr.word_confidence import compute_word_confidences
from assistant.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, Samples
from assistant.embeddings.array_cache import ArrayCache
from assistant.text.scripts import CLAUSE_TERMINATORS, CLOSING_MARKS, SENTENCE_TERMINATORS

WINDOW_SAMPLES = 30 * SAMPLE_RATE
PADDING_SAMPLES = 5 * SAMPLE_RATE // 4  # Actual silence encoded with the utterance.
_MIN_INPUT_SAMPLES = 16 * SAMPLE_RATE // 5  # On shorter input, the decoder repeats a short phrase.
_SILENCE_CACHE_VERSION = "silence 1"  # Increment when the same weights give different encoder states.
_SILENCE_STATE_STRIDE = 4  # Subsampling factor of the cached silence states.
_MIN_LOOP_REPETITIONS = 3
_POOLED_AUDIO_STATES, _POOLED_PADDING_STATES = 25, 15  # The end-of-turn head was trained on these window lengths.
_MAX_CONTEXT_TOKENS = 40
_OPENING_MARKS = "\"'“¿¡([«「『"


@dataclass(kw_only=True)
class Window(ABC):
    model: WhisperModel
    tokenizers: Mapping[str, Tokenizer]  # By language code.
    sample_count: int
    language: str = "en"  # Of the hypotheses. It may be changed between searches.
    pooled_vector: Samples | None = None  # See `PooledStates.vector`. Only a short window has it.

    @property
    def token_limit(self) -> int:
        return compute_token_limit(self.sample_count / SAMPLE_RATE, self.language)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.tokenizers[self.language]

    @abstractmethod
    def search_hypotheses(
        self, beam_size: int, context: str = "", draft: Tokens = ()
    ) -> Generator[None, None, DecodeResult]:
        """Yield at each cancellation point. `context` is the prompt, and `draft` predicts the result's tokens."""

    @abstractmethod
    def predict_languages(self) -> dict[str, float]:
        """Return the probability of each language code. The model must be multilingual."""

    def align_words(self, tokens: Tokens) -> tuple[TimedText, ...]:
        """Return the words of `tokens`, timed by dynamic time warping of the decoder's cross-attention."""
        self.model.model.load_model()
        frame_count = self.sample_count // FRAME_SAMPLES
        [words] = self.model.find_alignment(self.tokenizer, [list(tokens)], self._get_states(), frame_count)
        merge_punctuations(words, _OPENING_MARKS, "")
        timed_words: list[TimedText] = []
        for word in (word for word in words if word["word"]):
            # The time of a punctuation mark is the pause after its word.
            if timed_words and not word["word"].strip(f" {SENTENCE_TERMINATORS}{CLAUSE_TERMINATORS}{CLOSING_MARKS}"):
                timed_words[-1] = timed_words[-1]._replace(text=timed_words[-1].text + word["word"])
            else:
                timed_words.append(TimedText(float(word["start"]), float(word["end"]), word["word"]))
        return tuple(timed_words)

    @abstractmethod
    def _get_states(self) -> StorageView:
        """Return the encoder's output, as CTranslate2 takes it."""

    def _build_prompt(self, context: str = "") -> Tokens:
        context_tokens = self.tokenizer.encode(context)[:_MAX_CONTEXT_TOKENS]
        return tuple(self.model.get_prompt(self.tokenizer, context_tokens, without_timestamps=True))


class Backend(Protocol):
    has_short_window: bool

    def encode_window(self, audio: Samples, is_short: bool) -> Window:
        """Return a window whose language is English."""


class CpuBackend:
    has_short_window = True

    def __init__(
        self, model_directory: Path, model: WhisperModel, tokenizers: Mapping[str, Tokenizer], thread_count: int
    ) -> None:
        model_path, tokenizer = model_directory / "model.bin", tokenizers["en"]
        self._model = model
        self._tokenizers = tokenizers
        self._encoder = Encoder(model_path, model.feature_extractor, thread_count)
        self._decoder = Decoder(model_path, tokenizer, get_suppressed_tokens(tokenizer, (-1,)), thread_count)
        cache = ArrayCache.for_model("silence", model_path, _SILENCE_CACHE_VERSION)
        if (silence_states := cache.load().get("states")) is None:
            silence_states = self._encoder.encode_audio(np.zeros(0, np.float32), WINDOW_SAMPLES)
            cache.save({"states": silence_states})
        self._silence_memory = self._decoder.project_states(silence_states[::_SILENCE_STATE_STRIDE].copy())

    def encode_window(self, audio: Samples, is_short: bool) -> Window:
        sample_count = max(len(audio) + PADDING_SAMPLES, _MIN_INPUT_SAMPLES) if is_short else WINDOW_SAMPLES
        states = self._encoder.encode_audio(audio, sample_count)
        silence_index = math.ceil(len(states) / _SILENCE_STATE_STRIDE)
        memory = [
            np.concatenate([speech, silence[:, silence_index:]], axis=1)
            for speech, silence in zip(self._decoder.project_states(states), self._silence_memory, strict=True)
        ]
        return _CpuWindow(
            PrefixTree(self._decoder, memory),
            states,
            model=self._model,
            tokenizers=self._tokenizers,
            sample_count=len(audio),
            pooled_vector=_pool_states(states, len(audio)) if is_short else None,
        )


class GpuBackend:
    has_short_window = False  # A GPU encodes the full window in milliseconds.

    def __init__(self, model: WhisperModel, tokenizers: Mapping[str, Tokenizer]) -> None:
        self._model = model
        self._tokenizers = tokenizers
        self._suppressed_tokens = list(get_suppressed_tokens(tokenizers["en"], (-1,)))

    def encode_window(self, audio: Samples, is_short: bool) -> Window:
        features = self._model.feature_extractor(np.pad(audio, (0, WINDOW_SAMPLES - len(audio))), padding=0)
        states = self._model.encode(features)
        return _GpuWindow(
            states, self._suppressed_tokens, model=self._model, tokenizers=self._tokenizers, sample_count=len(audio)
        )


@dataclass
class _CpuWindow(Window):
    tree: PrefixTree
    states: Samples

    @override
    def search_hypotheses(
        self, beam_size: int, context: str = "", draft: Tokens = ()
    ) -> Generator[None, None, DecodeResult]:
        prompt = self._build_prompt(context)
        hypotheses = yield from self.tree.search_beams(prompt, beam_size, self.token_limit, draft)
        hypotheses = [truncate_sentence_loop(hypothesis, self.tokenizer) for hypothesis in hypotheses]
        best = hypotheses[0]
        texts = _decode_texts(self.tokenizer, [hypothesis.tokens for hypothesis in hypotheses])
        no_speech_probability = float(self.tree.predict_start_tokens(prompt)[self.tokenizer.no_speech])
        word_confidences = compute_word_confidences(self.tokenizer, best.tokens, map(math.exp, best.log_probabilities))
        return DecodeResult(
            texts, best.confidence, no_speech_probability, not best.is_finished, best.tokens, word_confidences
        )

    @override
    def predict_languages(self) -> dict[str, float]:
        probabilities = self.tree.predict_start_tokens(self._build_prompt())
        weights = {code: float(probabilities[tokenizer.language]) for code, tokenizer in self.tokenizers.items()}
        total_weight = sum(weights.values())
        return {code: weight / total_weight for code, weight in weights.items()}

    @override
    def _get_states(self) -> StorageView:
        return StorageView.from_array(self.states[np.newaxis])


@dataclass
class _GpuWindow(Window):
    states: StorageView
    suppressed_tokens: list[int]

    @override
    def search_hypotheses(
        self, beam_size: int, context: str = "", draft: Tokens = ()
    ) -> Generator[None, None, DecodeResult]:
        yield None
        prompt = self._build_prompt(context)
        [result] = self.model.model.generate(
            self.states,
            [list(prompt)],
            beam_size=beam_size,
            # In long speech, hypotheses that skip words finish first, and with a patience of 1 they end the search.
            patience=1 if beam_size == 1 else 2,
            num_hypotheses=beam_size,
            max_length=min(2 * (len(prompt) + self.token_limit), 448),  # CTranslate2 generates at most half of this.
            return_scores=True,
            return_no_speech_prob=True,
            suppress_tokens=self.suppressed_tokens,
        )
        is_truncated = len(result.sequences_ids[0]) >= self.token_limit
        texts = _decode_texts(self.tokenizer, result.sequences_ids)
        tokens = tuple(result.sequences_ids[0])
        word_confidences = compute_word_confidences(self.tokenizer, tokens, self._score_tokens(tokens))
        return DecodeResult(
            texts, math.exp(result.scores[0]), result.no_speech_prob, is_truncated, tokens, word_confidences
        )

    @override
    def predict_languages(self) -> dict[str, float]:
        [predictions] = self.model.model.detect_language(self.states)
        return {token.strip("<|>"): probability for token, probability in predictions}

    @override
    def _get_states(self) -> StorageView:
        return self.states

    def _score_tokens(self, tokens: Tokens) -> Sequence[float]:
        """Return the probability of each token, which `generate` does not report."""
        if not tokens:
            return ()
        frame_count = self.model.feature_extractor.nb_max_frames
        [alignment] = self.model.model.align(self.states, self.tokenizer.sot_sequence, [list(tokens)], frame_count)
        return tuple(alignment.text_token_probs)


def create_tokenizers(model: WhisperModel) -> dict[str, Tokenizer]:
    """Return a tokenizer for each language that `model` knows, by code. The weights of `model` must be loaded."""
    return {
        code: Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", code)
        for code in model.supported_languages
        if code == "en" or model.hf_tokenizer.token_to_id(f"<|{code}|>")  # Cantonese is new in large-v3.
    }


def truncate_sentence_loop(hypothesis: Hypothesis, tokenizer: Tokenizer) -> Hypothesis:
    """Reduce a `hypothesis` that repeats a sentence up to the token limit to that sentence.

    In a short window, large-v3-turbo recognizes a short command but starts it again in place of the end token.
    """
    tokens = hypothesis.tokens
    if not hypothesis.is_finished:
        for period in range(1, len(tokens) // _MIN_LOOP_REPETITIONS + 1):
            if tokens[period:] == tokens[:-period] and tokenizer.decode([tokens[period - 1]]) in (".", "?", "!"):
                return Hypothesis(tokens[:period], hypothesis.log_probabilities[: period + 1])
    return hypothesis


def _decode_texts(tokenizer: Tokenizer, sequences: Sequence[Sequence[int]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tokenizer.decode(list(tokens)).strip() for tokens in sequences))


def _pool_states(states: Samples, sample_count: int) -> Samples:
    """Return `PooledStates.vector` for audio that ends after `sample_count` samples."""
    end_index = max(sample_count // SAMPLES_PER_STATE, 1)
    audio_states = states[max(end_index - _POOLED_AUDIO_STATES, 0) : end_index]
    padding_states = states[end_index : end_index + _POOLED_PADDING_STATES]
    return np.concatenate([audio_states.mean(axis=0), padding_states.mean(axis=0)])
