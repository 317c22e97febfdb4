"""Removes an LLM's reasoning blocks, such as <think>...</think>, from its output."""

import re

_REASONING_TAGS = ("think", "thinking", "thought", "reasoning")


class ReasoningFilter:
    """Removes LLM reasoning blocks from streamed text, independent of the delta boundaries."""

    _TAG_PATTERN = re.compile(rf"<(/?)(?:{'|'.join(_REASONING_TAGS)})>", re.IGNORECASE)
    _TAGS = tuple(f"<{slash}{name}>" for name in _REASONING_TAGS for slash in ("", "/"))

    def __init__(self) -> None:
        self._partial_tag = ""  # A buffered suffix that may be the start of a tag.
        self._is_in_reasoning = False

    def feed_delta(self, delta: str) -> str:
        text, start, output_parts = self._partial_tag + delta, 0, []
        for tag in self._TAG_PATTERN.finditer(text):
            if not self._is_in_reasoning:
                output_parts.append(text[start : tag.start()])
            self._is_in_reasoning, start = not tag[1], tag.end()
        end = text.rfind("<", start)
        if end < 0 or not any(tag.startswith(text[end:].lower()) for tag in self._TAGS):
            end = len(text)
        self._partial_tag = text[end:]
        return "".join(output_parts) + ("" if self._is_in_reasoning else text[start:end])

    def flush(self) -> str:
        remainder = "" if self._is_in_reasoning else self._partial_tag
        self._partial_tag, self._is_in_reasoning = "", False
        return remainder
