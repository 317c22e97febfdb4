"""A linear plot axis with round tick values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_MAX_TICK_INTERVALS = 6


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    start_pixel: float
    end_pixel: float

    @staticmethod
    def fit_values(values: Iterable[float], start_pixel: float, end_pixel: float) -> Axis:
        """Return an axis that spans `values`, with a tick interval of 1, 2 or 5 times a power of ten."""
        low, *_, high = sorted(2 * list(values) or [0, 1])
        span = high - low or abs(high) or 1
        magnitude = 10 ** math.floor(math.log10(span / _MAX_TICK_INTERVALS))
        step = next(
            factor * magnitude for factor in (1, 2, 5, 10, 20) if span <= factor * magnitude * _MAX_TICK_INTERVALS
        )
        first_index = math.floor(low / step)
        last_index = max(math.ceil(high / step), first_index + 1)
        return Axis([index * step for index in range(first_index, last_index + 1)], start_pixel, end_pixel)

    def to_pixel(self, value: float) -> float:
        fraction = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start_pixel + fraction * (self.end_pixel - self.start_pixel), 1)
