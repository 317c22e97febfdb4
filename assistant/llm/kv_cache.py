"""The KV cache of a llama.cpp model. llama.cpp commits all of a cache's memory, so it starts small and grows."""

import ctypes
from collections.abc import Callable
from typing import NamedTuple

import llama_cpp
import numpy as np
import psutil
from llama_cpp._internals import LlamaContext

from assistant.errors import HarkenError
from assistant.llm.base import MIN_CONTEXT_TOKENS

_MAX_CONTEXT_TOKENS = 32_768
_MEMORY_FRACTION = 1 / 8  # Of the physical memory.
_BYTES_PER_VALUE = 2  # float16


class KvCacheSnapshot(NamedTuple):
    tokens: list[int]
    data: ctypes.Array[ctypes.c_uint8]


def select_context_tokens(trained_tokens: int, bytes_per_token: int, memory_bytes: int) -> int:
    """Return the longest context that the model was trained on and whose cache fits `_MEMORY_FRACTION` of memory."""
    affordable_tokens = int(memory_bytes * _MEMORY_FRACTION) // max(bytes_per_token, 1)
    return min(trained_tokens, _MAX_CONTEXT_TOKENS, max(affordable_tokens, MIN_CONTEXT_TOKENS))


class KvCache:
    def __init__(self, llama: llama_cpp.Llama, on_new_context: Callable[[], None]) -> None:
        self._llama = llama
        self._on_new_context = on_new_context
        self.max_tokens = select_context_tokens(
            llama_cpp.llama_model_n_ctx_train(llama.model), _get_bytes_per_token(llama), psutil.virtual_memory().total
        )

    def reserve_tokens(self, token_count: int) -> None:
        """Make room for `token_count` tokens, which must not exceed `max_tokens`. The cached tokens are kept."""
        llama = self._llama
        if token_count <= llama.n_ctx():
            return
        snapshot = self.save_snapshot()
        llama.context_params.n_ctx = min(max(2 * llama.n_ctx(), token_count), self.max_tokens)
        try:
            context = LlamaContext(model=llama._model, params=llama.context_params, verbose=False)
        except ValueError as error:
            self.max_tokens = llama.n_ctx()
            raise HarkenError("There isn't enough memory for my language model to read that much.") from error
        llama._ctx.close()  # type: ignore[no-untyped-call]
        llama._ctx = context
        self._on_new_context()
        llama.input_ids = np.zeros(llama.n_ctx(), np.intc)
        self.restore_snapshot(snapshot)

    def truncate(self, token_count: int) -> None:
        memory = llama_cpp.llama_get_memory(self._llama.ctx)
        assert memory is not None
        if llama_cpp.llama_memory_seq_rm(memory, 0, token_count, -1):
            self._llama.n_tokens = token_count
        else:
            # The state of a recurrent model cannot be truncated.
            self._llama.reset()  # type: ignore[no-untyped-call]

    def save_snapshot(self) -> KvCacheSnapshot:
        llama = self._llama
        data = (ctypes.c_uint8 * llama_cpp.llama_state_seq_get_size(llama.ctx, 0))()
        llama_cpp.llama_state_seq_get_data(llama.ctx, data, len(data), 0)
        return KvCacheSnapshot(llama.input_ids[: llama.n_tokens].tolist(), data)

    def restore_snapshot(self, snapshot: KvCacheSnapshot) -> None:
        """Replace the cache's content. If llama.cpp rejects `snapshot`, the cache is left empty."""
        llama = self._llama
        self.truncate(0)
        if snapshot.tokens and llama_cpp.llama_state_seq_set_data(llama.ctx, snapshot.data, len(snapshot.data), 0):
            llama.n_tokens = len(snapshot.tokens)
            llama.input_ids[: llama.n_tokens] = snapshot.tokens


def _get_bytes_per_token(llama: llama_cpp.Llama) -> int:
    model, architecture = llama.model, llama.metadata.get("general.architecture")
    default_head_size = llama.n_embd() // max(llama_cpp.llama_model_n_head(model), 1)
    head_size = int(llama.metadata.get(f"{architecture}.attention.key_length", default_head_size))
    head_count: int = llama_cpp.llama_model_n_layer(model) * llama_cpp.llama_model_n_head_kv(model)
    return 2 * head_count * head_size * _BYTES_PER_VALUE  # A key and a value.
