"""Builds the policy and the reward model from the GGUF file that llama.cpp runs, so training downloads nothing."""

import copy
import tempfile
from pathlib import Path
from typing import Any

import torch
from accelerate import init_empty_weights
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from assistant.training.job import LORA_ALPHA, LORA_MODULES, LORA_RANK


class ModelFactory:
    """Dequantizes the model once. Every model that it creates shares those frozen weights."""

    def __init__(self, model_path: Path, dtype: torch.dtype) -> None:
        # In the model's own directory, Transformers would prefer any tokenizer.json to the GGUF file's tokenizer.
        with tempfile.TemporaryDirectory() as empty_directory:
            self.tokenizer = AutoTokenizer.from_pretrained(empty_directory, gguf_file=str(model_path))
            model = AutoModelForCausalLM.from_pretrained(empty_directory, gguf_file=str(model_path), dtype=dtype)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self._config, self._weights = model.config, model.state_dict()
        self._config.pad_token_id = self.tokenizer.pad_token_id
        vars(self._config).pop("quantization_config", None)  # The weights are no longer quantized.

    def create_policy(self, adapter_directory: Path | None) -> PeftModel:
        """Return a trainable language model that continues from `adapter_directory`, or has a new adapter."""
        return self._add_adapter(self._create_model(AutoModelForCausalLM), "CAUSAL_LM", adapter_directory)

    def create_reward_model(self, adapter_directory: Path | None) -> PeftModel:
        model = self._create_model(AutoModelForSequenceClassification, num_labels=1)
        model.score.weight = torch.nn.Parameter(torch.zeros_like(model.score.weight, device="cpu"))
        return self._add_adapter(model, "SEQ_CLS", adapter_directory)

    def _create_model(self, model_class: Any, **config_changes: object) -> Any:
        config = copy.deepcopy(self._config)
        config.update(config_changes)
        with init_empty_weights():
            model = model_class.from_config(config)
        model.load_state_dict(self._weights, strict=False, assign=True)
        model.tie_weights()
        return model

    def _add_adapter(self, model: Any, task_type: str, adapter_directory: Path | None) -> PeftModel:
        if adapter_directory:
            return PeftModel.from_pretrained(model, str(adapter_directory), is_trainable=True)
        # Adapting only the upper half of the layers halves the backward pass, and the adapter's cost in llama.cpp.
        layer_count = self._config.num_hidden_layers
        lora_config = LoraConfig(
            task_type=task_type,
            r=LORA_RANK,
            lora_alpha=LORA_ALPHA,
            target_modules=list(LORA_MODULES),
            layers_to_transform=list(range(layer_count // 2, layer_count)),
        )
        return get_peft_model(model, lora_config)
