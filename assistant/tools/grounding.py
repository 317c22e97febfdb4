"""Compare generated arguments with the text that the model was given, to catch the values that it invented."""

import re
from typing import Any

from assistant.language.en.lexicon import extract_stems
from assistant.language.en.numbers import NUMBER
from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import get_token_texts
from assistant.tools.specs import ToolCall, split_identifier

_DIGITS_PATTERN = re.compile(r"\d*\.?\d+(?:[eE][-+]?\d+)?")
_THOUSANDS_SEPARATOR_PATTERN = re.compile(r"(?<=\d),(?=\d{3}\b)")


class Grounding:
    """The words and numbers of `source`."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._stems = extract_stems(source)
        spoken_numbers = (span.value for span in NUMBER.find_spans(get_token_texts(tokenize(source))))
        # "1,500" may be one number or a list of two.
        written_numbers = _DIGITS_PATTERN.findall(f"{source} {_THOUSANDS_SEPARATOR_PATTERN.sub('', source)}")
        self._numbers = {abs(float(number)) for number in (*written_numbers, *spoken_numbers)}

    def is_grounded(self, value: Any) -> bool:
        """Return whether any part of `value` occurs in the source. A number may be a percentage of one that does."""
        match value:
            case bool() | None:
                return False
            case int() | float():
                return abs(value) in self._numbers or round(abs(value) * 100, 9) in self._numbers
            case str():
                is_quoted = bool(value) and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", self._source) is not None
                return is_quoted or not self._stems.isdisjoint(extract_stems(f"{value} {split_identifier(value)}"))
            case dict():
                return any(map(self.is_grounded, value.values()))
            case _:
                return any(map(self.is_grounded, value))

    def list_invented_arguments(self, call: ToolCall) -> list[str]:
        """Return the names of the arguments that have no support in the source. Closed choices need none."""
        return [
            name
            for name, value in call.arguments.items()
            if not (isinstance(value, bool) or "enum" in call.tool.parameters.get(name, {}) or self.is_grounded(value))
        ]

    def drop_invented_options(self, call: ToolCall) -> ToolCall:
        """Drop the optional arguments that have no support, so that the tool's defaults apply."""
        dropped_names = {*self.list_invented_arguments(call), *self._list_invented_flags(call)}
        dropped_names -= set(call.tool.required_parameters)
        return ToolCall(call.tool, {name: value for name, value in call.arguments.items() if name not in dropped_names})

    def drop_invented_items(self, call: ToolCall) -> ToolCall:
        """Drop each object of a list that has a word that the source lacks, such as an edit that nobody asked for."""

        def filter_items(value: Any) -> Any:
            if not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
                return value
            return [item for item in value if extract_stems(" ".join(map(str, item.values()))) <= self._stems] or value

        return ToolCall(call.tool, {name: filter_items(value) for name, value in call.arguments.items()})

    def _list_invented_flags(self, call: ToolCall) -> list[str]:
        """Return the flags that are switched on although the source has no word of their name."""
        schemas = {name: call.tool.parameters.get(name, {}) for name, value in call.arguments.items() if value is True}
        return [
            name for name, schema in schemas.items() if schema.get("default") is False and not self.is_grounded(name)
        ]
