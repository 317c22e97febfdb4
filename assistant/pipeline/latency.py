"""Per-stage latency of a turn."""

import time
from typing import Literal, get_args

Stage = Literal["pause", "transcribe", "understand", "first words", "synthesise", "end of turn", "act"]


class LatencyTracker:
    """Stages overlap, so a stage's duration is the time by which it ended after all earlier stages."""

    def __init__(self, start_time: float | None = None) -> None:
        self._start_time = start_time or time.monotonic()
        self._stage_end_times: dict[Stage, float] = {}

    def mark_stage(self, stage: Stage) -> None:
        self._stage_end_times.setdefault(stage, time.monotonic())

    def get_stage_durations_ms(self) -> dict[str, float]:
        durations_ms: dict[str, float] = {}
        latest_end_time = self._start_time
        for stage in get_args(Stage):
            if end_time := self._stage_end_times.get(stage):
                durations_ms[stage] = round(max(end_time - latest_end_time, 0) * 1000, 1)
                latest_end_time = max(latest_end_time, end_time)
        return durations_ms
