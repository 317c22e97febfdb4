import contextvars
from concurrent.futures import Future

import pytest

from assistant.llm import llama_engine
from assistant.llm.base import GenerationRequest, Message
from assistant.llm.kv_cache import select_context_tokens
from assistant.runtime.cancellation import current_job
from tests.support import models

GIGABYTE = 2**30


@pytest.mark.parametrize(
    ("trained_tokens", "memory_bytes", "expected"),
    [(8192, 64 * GIGABYTE, 8192), (262144, 8 * GIGABYTE, 8192), (262144, 16 * GIGABYTE, 16384), (8192, GIGABYTE, 2048)],
)
def test_context_follows_model_and_memory(trained_tokens, memory_bytes, expected):
    assert select_context_tokens(trained_tokens, 2**17, memory_bytes) == expected


def test_cache_grows_without_losing_its_content(monkeypatch):
    monkeypatch.setattr(llama_engine, "MIN_CONTEXT_TOKENS", 256)
    engine = llama_engine.LlamaEngine(models.fetch_llm(), allow_gpu=False, thread_count=1)
    messages = (Message("system", "Be brief."), Message("user", "My dog is called Biscuit. What is my dog called?"))
    list(engine.prefill_prompt(messages))
    cached_tokens = engine._kv_cache.save_snapshot().tokens
    engine._kv_cache.reserve_tokens(300)
    assert (engine._llama.n_ctx(), engine._kv_cache.save_snapshot().tokens) == (512, cached_tokens)
    assert "Biscuit" in "".join(filter(None, engine.generate_text(GenerationRequest(messages, max_tokens=12))))


def test_cancellation_aborts_batch_and_keeps_cached_prefix(capfd):
    engine = llama_engine.LlamaEngine(models.fetch_llm(), allow_gpu=False, thread_count=1)
    request = GenerationRequest((Message("system", "Be brief."), Message("user", "What do bees make?")), max_tokens=12)
    list(engine.prefill_prompt(request.messages))
    cached_tokens = engine._kv_cache.save_snapshot().tokens
    context, job = contextvars.copy_context(), Future()
    context.run(current_job.set, job)
    job.cancel()
    with pytest.raises(RuntimeError, match="llama_decode"):
        context.run(list, engine.generate_text(request))
    assert (engine._kv_cache.save_snapshot().tokens, capfd.readouterr().err) == (cached_tokens, "")
    assert "honey" in "".join(filter(None, engine.generate_text(request))).lower()
