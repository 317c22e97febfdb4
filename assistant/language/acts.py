"""The domain-independent dialogue acts, which every language's control-act grammar produces."""

from enum import Enum, auto


class ControlAct(Enum):
    AFFIRM = auto()
    DENY = auto()
    CANCEL = auto()  # "cancel that": dismisses the pending prompt, or else undoes the last command.
    STOP = auto()  # "stop", "never mind": only dismisses the pending prompt.
    WAIT = auto()  # "hold on": keeps the prompt pending.
    NEGATED_COMMAND = auto()  # "don't lock the screen"
    UNDO = auto()
    REPEAT = auto()
    AGAIN = auto()
    HELP = auto()
    NO_PREFERENCE = auto()  # "I don't mind", in answer to a request for a value or a choice.
    UNCLEAR = auto()  # An attempted answer that could not be parsed.
