"""Applies a LoRA adapter to a loaded llama.cpp model. Runs in the LLM worker process."""

import ctypes
import os
from pathlib import Path
from typing import Any

import llama_cpp


class LoraSlot:
    """Holds at most one adapter, which can be replaced without reloading the model."""

    def __init__(self, llama: llama_cpp.Llama) -> None:
        self._llama = llama
        self._path: Path | None = None
        self._adapter: llama_cpp.llama_adapter_lora_p | None = None

    @property
    def is_damaged(self) -> bool:
        """Whether llama.cpp rejected the selected file, so that the base model runs instead."""
        return self._path is not None and not self._adapter

    def select_adapter(self, path: Path | None) -> bool:
        """Apply the adapter at `path`, or none. Return whether that is a change, which invalidates the KV cache."""
        if path == self._path:
            return False
        previous_adapter, self._path = self._adapter, path
        self._adapter = llama_cpp.llama_adapter_lora_init(self._llama.model, os.fsencode(path)) if path else None
        self.attach_to_context()
        if previous_adapter:
            llama_cpp.llama_adapter_lora_free(previous_adapter)
        return True

    def attach_to_context(self) -> None:
        """Must also be called for each new llama.cpp context, which starts without adapters."""
        adapters: list[Any] = [self._adapter] if self._adapter else []
        pointers = (llama_cpp.llama_adapter_lora_p_ctypes * 1)(*adapters)
        llama_cpp.llama_set_adapters_lora(self._llama.ctx, pointers, len(adapters), (ctypes.c_float * 1)(1.0))
