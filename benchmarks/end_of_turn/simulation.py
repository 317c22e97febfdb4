"""Simulates endpointing offline, from each sample's probability and the duration of its pause."""

import math

import numpy as np
from sklearn.metrics import roc_auc_score

from assistant.turn_taking.endpointing import Endpointer
from assistant.turn_taking.inputs import TurnPlanned
from benchmarks.hesitations import PAUSE_SECONDS

ONSET_DETECTION_SECONDS = 0.07  # The VAD's delay in reporting that speech has resumed.
MIN_REPLY_SECONDS = {True: 0.15, False: 0.3}  # The earliest reply to a command, and to chat.


def simulate_turns(samples, evidence, probabilities, timeouts):
    """Return the number of turns with a pause, the number of those cut in on, and the timeout at each end."""
    paused_turns, cut_turns, end_timeouts = set(), set(), []
    for index, (sample, item, probability) in enumerate(zip(samples, evidence, probabilities, strict=True)):
        is_command = item.language.completeness is not None
        plan = TurnPlanned(0, is_command, end_of_turn_probability=probability)
        timeout = Endpointer().select_silence_timeout(plan, timeouts)
        if sample.is_end:
            end_timeouts.append(timeout)
            continue
        is_cut_recording = math.isnan(sample.pause_seconds)
        turn_key = index if is_cut_recording else sample.name
        pause_seconds = PAUSE_SECONDS if is_cut_recording else sample.pause_seconds
        paused_turns.add(turn_key)
        if max(timeout, MIN_REPLY_SECONDS[is_command]) < pause_seconds + ONSET_DETECTION_SECONDS:
            cut_turns.add(turn_key)
    return len(paused_turns), len(cut_turns), end_timeouts


def format_simulation(samples, evidence, probabilities, timeouts):
    paused_count, cut_count, end_timeouts = simulate_turns(samples, evidence, probabilities, timeouts)
    median_ms, p75_ms, p90_ms = np.percentile(end_timeouts, [50, 75, 90]) * 1000
    summary = f"timeout at {len(end_timeouts)} ends: median {median_ms:.0f} ms, p75 {p75_ms:.0f}, p90 {p90_ms:.0f}"
    if not paused_count:
        return summary
    auc = roc_auc_score([sample.is_end for sample in samples], probabilities)
    return f"{summary}; cut in on {cut_count} of {paused_count} turns with a pause; AUC {auc:.3f}"
