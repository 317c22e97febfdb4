"""Whether a reply answered its prompt."""

import enum


class ReplyKind(enum.Enum):
    """Only an `ANSWER` enters the LLM's history: shown its own refusals, a small model refuses every later prompt."""

    ANSWER = enum.auto()
    REFUSAL = enum.auto()  # Harken or the LLM declined, or had no information.
    FAILURE = enum.auto()  # An error occurred, or no LLM was available.


class RefusalDelta(str):
    """A text delta by which an output filter marks the whole reply as a `ReplyKind.REFUSAL`."""

    __slots__ = ()
