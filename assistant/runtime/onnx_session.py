"""ONNX Runtime sessions configured to release CPU and memory between runs."""

from pathlib import Path

import onnxruntime

from assistant.runtime.cancellation import register_cancel_callback


def open_session(model: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # An arena permanently retains the memory of the longest input.
    options.enable_mem_pattern = False  # With variable-length inputs, its single large block fragments the heap.
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Frees the cores for the next engine.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def create_cancellable_run_options() -> onnxruntime.RunOptions:
    """Return options under which a run raises an exception as soon as the worker's current job is cancelled."""
    options = onnxruntime.RunOptions()
    options.log_severity_level = 4  # Do not log termination as an error.
    register_cancel_callback(lambda: setattr(options, "terminate", True))
    return options
