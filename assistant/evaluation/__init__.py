"""Evaluation on public data sets and against a simulated user."""

from collections.abc import Callable

type ProgressCallback = Callable[[str, float], None]  # Receives the stage name and its completed fraction.
