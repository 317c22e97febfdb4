import json

import numpy as np
import pytest
import safetensors.numpy
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from assistant.language.en import chat_prompts, tool_text, training_text
from assistant_models.converters import smollm

CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
HIDDEN_SIZE = 64


@pytest.fixture(scope="session")
def tiny_model_path(tmp_path_factory):
    """A two-layer model of SmolLM2's architecture with random weights, converted as the real one is."""
    directory = tmp_path_factory.mktemp("tiny-model")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    texts = [chat_prompts.SYSTEM_PROMPT, chat_prompts.WRITTEN_HINT, tool_text.CALL_INSTRUCTION, "Ahoy", "Dunno"]
    texts += [training_text.BRIEF_SYSTEM_PROMPT, "system\nuser\nassistant\nWhat is the capital of"]
    special_tokens, alphabet = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"], pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        texts, trainers.BpeTrainer(special_tokens=special_tokens, initial_alphabet=alphabet, show_progress=False)
    )
    tokenizer_fields = json.loads(tokenizer.to_str())
    tokenizer_fields["model"]["merges"] = list(map(" ".join, tokenizer_fields["model"]["merges"]))
    config = {"hidden_size": HIDDEN_SIZE, "intermediate_size": HIDDEN_SIZE, "num_hidden_layers": 2}
    config |= {"num_attention_heads": 2, "num_key_value_heads": 2, "max_position_embeddings": 2048}
    config |= {"rms_norm_eps": 1e-5, "rope_theta": 1e4, "bos_token_id": 1, "eos_token_id": 2}
    files = {"tokenizer": tokenizer_fields, "config": config, "tokenizer_config": {"chat_template": CHAT_TEMPLATE}}
    for name, content in files.items():
        (directory / f"{name}.json").write_text(json.dumps(content))

    rng = np.random.default_rng(0)
    weights = {
        "model.embed_tokens.weight": rng.normal(0, 0.02, (tokenizer.get_vocab_size(), HIDDEN_SIZE)),
        "model.norm.weight": np.full(HIDDEN_SIZE, 10.0),  # Lets a small adapter make a token probable.
    }
    for layer in range(2):
        for name in smollm._LAYER_TENSORS.values():
            tensor = np.ones(HIDDEN_SIZE) if "norm" in name else rng.normal(0, 0.05, (HIDDEN_SIZE, HIDDEN_SIZE))
            weights[f"model.layers.{layer}.{name}.weight"] = tensor
    safetensors.numpy.save_file(
        {name: tensor.astype(np.float32) for name, tensor in weights.items()}, directory / "model.safetensors"
    )
    smollm.convert(directory, directory / "tiny-Q8_0.gguf", "Q8_0")
    return directory / "tiny-Q8_0.gguf"
