"""A turn at each stage of the dialogue manager: interpreted, planned and committed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from assistant.dialogue.state import DialogueState
from assistant.events import Completeness, Route, TurnResult
from assistant.teaching.correction_policy import Interpretation
from assistant.turn_taking.inputs import AttachmentRequest, RegenerateRequest, TurnRequest, UndoRequest

if TYPE_CHECKING:
    from assistant.tools.job import ToolJob


@dataclass(frozen=True)
class FeedbackCommand:
    """A command about the last chat reply. It is a side remark, so it leaves the dialogue state as it is."""

    interpretation: Interpretation
    is_withdrawal: bool


@dataclass(frozen=True)
class ResumedReply:
    text: str


@dataclass(frozen=True)
class ToolRequest:
    job: ToolJob
    fallback: Interpretation  # Applies if the LLM declines the job.


class ToolOutcome(NamedTuple):
    state: DialogueState
    result: TurnResult
    suspended_job: ToolJob | None  # It goes on once the pending prompt is answered.


type TurnInterpretation = (
    Interpretation | ToolRequest | FeedbackCommand | UndoRequest | RegenerateRequest | AttachmentRequest | ResumedReply
)


@dataclass(frozen=True)
class TurnPlan:
    """The predicted result of a turn. Planning has no effects, so a plan may be discarded."""

    request: TurnRequest
    transcript: str  # The hypothesis that was interpreted.
    interpretation: TurnInterpretation | None = None
    route: Route = Route.IGNORED
    reply: str = ""  # The predicted reply, or "" if it is not known yet.
    completeness: Completeness = Completeness.OPEN_ENDED
    is_irreversible: bool = False
    candidate_intents: tuple[str, ...] = ()  # Low-confidence intents, for the LLM to choose among.
    is_final: bool = False  # Later interpreters are not consulted.
    is_provisional: bool = False  # A deferred interpreter may override the plan, so do not prefetch its reply.


@dataclass(frozen=True)
class CommittedTurn:
    """A turn whose actions have run. Its reply may still have to be generated and delivered."""

    id: int
    plan: TurnPlan
    result: TurnResult
    dialogue_turn: int = 0  # `DialogueState.turn` after it.

    @property
    def needs_generation(self) -> bool:
        return self.result.prompt is not None or (self.result.route is Route.CHAT and not self.result.reply)
