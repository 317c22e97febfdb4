"""One turn's actions, reply and undo log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from assistant.dialogue.plan import Plan
from assistant.dialogue.reference_resolution import ReferenceResolver
from assistant.dialogue.state import Answer, DialogueState, PendingPrompt, SkillTopic, UndoRecord
from assistant.errors import HarkenError
from assistant.events import Action, Completeness, Prompt, Route, TurnResult
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import FixedAct, ReportRedoFailure, ReportUndoFailure, SystemAct
from assistant.nlu.dialogue_acts import DialogueAct, FrameAct, IntentHypothesis, SlotValues
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SlotAct, SlotActType


class ActionExecutor(Protocol):
    """The dialogue's only interface to skills. In a speculative turn, executing and undoing have no effect."""

    def get_unavailable_reason(self, intent: Intent) -> str:
        """Return the reply that explains why `intent` cannot run, or "" if it can."""

    def get_skill_titles(self) -> Sequence[str]:
        """Return the titles of the available skills that the user can invoke by voice."""

    def parse_phrase(self, phrase: str) -> Sequence[DialogueAct]: ...

    def plan_command(
        self, hypothesis: IntentHypothesis, referents: ReferenceResolver, last_result: object, turn: int
    ) -> Plan: ...

    def execute_action(self, action: Action, plan: Plan) -> str | Prompt:
        """Run `plan` and return its reply. Raises HarkenError on failure."""

    def undo_action(self, undo_record: UndoRecord) -> None: ...

    def get_stored_deletion(self, token: int) -> UndoRecord | None:
        """Return a record that undoes the last change, if that was a deletion in an earlier conversation or process."""


@dataclass(frozen=True)
class PolicyResult:
    state: DialogueState
    turn_result: TurnResult
    completeness: Completeness
    is_irreversible: bool
    candidate_intents: tuple[str, ...]


class TurnTransaction:
    """Accumulates the effects of the turn that follows `state`. Use it for one turn only."""

    def __init__(self, state: DialogueState, executor: ActionExecutor, now: float) -> None:
        self.state = replace(
            state,
            turn=state.turn + 1,
            last_turn_timestamp=now,
            pending_prompt=None,
            slot_state=state.slot_state.advance_turn(),
        )
        self.actions: list[Action] = []
        self.llm_prompt: Prompt | None = None
        self.is_sensitive = bool(state.pending_prompt and state.is_reply_sensitive)
        self._executor = executor
        self._initial_prompt = state.pending_prompt
        self._reply_parts: list[str] = []
        self._intent_names: list[str] = []
        self._undone_action_names: list[str] = []
        self._is_irreversible = False

    @property
    def has_output(self) -> bool:
        return bool(self._reply_parts or self.actions)

    def add_reply(self, reply: SystemAct | str) -> None:
        """Append a system act, or text that a skill worded, to the reply."""
        self._reply_parts.append(reply if isinstance(reply, str) else render_act(reply))

    def add_intent(self, intent: Intent) -> None:
        self._intent_names.append(intent.name)
        # A destructive command's text is as sensitive as the deleted text that it quotes.
        self.is_sensitive |= intent.sensitive or intent.destructive

    def set_pending_prompt(self, prompt: PendingPrompt | None) -> None:
        self.state = replace(self.state, pending_prompt=prompt)

    def set_last_command(self, hypothesis: IntentHypothesis | None) -> None:
        """Set the command that a correction would modify, with no change to undo first."""
        self.state = replace(self.state, last_hypothesis=hypothesis, last_undo_record=None)

    def update_frames(self, act: FrameAct) -> SlotValues:
        """Apply the updates of `act`, and return the frame of its skill."""
        self.state = replace(self.state, slot_state=self.state.slot_state.update_frames(act.intent.name, act.updates))
        return self.state.slot_state.frames[act.intent.skill]

    def expect_chat_answer(self) -> None:
        self.state = replace(self.state, last_answer=Answer("", self.state.turn))

    def record_success(self, hypothesis: IntentHypothesis, undo_record: UndoRecord, reply: str | Prompt) -> None:
        state, intent, plan = self.state, hypothesis.intent, undo_record.plan
        self.actions.append(undo_record.action)
        if isinstance(reply, Prompt):
            self.llm_prompt = reply
        else:
            self.add_reply(reply)
        has_effect = plan.do is not None and not intent.read_only
        self._is_irreversible |= has_effect and plan.undo is None and (not plan.harmless or bool(plan.online))
        last_answer = None if intent.destructive else state.last_answer  # It may quote the deleted text.
        if intent.read_only and isinstance(reply, str) and reply:
            last_answer = (
                None if reply == render_act(FixedAct.ACTION_DEFERRED) else Answer(reply, state.turn, intent.skill)
            )
        ends_capture = state.capture is not None and state.capture.until == intent.name
        self.state = replace(
            state,
            last_hypothesis=replace(hypothesis, confidence=1.0, is_tentative=False),
            last_undo_record=undo_record if has_effect else None,
            last_answer=last_answer,
            topics={**state.topics, intent.skill: SkillTopic(plan.about, plan.result)},
            slot_state=state.slot_state.add_system_acts(
                SlotAct(SlotActType.OFFER, intent.skill, slot, value) for slot, value in plan.offers.items()
            ),
            undo_records=(*state.undo_records, undo_record) if has_effect else state.undo_records,
            capture=plan.capture or (None if ends_capture else state.capture),
        )

    def undo_action(self, undo_record: UndoRecord) -> None:
        self._executor.undo_action(undo_record)
        self._undone_action_names.append(undo_record.action.name)
        remaining_records = tuple(record for record in self.state.undo_records if record is not undo_record)
        self.state = replace(self.state, undo_records=remaining_records)

    def revert_undo(self, undo_record: UndoRecord) -> None:
        """Redo the action that was undone last, and stop reporting it as undone."""
        self._undone_action_names.pop()
        self._redo_action(undo_record)

    def undo_actions(self, undo_records: Sequence[UndoRecord]) -> None:
        """Undo `undo_records` in reverse order, restore the actions that they replaced, and report the result."""
        reversible_records = [record for record in undo_records if record.plan.undo]
        if not reversible_records:
            self.add_reply(FixedAct.NOT_UNDOABLE if undo_records else FixedAct.NOTHING_TO_UNDO)
            return
        try:
            for record in reversed(reversible_records):
                self.undo_action(record)
                if record.replaced_record:
                    self._redo_action(record.replaced_record)
            self.add_reply(FixedAct.UNDONE if len(reversible_records) == len(undo_records) else FixedAct.PARTLY_UNDONE)
        except HarkenError as error:
            self.add_reply(ReportUndoFailure(str(error)))
        self.set_last_command(None)

    def undo_turn(self, token: int) -> PolicyResult:
        """Undo the earlier turn that has undo token `token`. A pending prompt stays open."""
        self.undo_actions([record for record in self.state.undo_records if record.token == token])
        self.set_pending_prompt(self._initial_prompt)
        return self.build_result("", Route.COMMAND, Completeness.COMPLETE)

    def roll_back(self, later_state: DialogueState) -> list[Action]:
        """Revert the changes between the starting state and `later_state`; return the actions that stay in effect."""
        earlier_records, later_records = self.state.undo_records, later_state.undo_records
        added_records = [record for record in later_records if record not in earlier_records]
        irreversible_records = [record for record in added_records if not record.plan.undo]
        for record in reversed([record for record in added_records if record.plan.undo]):
            try:
                self.undo_action(record)
            except HarkenError:
                irreversible_records.append(record)
        shared_records = tuple(record for record in earlier_records if record in later_records)
        self.state = replace(self.state, undo_records=shared_records)
        for record in earlier_records:
            if record not in later_records:
                self._redo_action(record)
        return [record.action for record in irreversible_records]

    def build_result(
        self, transcript: str, route: Route, completeness: Completeness, candidate_intents: Sequence[str] = ()
    ) -> PolicyResult:
        state, llm_prompt, reply = self.state, self.llm_prompt, " ".join(filter(None, self._reply_parts))
        prompt = state.pending_prompt
        is_undoable = any(record.token == state.turn and record.plan.undo for record in state.undo_records)
        turn_result = TurnResult(
            heard=transcript,
            route=route,
            reply=reply,
            intents=tuple(self._intent_names),
            actions=tuple(self.actions),
            undone=tuple(self._undone_action_names),
            options=prompt.options if prompt else (),
            undo_token=state.turn if is_undoable else None,
            prompt=llm_prompt and replace(llm_prompt, sensitive=llm_prompt.sensitive or self.is_sensitive),
            asks_about=prompt.intent.name if prompt else "",
            asks_for=(prompt and prompt.slot) or "",
            uncertain_value=prompt.uncertain_value if prompt else None,
            sensitive=self.is_sensitive and route is not Route.CHAT,
        )
        if reply or llm_prompt:
            state = replace(state, last_reply=reply or state.last_reply, is_reply_sensitive=turn_result.sensitive)
        return PolicyResult(state, turn_result, completeness, self._is_irreversible, tuple(candidate_intents))

    def _redo_action(self, undo_record: UndoRecord) -> None:
        try:
            self._executor.execute_action(undo_record.action, undo_record.plan)
            self.state = replace(self.state, undo_records=(*self.state.undo_records, undo_record))
        except HarkenError as error:
            self.add_reply(ReportRedoFailure(str(error)))
