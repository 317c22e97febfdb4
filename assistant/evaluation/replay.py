"""Replay recorded dialogues through Harken's frame tracker, dialogue policy and skill executor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from assistant.desktop import InMemoryDesktop
from assistant.dialogue.policy import DialoguePolicy
from assistant.dialogue.state import DialogueState
from assistant.dialogue.transaction import PolicyResult
from assistant.embeddings.encoder import Encoder
from assistant.evaluation import ProgressCallback
from assistant.nlu.dialogue_acts import ChatAct
from assistant.nlu.frames.examples import ExampleDialogue, validate_dialogues
from assistant.nlu.slot_state import SpecialValue
from assistant.settings.schema import Settings
from assistant.skills.api import Skill
from assistant.skills.executor import SkillExecutor
from assistant.skills.frames import train_frame_tracker
from assistant.skills.registry import SkillRegistry
from assistant.skills.scheduler import get_local_time
from assistant.storage.collections import Store

_ACTION_TIMEOUT_SECONDS = 60  # On a busy machine, the usual timeout would defer an action and change the score.


class DialogueReplayer:
    """Trains on the example dialogues of `skills`, and runs them with default settings and an in-memory store."""

    def __init__(self, skills: Sequence[Skill[Any]], encoder: Encoder, on_progress: ProgressCallback) -> None:
        intents = [command.intent for skill in skills for command in skill.commands.values()]
        for skill in skills:
            validate_dialogues(skill.dialogues, intents)
        self._tracker = train_frame_tracker(skills, encoder, lambda fraction: on_progress("Training", fraction))
        registry = SkillRegistry(
            Settings(),
            Store(),
            encoder,
            InMemoryDesktop(),
            clock=get_local_time,
            parse_phrase=lambda phrase: (),
            dry_run=True,
            extra_skills=skills,
        )
        self._executor = SkillExecutor(registry, _ACTION_TIMEOUT_SECONDS, lambda text: None, lambda event: None)

    def replay_dialogue(self, dialogue: ExampleDialogue) -> Iterator[PolicyResult]:
        """Yield Harken's result for each user turn, without reading the turn's `command` or `values`.

        The next utterance answers the recorded reply, so that reply then replaces Harken's own in the state.
        """
        state = DialogueState()
        for turn in dialogue:
            act = self._tracker.parse_utterance(turn.text, state.build_nlu_context())
            result = DialoguePolicy(state, self._executor, now=0).process_turn(turn.text, [act or ChatAct()])
            yield result
            recorded_acts = state.slot_state.advance_turn().add_system_acts(turn.reply_acts).system_acts
            slot_state = replace(result.state.slot_state, system_acts=recorded_acts)
            state = replace(result.state, pending_prompt=None, last_reply=turn.reply, slot_state=slot_state)


def format_slot_values(values: Mapping[str, object]) -> str:
    """Return one line per slot, for a report."""
    return "\n".join(
        f"{name} = {'(no preference)' if value is SpecialValue.NO_PREFERENCE else value}"
        for name, value in sorted(values.items())
    )
