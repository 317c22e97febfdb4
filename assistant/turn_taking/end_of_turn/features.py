"""The inputs of end-of-turn detection, and the feature vectors that training and inference both compute from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from assistant.audio.frames import Samples
from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.events import Completeness
from assistant.language.en.lexicon import is_question
from assistant.language.en.transcript_cues import FINAL_PUNCTUATION_CLASSES
from assistant.language.en.turn_cues import is_pleasantry
from assistant.text.tokens import split_words

MAX_TEXT_WORDS = 24  # Only the end of a long transcript is encoded, which bounds the inference time.
_MAX_TEXT_CHARACTERS = 400
_MAX_SHORT_COMMAND_WORDS = 2
_TYPICAL_ASR_CONFIDENCE = 0.8


@dataclass(frozen=True)
class LanguageEvidence:
    transcript: str
    completeness: Completeness | None  # Of the command or answer in the current dialogue state. None for chat.

    @property
    def is_formulaic(self) -> bool:
        """Whether this is a pleasantry, or a complete command or answer too short for the text models to judge."""
        is_short = len(extract_final_words(self.transcript)) <= _MAX_SHORT_COMMAND_WORDS
        return (is_short and self.completeness is Completeness.COMPLETE) or is_pleasantry(self.transcript)

    @property
    def is_chat_statement(self) -> bool:
        return self.completeness is None and not (is_question(self.transcript) or self.is_formulaic)


@dataclass(frozen=True, eq=False)
class TurnEvidence:
    """What is known about the user's turn at a pause."""

    language: LanguageEvidence
    asr_confidence: float
    audio: Samples
    asr_model_name: str = ""
    pooled_states: Samples | None = None  # From the encoder of `asr_model_name`.
    is_foreign: bool = False  # The text models know only English, so they abstain.


def extract_final_words(text: str) -> list[str]:
    return split_words(text[-_MAX_TEXT_CHARACTERS:])[-MAX_TEXT_WORDS:]


def extract_text_features(words: Sequence[str], encoder: Encoder) -> FloatArray:
    """Encode `words` as if they were a sentence. The contextual vector of the period reflects whether they are one."""
    sentence = encoder.encode_sentence([*words, "."])
    period_vector, *previous_vectors = np.pad(sentence.word_vectors, ((2, 0), (0, 0)))[:-4:-1]
    return np.concatenate([sentence.syntactic_vector, period_vector, *previous_vectors])


def extract_dialogue_features(evidence: LanguageEvidence) -> list[float]:
    return [
        *(evidence.completeness is completeness for completeness in Completeness),
        evidence.is_formulaic,
        evidence.is_chat_statement,
    ]


def extract_fusion_features(evidence: TurnEvidence) -> list[float]:
    """Return the ASR's confidence (low when it completes a fragment), its punctuation, and the dialogue state."""
    transcript = evidence.language.transcript
    return [
        evidence.asr_confidence - _TYPICAL_ASR_CONFIDENCE,
        *(transcript.endswith(marks) for marks in FINAL_PUNCTUATION_CLASSES),
        *extract_dialogue_features(evidence.language),
    ]
