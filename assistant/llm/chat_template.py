"""Message tokenization with the model's chat template. Runs in the LLM worker process."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import llama_cpp
from jinja2 import TemplateError
from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter

from assistant.llm.base import Message

_SPECIAL_TOKEN_ATTRIBUTES = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
_END_SENTINEL = "\ue000"  # Sentinel for the end of a partial message in the rendered prompt.


class ChatTemplate:
    def __init__(self, llama: llama_cpp.Llama, vocab: llama_cpp.llama_vocab_p) -> None:
        self._llama = llama
        special_tokens = {
            token: llama_cpp.llama_vocab_get_text(vocab, token).decode(errors="replace")
            for token in range(llama.n_vocab())
            if llama_cpp.llama_vocab_get_attr(vocab, token) & _SPECIAL_TOKEN_ATTRIBUTES
        }
        spellings = "|".join(re.escape(text) for text in special_tokens.values() if len(text.strip()) > 1)
        self._special_token_pattern = re.compile(f"(?={spellings or '(?!)'}).", re.DOTALL)
        self._formatter = Jinja2ChatFormatter(
            llama.metadata.get("tokenizer.chat_template", CHATML_CHAT_TEMPLATE),
            eos_token=special_tokens.get(llama.token_eos(), ""),
            bos_token=special_tokens.get(llama.token_bos(), ""),
        )

    def tokenize_prompt(self, messages: Sequence[Message], response_prefix: str = "") -> list[int]:
        """Tokenize `messages` and `response_prefix`, up to the first token that the model generates."""
        return self._tokenize_text(self._render_messages(messages) + self._escape_control_tokens(response_prefix))

    def tokenize_partial_prompt(self, messages: Sequence[Message]) -> list[int]:
        """Tokenize `messages` up to the end of the last message's content, which may still be extended."""
        *history, last_message = messages
        prompt = self._render_messages([*history, last_message._replace(content=last_message.content + _END_SENTINEL)])
        return self._tokenize_text(prompt.rpartition(_END_SENTINEL)[0])

    def tokenize_plain_text(self, text: str) -> list[int]:
        """Tokenize `text` for plain continuation, without the chat template."""
        return self._tokenize_text(self._escape_control_tokens(text))

    @functools.cached_property
    def _supports_tool_role(self) -> bool:
        """Probe the template: one without the role either raises or silently drops the message."""
        messages = [Message("user", "?"), Message("assistant", "."), Message("tool", _END_SENTINEL, "000000000")]
        try:
            return _END_SENTINEL in self._apply_template(messages)
        except ValueError, TemplateError:
            return False

    def _render_messages(self, messages: Sequence[Message]) -> str:
        messages = [self._adapt_message(message) for message in messages]
        try:
            return self._apply_template(messages)
        except ValueError, TemplateError:  # Some templates reject the system role.
            system_message, first_message, *later_messages = messages
            merged_message = first_message._replace(content=f"{system_message.content}\n\n{first_message.content}")
            return self._apply_template([merged_message, *later_messages])

    def _adapt_message(self, message: Message) -> Message:
        """Escape control tokens, and convert a tool message to a user message if the template has no tool role."""
        content = self._escape_control_tokens(message.content)
        if message.role == "tool" and not self._supports_tool_role:
            return Message("user", f"Tool result: {content}")
        return message._replace(content=content)

    def _apply_template(self, messages: Sequence[Message]) -> str:
        message_dicts: list[Any] = [message.to_dict() for message in messages]
        return self._formatter(messages=message_dicts, enable_thinking=False).prompt

    def _escape_control_tokens(self, text: str) -> str:
        """Insert a zero-width space into each control token string, so that it is tokenized as plain text.

        Tokenizing with `special=False` is insufficient: llama.cpp still parses tokens such as <tool_call>.
        """
        return self._special_token_pattern.sub("\\g<0>\u200b", text)

    def _tokenize_text(self, text: str) -> list[int]:
        tokens = self._llama.tokenize(text.encode(errors="replace"), add_bos=True, special=True)
        return tokens[1:] if tokens[:2] == [self._llama.token_bos()] * 2 else tokens
