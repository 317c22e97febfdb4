"""Benchmarks, each run as `python -m benchmarks.NAME`."""

import assistant  # noqa: F401  (disables telemetry before any library is imported)
