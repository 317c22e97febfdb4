"""The llama.cpp engine of the LLM worker process. A cancelled prefill completes its batch, for the next job."""

import codecs
import functools
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

# llama.cpp's threads synchronize hundreds of times per token. By default OpenMP spins for milliseconds at each barrier,
# which is very slow when another process occupies the awaited thread's core. OpenMP reads this variable at load time.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")

import llama_cpp
import numpy as np

from assistant.embeddings.arrays import FloatArray
from assistant.errors import HarkenError
from assistant.llm.abort import abort_on_cancellation
from assistant.llm.adapter_store import WEIGHTS_FILENAME, AdapterStore, get_model_key
from assistant.llm.base import MIN_CONTEXT_TOKENS, GenerationRequest, Message, TokenLimitDelta
from assistant.llm.chat_template import ChatTemplate
from assistant.llm.kv_cache import KvCache
from assistant.llm.lora import LoraSlot
from assistant.llm.sampler import TokenSampler, get_recommended_sampling
from assistant.paths import get_training_directory
from assistant.runtime.resources import get_engine_thread_count

if TYPE_CHECKING:
    from assistant.llm.json_grammar import JsonGrammarCompiler

_MAX_RESERVED_REPLY_TOKENS = 512  # History is dropped to leave a reply this much of the context.
_CPU_BATCH_TOKENS = 32  # Prompt tokens between cancellation points.
_GPU_BATCH_TOKENS = 512


class LlamaEngine:
    def __init__(self, path: Path, allow_gpu: bool, thread_count: int) -> None:
        try_gpu = allow_gpu and llama_cpp.llama_supports_gpu_offload()
        self._llama, self.uses_gpu = _load_model(path, try_gpu, thread_count or get_engine_thread_count(8))
        vocab = llama_cpp.llama_model_get_vocab(self._llama.model)
        assert vocab is not None
        self._vocab = vocab
        self._adapter_store, self._model_key = AdapterStore(get_training_directory()), get_model_key(path)
        self._lora_slot = LoraSlot(self._llama)
        self._kv_cache = KvCache(self._llama, self._lora_slot.attach_to_context)
        self._sampling = get_recommended_sampling(path)
        self._template = ChatTemplate(self._llama, vocab)
        self._end_tokens = [
            token for token in range(self._llama.n_vocab()) if llama_cpp.llama_vocab_is_eog(vocab, token)
        ]
        device = "GPU" if self.uses_gpu else "CPU, since the GPU would not take it" if try_gpu else "CPU"
        self.description = f"{path.stem} on the {device}"

    def get_context_tokens(self) -> int:
        return self._kv_cache.max_tokens

    def prefill_prompt(self, messages: Sequence[Message]) -> Iterator[None]:
        """Evaluate a prompt whose last message is incomplete, so that `generate_text` evaluates only the remainder."""
        self._refresh_adapter()
        yield from self._evaluate_tokens(
            _fit_prompt(messages, self._template.tokenize_partial_prompt, self._kv_cache.max_tokens), needs_logits=False
        )

    def generate_text(self, request: GenerationRequest) -> Iterator[str | None]:
        self._refresh_adapter()
        snapshot = self._kv_cache.save_snapshot() if request.preserve_kv_cache else None
        try:
            with abort_on_cancellation(self._llama):
                yield from self._generate_deltas(request)
        finally:
            if snapshot:
                self._kv_cache.restore_snapshot(snapshot)

    def _refresh_adapter(self) -> None:
        """Apply the current adapter, which any process may have activated, reverted or retired since the last job."""
        if self._lora_slot.select_adapter(self._find_adapter_path()):
            self._kv_cache.truncate(0)

    def _find_adapter_path(self) -> Path | None:
        name = self._adapter_store.find_active_name(self._model_key)
        return self._adapter_store.get_directory(name) / WEIGHTS_FILENAME if name else None

    def _generate_deltas(self, request: GenerationRequest) -> Iterator[str | None]:
        tokenize = functools.partial(self._template.tokenize_prompt, response_prefix=request.response_prefix)
        context_tokens = self._kv_cache.max_tokens
        reserved_tokens = min(request.max_tokens, _MAX_RESERVED_REPLY_TOKENS, context_tokens // 2)
        tokens = _fit_prompt(request.messages, tokenize, context_tokens - reserved_tokens)
        yield request.response_prefix or None
        yield from self._evaluate_tokens(tokens)
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")  # A character may span several tokens.
        select_tokens = self._create_token_selector(request)
        token_count, max_tokens = 0, min(request.max_tokens, context_tokens - len(tokens))
        while token_count < max_tokens:
            batch = select_tokens(token_count)[: max_tokens - token_count]
            if not batch or batch[0] in self._end_tokens:
                return
            yield decoder.decode(b"".join(map(self._decode_token, batch))) or None
            self._kv_cache.reserve_tokens(self._llama.n_tokens + len(batch))
            self._llama.eval(batch)
            token_count += len(batch)
        yield TokenLimitDelta()

    def _evaluate_tokens(self, tokens: list[int], needs_logits: bool = True) -> Iterator[None]:
        """Evaluate `tokens`, reusing the longest prefix that is already in the KV cache."""
        llama = self._llama
        cached_count = llama.longest_token_prefix(llama.input_ids[: llama.n_tokens].tolist(), tokens)
        if cached_count == len(tokens):
            if not needs_logits:
                return
            cached_count -= 1
        self._kv_cache.truncate(cached_count)
        self._kv_cache.reserve_tokens(len(tokens))
        while llama.n_tokens < len(tokens):
            llama.eval(tokens[llama.n_tokens : llama.n_tokens + llama.n_batch])
            yield None

    def _create_token_selector(self, request: GenerationRequest) -> Callable[[int], list[int]]:
        """Return a function from the count of generated tokens to the next ones. A schema may force several."""
        if request.schema is not None:
            json_decoder = self._grammar_compiler.create_decoder(request.schema)
            return lambda _: json_decoder.select_tokens(self._get_logits())
        rejected_replies, penalized_tokens = self._tokenize_constraints(request)
        sampling = self._sampling
        sampler = TokenSampler(
            # The same prompt gets the same answer, unless the request asks for variety with its own temperature.
            sampling if request.temperature is None else replace(sampling, temperature=request.temperature, seed=None),
            self._end_tokens,
            rejected_replies,
            penalized_tokens,
            self._decode_token,
            request.allows_repetition,
        )
        return lambda token_count: [sampler.sample_token(self._get_logits(), token_count >= request.min_tokens)]

    def _decode_token(self, token: int) -> bytes:
        return self._llama.detokenize([token])

    def _tokenize_constraints(self, request: GenerationRequest) -> tuple[list[list[int]], set[int]]:
        """Return the tokens of each of `rejected_replies`, and the first tokens of `penalized_words`."""

        def tokenize(text: str) -> list[int]:
            return self._llama.tokenize(text.encode(errors="replace"), add_bos=False)

        replies = [reply.removeprefix(request.response_prefix).rstrip() for reply in request.rejected_replies]
        penalized_tokens = {
            tokenize(spelling)[0] for word in request.penalized_words for spelling in (word, f" {word}")
        }
        return [tokenize(reply) for reply in replies], penalized_tokens

    @functools.cached_property
    def _grammar_compiler(self) -> JsonGrammarCompiler:
        from assistant.llm.json_grammar import JsonGrammarCompiler

        return JsonGrammarCompiler(self._vocab)

    def _get_logits(self, batch_index: int = -1) -> FloatArray:
        return np.ctypeslib.as_array(
            llama_cpp.llama_get_logits_ith(self._llama.ctx, batch_index), (self._llama.n_vocab(),)
        )


def _fit_prompt(
    messages: Sequence[Message], tokenize: Callable[[Sequence[Message]], list[int]], max_tokens: int
) -> list[int]:
    """Tokenize `messages`, dropping the older half of the history until at most `max_tokens` tokens remain."""
    system_message, *history, last_message = messages
    while len(tokens := tokenize([system_message, *history, last_message])) > max_tokens:
        if not history:
            raise HarkenError("That is too long for my language model to read.")
        history = history[len(history) - len(history) // 4 * 2 :]
    return tokens


def _load_model(path: Path, use_gpu: bool, thread_count: int) -> tuple[llama_cpp.Llama, bool]:
    """Return the model and whether it is on the GPU. Fall back to the CPU if loading on the GPU fails."""
    try:
        llama = llama_cpp.Llama(
            str(path),
            n_gpu_layers=-1 if use_gpu else 0,
            n_ctx=MIN_CONTEXT_TOKENS,
            n_batch=_GPU_BATCH_TOKENS if use_gpu else _CPU_BATCH_TOKENS,
            n_threads=thread_count,
            n_threads_batch=thread_count,
            use_mmap=use_gpu,  # The CPU backend repacks the weights, so a mapping would be a second copy.
            flash_attn=use_gpu,  # Slower on a CPU once the prompt has some history.
            offload_kqv=use_gpu,
            op_offload=use_gpu,
            verbose=False,
        )
    except ValueError as error:
        if use_gpu:
            return _load_model(path, False, thread_count)
        raise HarkenError(f"{path} cannot be loaded: it is missing, damaged, too big, or no GGUF model.") from error
    # It would print every aborted batch, and a warning for each tensor of an adapter. Failures raise exceptions.
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
    return llama, use_gpu
