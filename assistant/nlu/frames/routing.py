"""Decide which utterances the frame tracker parses, in place of the single-turn parser."""

from collections.abc import Sequence

from assistant.language.acts import ControlAct
from assistant.nlu.dialogue_acts import ChatAct, CommandAct, CorrectAct, DialogueAct, DialogueContext, InformAct
from assistant.nlu.frames.tracker import FrameTracker

_FOLLOW_UP_CONTROL_ACTS = (ControlAct.AFFIRM, ControlAct.NO_PREFERENCE, ControlAct.UNCLEAR)


def apply_frame_tracker(
    tracker: FrameTracker, text: str, acts: list[DialogueAct], context: DialogueContext
) -> list[DialogueAct]:
    """Return the tracker's act if `acts` start or continue a command of one of its skills, and otherwise `acts`."""
    match acts:
        case [CommandAct((hypothesis, *_))] if hypothesis.intent.skill in tracker.slot_types:
            frame_act = tracker.parse_utterance(text, context)
            return [frame_act] if frame_act and frame_act.intent.skill == hypothesis.intent.skill else acts
        case _ if _may_continue_frame(acts, context, tracker):
            frame_act = tracker.parse_utterance(text, context)
            return [frame_act] if frame_act and frame_act.updates else acts
        case _:
            return acts


def _may_continue_frame(acts: Sequence[DialogueAct], context: DialogueContext, tracker: FrameTracker) -> bool:
    """A confirmation or a choice stays with the single-turn parser, which accepts only an unambiguous answer."""
    command = context.pending_command or context.last_command
    if not (command and command.intent.skill in tracker.slot_types) or len(acts) != 1:
        return False
    is_follow_up = isinstance(acts[0], ChatAct | InformAct | CorrectAct) or acts[0] in _FOLLOW_UP_CONTROL_ACTS
    return is_follow_up and (context.pending_command is None or context.requested_slot is not None)
