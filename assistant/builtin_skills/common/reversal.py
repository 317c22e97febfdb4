"""The undo of a plan whose reversal is known only after its effect."""

from collections.abc import Callable

from assistant.errors import HarkenError


class Reversal:
    """Carries the function that reverses a plan's effect from its `do` to its `undo`."""

    def __init__(self) -> None:
        self.function: Callable[[], None] | None = None

    def __call__(self) -> None:
        if self.function is None:
            raise HarkenError("I haven't changed anything.")
        self.function()
        self.function = None
