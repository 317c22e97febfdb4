"""System acts: what the dialogue communicates, independent of its wording."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto


class FixedAct(Enum):
    """The system acts that have no parameters."""

    ACKNOWLEDGE = auto()
    ACKNOWLEDGE_REFUSAL = auto()
    OFFER_YES = auto()
    OFFER_NO = auto()

    NOT_UNDERSTOOD = auto()
    PROMPT_ABANDONED = auto()
    VALUE_REQUIRED = auto()
    NOTHING_TO_REPEAT = auto()
    NO_SKILLS_AVAILABLE = auto()
    COMMAND_REJECTED = auto()
    CONDITION_UNSUPPORTED = auto()
    EXCLUSION_UNSUPPORTED = auto()
    NOTHING_LEFT_TO_DELETE = auto()
    NESTING_LIMIT_REACHED = auto()

    ACTION_FAILED = auto()
    ACTION_DEFERRED = auto()
    DEFERRED_ACTION_DONE = auto()
    DEFERRED_ACTION_FAILED = auto()
    DEFERRED_ACTION_UNCONFIRMED = auto()

    UNDONE = auto()
    PARTLY_UNDONE = auto()
    NOTHING_TO_UNDO = auto()
    NOT_UNDOABLE = auto()

    # Reasons for `ReportUndoFailure`.
    UNDO_FOUND_NO_CHANGE = auto()
    UNDO_UNSUPPORTED = auto()
    UNDO_BLOCKED = auto()
    UNDO_TIMED_OUT = auto()


@dataclass(frozen=True)
class RequestUnparsedSlot:
    question: str


@dataclass(frozen=True)
class RequestChoice:
    question: str
    names: Sequence[str]


@dataclass(frozen=True)
class OfferValue:
    phrase: str


@dataclass(frozen=True)
class ResumeCommand:
    purpose: str


@dataclass(frozen=True)
class ConfirmIntent:
    """Ask whether a low-confidence intent is what the user meant."""

    purpose: str


@dataclass(frozen=True)
class ConfirmAction:
    """Ask for permission to run a command that was understood."""

    purpose: str


@dataclass(frozen=True)
class ConfirmValue:
    phrase: str


@dataclass(frozen=True)
class ConfirmIrreversible:
    question: str


@dataclass(frozen=True)
class DescribeCapabilities:
    skill_titles: Sequence[str]


@dataclass(frozen=True)
class ReportUnknownPhrase:
    phrase: str


@dataclass(frozen=True)
class ReportUnexplainedWords:
    phrase: str


@dataclass(frozen=True)
class ReportUnmatchedExclusion:
    description: str


@dataclass(frozen=True)
class ReportUndoFailure:
    reason: str


@dataclass(frozen=True)
class ReportRedoFailure:
    reason: str


@dataclass(frozen=True)
class ReportPlanTimeout:
    purpose: str


@dataclass(frozen=True)
class ReportDryRun:
    address: str


@dataclass(frozen=True)
class ReportSkillCrash:
    skill: str
    error_type: str


type SystemAct = (
    FixedAct
    | RequestUnparsedSlot
    | RequestChoice
    | OfferValue
    | ResumeCommand
    | ConfirmIntent
    | ConfirmAction
    | ConfirmValue
    | ConfirmIrreversible
    | DescribeCapabilities
    | ReportUnknownPhrase
    | ReportUnexplainedWords
    | ReportUnmatchedExclusion
    | ReportUndoFailure
    | ReportRedoFailure
    | ReportPlanTimeout
    | ReportDryRun
    | ReportSkillCrash
)
