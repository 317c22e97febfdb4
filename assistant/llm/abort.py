"""Stops llama.cpp inside a batch, which on a CPU can take a second."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator

import llama_cpp

from assistant.runtime.cancellation import register_cancel_callback

# llama.cpp polls its abort callback after every graph node, where a Python function makes it 20 times slower. C's
# `strlen` has the callback's signature, and returns whether the first byte of a two-byte buffer is set.
_C_LIBRARY = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None)
_READ_FLAG = ctypes.cast(_C_LIBRARY.strlen, llama_cpp.ggml_abort_callback)
_NO_CALLBACK = ctypes.cast(0, llama_cpp.ggml_abort_callback)


@contextlib.contextmanager
def abort_on_cancellation(llama: llama_cpp.Llama) -> Iterator[None]:
    """Make `llama.eval` discard its batch and raise `RuntimeError` as soon as the worker's job is cancelled."""
    flag = ctypes.create_string_buffer(2)
    register_cancel_callback(lambda: setattr(flag, "value", b"1"))
    llama_cpp.llama_set_abort_callback(llama.ctx, _READ_FLAG, ctypes.cast(flag, ctypes.c_void_p))
    try:
        yield
    finally:
        llama_cpp.llama_set_abort_callback(llama.ctx, _NO_CALLBACK, ctypes.c_void_p())
