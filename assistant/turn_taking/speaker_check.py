"""The progress of speaker verification for one utterance."""

import math
from dataclasses import dataclass


@dataclass
class SpeakerCheck:
    """A verification covers the utterance from its start to an end time, which identifies the request."""

    requested_end_time: float = -math.inf
    verified_end_time: float = -math.inf
    is_enrolled_voice: bool | None = None  # None until the first result.

    @property
    def is_pending(self) -> bool:
        return self.verified_end_time < self.requested_end_time

    def apply_result(self, end_time: float, is_enrolled_voice: bool) -> bool:
        """Record a result, and return False if a later request or another utterance has superseded it."""
        if end_time != self.requested_end_time:
            return False
        self.verified_end_time, self.is_enrolled_voice = end_time, is_enrolled_voice
        return True
