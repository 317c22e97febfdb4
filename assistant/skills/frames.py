"""Train the frame tracker on the example dialogues of skills."""

from collections.abc import Callable, Sequence
from typing import Any

from assistant.embeddings.encoder import Encoder
from assistant.nlu.frames.tracker import FrameTracker
from assistant.skills.api import Skill


def train_frame_tracker(
    skills: Sequence[Skill[Any]], encoder: Encoder, progress: Callable[[float], None] = lambda fraction: None
) -> FrameTracker:
    """A dialogue that several of `skills` list is used once."""
    intents = [command.intent for skill in skills for command in skill.commands.values()]
    dialogues = {id(dialogue): dialogue for skill in skills for dialogue in skill.dialogues}
    return FrameTracker.train(intents, list(dialogues.values()), encoder, progress)
