"""Adaptive device buffer size: minimal for low latency, increased after repeated dropouts."""

from collections import deque

_MULTIPLIERS = (1, 2, 4, 6)  # Multiples of the minimum device latency.
_DROPOUT_THRESHOLD = 3
_DROPOUT_WINDOW_SECONDS = 10.0
_SHRINK_DELAY_SECONDS = 600.0  # Time without a dropout after which a smaller buffer is tried.


class AdaptiveBufferSize:
    def __init__(self) -> None:
        self._multiplier_index = 0
        self._dropout_times: deque[float] = deque(maxlen=_DROPOUT_THRESHOLD)
        self._stable_since = 0.0

    @property
    def multiplier(self) -> int:
        return _MULTIPLIERS[self._multiplier_index]

    def record_dropout(self, now: float) -> None:
        self._dropout_times.append(now)
        self._stable_since = now

    def update_multiplier(self, now: float, idle: bool) -> bool:
        """Return whether the multiplier changed. It decreases only when `idle`, when a reopen is inaudible."""
        has_frequent_dropouts = (
            len(self._dropout_times) == _DROPOUT_THRESHOLD and self._dropout_times[0] > now - _DROPOUT_WINDOW_SECONDS
        )
        if has_frequent_dropouts and self._multiplier_index < len(_MULTIPLIERS) - 1:
            self._multiplier_index += 1
        elif idle and self._multiplier_index and now > self._stable_since + _SHRINK_DELAY_SECONDS:
            self._multiplier_index -= 1
        else:
            return False
        self._dropout_times.clear()
        self._stable_since = now
        return True
