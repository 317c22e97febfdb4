"""The small real models that tests use. `python -m tests.support.models` downloads them and trains the NLU."""

import sys
from pathlib import Path

from assistant.paths import get_models_directory
from assistant_models import AUTO, ModelKind, ModelStore

STT = "whisper-base.en"
LLM = "SmolLM2-360M-Instruct"
VOICE = "en_US-ljspeech-medium"

# Resolved at import, so that a test that changes XDG_CACHE_HOME does not download the models again.
STORE = ModelStore(get_models_directory())


def fetch_encoder() -> Path:
    return STORE.fetch_model("encoder", AUTO)


def fetch_stt() -> Path:
    return STORE.fetch_model("stt", STT)


def fetch_llm() -> Path:
    return STORE.fetch_model("llm", LLM)


def fetch_voice(name: str = VOICE) -> Path:
    return STORE.fetch_model("voice", name)


def load_cross_encoder(model_class):
    from assistant.embeddings import cross_encoders  # A test checks that this module imports no NumPy.

    return cross_encoders.load_cross_encoder(model_class, STORE)


def _fetch_if_missing(kind: ModelKind, choice: str) -> None:
    if entry := STORE.get_missing_entry(kind, choice):
        print(f"Fetching {entry.title} for the tests.", file=sys.stderr)
        STORE.fetch_model(kind, choice)


if __name__ == "__main__":
    from concurrent.futures import ThreadPoolExecutor

    from assistant.app.nlu_training import train_nlu

    _fetch_if_missing("encoder", AUTO)
    with ThreadPoolExecutor() as executor:
        training_future = executor.submit(train_nlu)
        for kind, choice in [("stt", STT), ("voice", VOICE), ("llm", LLM)]:
            _fetch_if_missing(kind, choice)
        for kind in ("cross-encoder", "multilingual", "evaluation"):
            for entry in STORE.list_entries(kind):
                _fetch_if_missing(kind, entry.name)
        training_future.result()
