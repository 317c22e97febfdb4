"""Affect scores that cue words in the user's utterance raise and that decay each turn (after Colby's PARRY)."""

import re
from dataclasses import dataclass
from typing import Literal

from assistant.language.en import chat_cues
from assistant.text.tokens import fold_text

Tone = Literal["plain", "warm", "gentle", "contrite"]

_DECAY_FACTOR = 0.7
_CUE_GAIN = 0.6
_TONE_THRESHOLD = 0.35


@dataclass(frozen=True)
class AffectState:
    """Each score is in the range [0, 1]."""

    warmth: float = 0.0
    concern: float = 0.0
    shame: float = 0.0

    def apply_utterance(self, utterance: str) -> AffectState:
        normalized_text = fold_text(utterance)

        def update_score(score: float, cue_pattern: re.Pattern[str]) -> float:
            score *= _DECAY_FACTOR
            has_cue = any(
                not re.search(f"{chat_cues.NEGATION}$", normalized_text[: match.start()][-40:])
                for match in cue_pattern.finditer(normalized_text)
            )
            return score + _CUE_GAIN * (1 - score) * has_cue

        return AffectState(
            update_score(self.warmth, chat_cues.WARMTH),
            update_score(self.concern, chat_cues.CONCERN),
            update_score(self.shame, chat_cues.SHAME),
        )

    @property
    def tone(self) -> Tone:
        """`concern` and `shame` take precedence over `warmth`: thanks from a sad user yield "gentle"."""
        if max(self.concern, self.shame) >= _TONE_THRESHOLD:
            return "gentle" if self.concern >= self.shame else "contrite"
        return "warm" if self.warmth >= _TONE_THRESHOLD else "plain"
