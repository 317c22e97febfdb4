"""Decides from a turn's plan and the conversation's state whether the turn is addressed to Harken."""

from assistant.events import Route
from assistant.language.acts import ControlAct
from assistant.language.en import turn_cues
from assistant.listening.addressee import AddresseeContext, AddresseeDetector
from assistant.nlu.dialogue_acts import (
    EXACT_MATCH_THRESHOLD,
    ChatAct,
    CommandAct,
    CorrectAct,
    DialogueAct,
    InformAct,
    SelectAct,
)
from assistant.pipeline.state_tracker import ConversationState
from assistant.pipeline.turn_plan import TurnPlan
from assistant.teaching.correction_policy import Interpretation
from assistant.turn_taking.inputs import Addressing


def is_turn_addressed(detector: AddresseeDetector, plan: TurnPlan, state: ConversationState) -> bool:
    if plan.request.addressing is Addressing.EXPLICIT or state.dialogue.capture:
        return True
    if plan.route is Route.ASK and not state.dialogue.pending_prompt and turn_cues.is_backchannel(plan.transcript):
        return False  # ASR spells a listener's "right" as "write", whose prompt would take the next remark as a note.
    is_follow_up = plan.request.addressing is Addressing.FOLLOW_UP
    acts = plan.interpretation.acts if isinstance(plan.interpretation, Interpretation) else ()
    transcript = plan.request.transcript
    if plan.transcript.strip() != transcript.strip() and not state.dialogue.pending_prompt:
        acts = ()  # Among the alternatives to a misheard "uh-huh" there is often a command, which is no evidence.
    if any(map(_is_exact_command, acts)) or (
        state.dialogue.pending_prompt and any(_is_answer(act, is_follow_up) for act in acts)
    ):
        return True
    chat_turn = next((turn for turn in state.chat.conversation.turns[-1:] if not turn.is_skill_reply), None)
    context = AddresseeContext(
        is_command=any(_is_command(act, is_follow_up) for act in acts),
        is_follow_up=is_follow_up,
        chat_prompt=chat_turn.utterance if chat_turn else "",
        chat_reply=chat_turn.reply if chat_turn else "",
    )
    return detector.is_addressed(transcript, context)


def _is_exact_command(act: DialogueAct) -> bool:
    """Return whether `act` is a template or a taught phrase with no free text, which may resemble any remark."""
    if not isinstance(act, CommandAct):
        return False
    hypothesis = act.hypotheses[0]
    return hypothesis.confidence >= EXACT_MATCH_THRESHOLD and hypothesis.is_executable and not hypothesis.is_open_ended


def _is_command(act: DialogueAct, is_follow_up: bool) -> bool:
    return (
        act.hypotheses[0].is_executable if isinstance(act, CommandAct) else is_follow_up and isinstance(act, CorrectAct)
    )


def _is_answer(act: DialogueAct, is_follow_up: bool) -> bool:
    """Return whether `act` answers the pending prompt. A late "yes" or free text may be for someone else."""
    if is_follow_up:
        return not isinstance(act, ChatAct) and act is not ControlAct.UNCLEAR
    return isinstance(act, SelectAct) or (isinstance(act, InformAct) and not act.is_open_ended)
