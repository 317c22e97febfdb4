"""The dialogue policy: execute, request a slot, confirm, correct, undo, or route the turn to chat."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.dialogue.confirmation import build_confirmation_prompt, get_required_confirmation
from assistant.dialogue.plan import (
    COMMAND_ERRORS,
    AmbiguousReferenceError,
    ConfirmationRequired,
    Missing,
    NotMine,
    Plan,
)
from assistant.dialogue.reference_resolution import ReferenceResolver, resolve_disambiguation
from assistant.dialogue.state import DialogueState, PendingCommand, PendingPrompt, SkillTopic, UndoRecord
from assistant.dialogue.transaction import ActionExecutor, PolicyResult, TurnTransaction
from assistant.errors import HarkenError
from assistant.events import Action, Completeness, Route
from assistant.language.acts import ControlAct
from assistant.language.en.reply_formatting import format_sentence
from assistant.language.en.tokenizer import tokenize
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import (
    ConfirmIntent,
    ConfirmValue,
    DescribeCapabilities,
    FixedAct,
    OfferValue,
    ReportUnexplainedWords,
    ReportUnknownPhrase,
    RequestUnparsedSlot,
    ResumeCommand,
)
from assistant.nlu.dialogue_acts import (
    CONFIRM_THRESHOLD,
    EXECUTE_THRESHOLD,
    ChatAct,
    CommandAct,
    CorrectAct,
    DeclineAct,
    DialogueAct,
    FrameAct,
    InformAct,
    IntentHypothesis,
    SelectAct,
    SlotValues,
)
from assistant.nlu.schema import Intent
from assistant.nlu.slot_state import SpecialValue
from assistant.nlu.slot_types import Keywords
from assistant.nlu.uncertain_values import find_uncertain_value
from assistant.text.tokens import get_token_texts

MAX_PHRASE_NESTING_DEPTH = 3  # Limits recursion through `Plan.then`.


class DialoguePolicy:
    """Processes the dialogue acts of one turn, and records their effects in `transaction`."""

    def __init__(self, state: DialogueState, executor: ActionExecutor, now: float) -> None:
        self.transaction = TurnTransaction(state, executor, now)
        self._executor = executor
        self._now = now
        self._open_prompt = state.pending_prompt  # The previous turn's prompt, until it is answered or dropped.
        self._route = Route.COMMAND
        self._completeness = Completeness.COMPLETE
        self._candidate_intents: list[str] = []
        self._uncertain_words: frozenset[str] = frozenset()

    def process_turn(
        self, transcript: str, acts: Sequence[DialogueAct], uncertain_words: frozenset[str] = frozenset()
    ) -> PolicyResult:
        """`uncertain_words` are the folded words of `transcript` that may have been misrecognized."""
        self._uncertain_words = uncertain_words
        self._process_acts(acts, depth=0)
        if self._state.pending_prompt:
            self._route = Route.ASK
        elif self._open_prompt:
            self._reopen_prompt(self._open_prompt)
        if self._route is Route.CHAT and self.transaction.has_output:
            self._route = Route.COMMAND
        return self.transaction.build_result(transcript, self._route, self._completeness, self._candidate_intents)

    @property
    def _state(self) -> DialogueState:
        return self.transaction.state

    def _process_acts(self, acts: Sequence[DialogueAct], depth: int) -> None:
        """Process `acts` in order. If one issues a prompt, queue the rest until it is answered."""
        for index, act in enumerate(acts):
            self._process_act(act, depth)
            if prompt := self._state.pending_prompt:
                remaining_acts = acts[index + 1 :]
                for queued_act in remaining_acts:
                    if isinstance(queued_act, CommandAct):
                        self.transaction.add_intent(queued_act.hypotheses[0].intent)
                self.transaction.set_pending_prompt(prompt.queue_acts(remaining_acts))
                return

    def _process_act(self, act: DialogueAct, depth: int) -> None:
        self._completeness = Completeness.OPEN_ENDED if getattr(act, "is_open_ended", False) else Completeness.COMPLETE
        prompt, state = self._open_prompt, self._state
        match act:
            case CommandAct(hypotheses, replaces_previous):
                self._start_command(hypotheses, state.last_undo_record if replaces_previous else None, depth)
            case CorrectAct(values) if state.last_hypothesis:
                hypothesis = _merge_slot_values(state.last_hypothesis, values)
                self._try_command(PendingCommand(hypothesis, replaced_record=state.last_undo_record), depth)
            case InformAct(values, transcript) if prompt:
                hypothesis = _merge_slot_values(prompt.command.hypothesis, values, transcript)
                self._resume_command(prompt, replace(prompt.command, hypothesis=hypothesis, is_confirmed=False))
            case FrameAct():
                self._start_command([_fill_from_frame(act, self.transaction.update_frames(act))], None, depth)
                if prompt and prompt.intent.skill == act.intent.skill:
                    self._open_prompt = None
            case SelectAct(transcript) if prompt and prompt.ambiguity:
                selected_keys = (*prompt.command.selected_keys, *resolve_disambiguation(prompt.ambiguity, transcript))
                self._resume_command(prompt, replace(prompt.command, selected_keys=selected_keys))
            case DeclineAct(reason):
                self.transaction.add_reply(reason)
                self.transaction.set_last_command(None)
            case ControlAct.WAIT:
                self._open_prompt, self._completeness = None, Completeness.OPEN_ENDED
                self.transaction.set_pending_prompt(prompt)
            case ControlAct() if prompt and act not in (ControlAct.REPEAT, ControlAct.HELP, ControlAct.AGAIN):
                self._handle_prompt_answer(prompt, act)
            case ControlAct():
                self._handle_control_act(act)
            case _:
                self._route_to_chat(act.candidate_intents if isinstance(act, ChatAct) else ())

    def _handle_prompt_answer(self, prompt: PendingPrompt, act: ControlAct) -> None:
        self._open_prompt = None
        if act is ControlAct.AFFIRM and prompt.is_yes_no:
            hypothesis = replace(prompt.command.hypothesis, confidence=1.0, is_open_ended=False, unexplained_words=())
            self._resume_command(prompt, replace(prompt.command, hypothesis=hypothesis, uncertain_words=frozenset()))
        elif act is ControlAct.NO_PREFERENCE and prompt.ambiguity:
            self._select_first_choice(prompt, prompt.ambiguity)
        elif act in (ControlAct.AFFIRM, ControlAct.NO_PREFERENCE) and prompt.slot and prompt.open_question:
            self._accept_suggestion(prompt, prompt.slot)
        elif act is ControlAct.NO_PREFERENCE and prompt.slot:
            self._offer_suggestion(prompt, prompt.slot)
        elif act is ControlAct.DENY and prompt.open_question:
            self._issue_prompt(replace(prompt, text=prompt.open_question, open_question=""))
        elif act is ControlAct.DENY and prompt.uncertain_value:
            self._request_slot_again(prompt, prompt.uncertain_value.slot)
        elif act in (ControlAct.AFFIRM, ControlAct.UNCLEAR) and prompt.remaining_attempts > 1:
            self._completeness = Completeness.OPEN_ENDED
            self._candidate_intents.append(prompt.intent.name)
            if act is ControlAct.UNCLEAR:
                self.transaction.add_reply(FixedAct.NOT_UNDERSTOOD)
            self._issue_prompt(prompt.consume_attempt())
        elif act is ControlAct.UNCLEAR:
            self.transaction.add_reply(FixedAct.PROMPT_ABANDONED)
        else:
            is_refusal = prompt.command.is_confirmed
            self.transaction.add_reply(FixedAct.ACKNOWLEDGE_REFUSAL if is_refusal else FixedAct.ACKNOWLEDGE)
            if act is ControlAct.DENY:
                self._process_acts(prompt.queued_acts, depth=0)

    def _select_first_choice(self, prompt: PendingPrompt, ambiguity: AmbiguousReferenceError) -> None:
        """The user has not named the target, so a deletion is confirmed."""
        command = prompt.command
        selected_keys = (*command.selected_keys, ambiguity.choices[0].identity)
        hypothesis = replace(command.hypothesis, is_explained=False)
        self._resume_command(prompt, replace(command, hypothesis=hypothesis, selected_keys=selected_keys))

    def _offer_suggestion(self, prompt: PendingPrompt, slot: str) -> None:
        if suggestion := prompt.intent.slots[slot].suggestion:
            self._issue_prompt(replace(prompt, text=render_act(OfferValue(suggestion)), open_question=prompt.text))
            return
        self.transaction.add_reply(FixedAct.VALUE_REQUIRED)
        if prompt.remaining_attempts > 1:
            self._issue_prompt(prompt.consume_attempt())

    def _accept_suggestion(self, prompt: PendingPrompt, slot: str) -> None:
        declaration = prompt.intent.slots[slot]
        values = {slot: declaration.slot_type.parse(declaration.suggestion)}
        hypothesis = _merge_slot_values(prompt.command.hypothesis, values)
        self._resume_command(prompt, replace(prompt.command, hypothesis=hypothesis, is_confirmed=False))

    def _request_slot_again(self, prompt: PendingPrompt, slot: str) -> None:
        hypothesis = prompt.command.hypothesis
        values = {name: value for name, value in hypothesis.values.items() if name != slot}
        hypothesis = replace(hypothesis, values=values, unparsed_slots=(slot,))
        self._resume_command(prompt, replace(prompt.command, hypothesis=hypothesis, uncertain_words=frozenset()))

    def _handle_control_act(self, act: ControlAct) -> None:
        state = self._state
        match act:
            case ControlAct.CANCEL if not state.last_undo_record:
                self.transaction.add_reply(FixedAct.NOTHING_TO_UNDO)
            case ControlAct.UNDO | ControlAct.CANCEL:
                self._undo_last_change()
            case ControlAct.REPEAT:
                self.transaction.add_reply(state.last_reply or FixedAct.NOTHING_TO_REPEAT)
                self.transaction.is_sensitive |= state.is_reply_sensitive
                if self._open_prompt and self._open_prompt.text in state.last_reply:
                    self.transaction.set_pending_prompt(self._open_prompt)
            case ControlAct.AGAIN if state.last_hypothesis and state.last_hypothesis.intent.repeatable:
                self._try_command(PendingCommand(replace(state.last_hypothesis, is_open_ended=False)), depth=0)
            case ControlAct.HELP:
                titles = self._executor.get_skill_titles()
                self.transaction.add_reply(DescribeCapabilities(titles) if titles else FixedAct.NO_SKILLS_AVAILABLE)
            case ControlAct.NEGATED_COMMAND:
                self.transaction.add_reply(FixedAct.ACKNOWLEDGE_REFUSAL)
            case ControlAct.STOP:
                pass
            case _:
                self._route_to_chat(())

    def _undo_last_change(self) -> None:
        state = self._state
        records = [record for record in state.undo_records if record.token >= state.min_undo_token]
        if not records and (deletion := self._executor.get_stored_deletion(state.turn)):
            records = [deletion]
        self.transaction.undo_actions([record for record in records if record.token == records[-1].token])

    def _route_to_chat(self, candidate_intents: Sequence[str]) -> None:
        self._route, self._completeness = Route.CHAT, Completeness.OPEN_ENDED
        self._candidate_intents += candidate_intents
        self.transaction.expect_chat_answer()
        self.transaction.set_last_command(None)

    def _reopen_prompt(self, prompt: PendingPrompt) -> None:
        """Return to `prompt` after a digression. A yes/no prompt is dropped: a later yes may mean something else."""
        if prompt.accepts_yes or not prompt.remaining_attempts or self._state.capture:
            return
        if self._route is Route.CHAT or self.transaction.llm_prompt:
            self.transaction.set_pending_prompt(prompt.consume_attempt())
        else:
            self.transaction.add_reply(ResumeCommand(prompt.intent.purpose))
            self._issue_prompt(prompt.consume_attempt())

    def _resume_command(self, answered_prompt: PendingPrompt, command: PendingCommand) -> None:
        self._open_prompt = None
        self._try_command(command, depth=0)
        if next_prompt := self._state.pending_prompt:
            self.transaction.set_pending_prompt(next_prompt.queue_acts(answered_prompt.queued_acts))
        else:
            self._process_acts(answered_prompt.queued_acts, depth=0)

    def _try_command(self, command: PendingCommand, depth: int) -> None:
        try:
            self._advance_command(command, depth)
        except NotMine as rejection:
            self._record_failure(command.hypothesis, rejection.reason or render_act(FixedAct.COMMAND_REJECTED))

    def _start_command(
        self, hypotheses: Sequence[IntentHypothesis], replaced_record: UndoRecord | None, depth: int
    ) -> None:
        """Advance the first of `hypotheses` that its skill accepts."""
        rejections = []
        # A phrase that two skills share goes to the one that is switched on.
        available = [each for each in hypotheses if not self._executor.get_unavailable_reason(each.intent)]
        for hypothesis in hypotheses:
            if hypothesis not in available and any(each.confidence == hypothesis.confidence for each in available):
                continue
            self._completeness = Completeness.OPEN_ENDED if hypothesis.is_open_ended else Completeness.COMPLETE
            try:
                self._advance_command(PendingCommand(hypothesis, replaced_record=replaced_record), depth)
            except NotMine as rejection:
                if rejection.reason and hypothesis.confidence >= EXECUTE_THRESHOLD and not hypothesis.is_tentative:
                    rejections.append((hypothesis, rejection.reason))
                continue
            intent = hypothesis.intent
            if self._open_prompt and not intent.read_only and intent.skill == self._open_prompt.intent.skill:
                self._open_prompt = None  # The new command supersedes the one that the prompt belongs to.
            return
        if rejections:
            self._completeness = Completeness.OPEN_ENDED
            self._record_failure(*rejections[0])
        else:
            self._route_to_chat(())

    def _advance_command(self, command: PendingCommand, depth: int) -> None:
        """Execute `command`, or issue the prompt that it needs first. Raises NotMine before any state change."""
        command = replace(command, uncertain_words=command.uncertain_words | self._uncertain_words)
        hypothesis, intent = command.hypothesis, command.hypothesis.intent
        is_low_confidence = hypothesis.confidence < EXECUTE_THRESHOLD and not intent.read_only
        if reason := self._executor.get_unavailable_reason(intent):
            if not hypothesis.is_executable:
                raise NotMine
            self.transaction.add_intent(intent)
            self.transaction.add_reply(reason)
            return
        try:
            _check_required_slots(hypothesis)
            plan = self._plan_command(command)
        except (Missing, AmbiguousReferenceError, HarkenError) as error:
            is_partial = bool(hypothesis.unexplained_words)
            if hypothesis.is_tentative and (is_partial or not _implies_target_exists(error, intent)):
                raise NotMine from error
            self._handle_plan_error(error, command, is_low_confidence or is_partial)
            return

        hypothesis = _remove_words_used_by_plan(hypothesis, plan)
        if hypothesis.unexplained_words and hypothesis.is_tentative:
            raise NotMine
        command = replace(command, hypothesis=hypothesis)
        self.transaction.add_intent(intent)
        self._report_unexplained_words(hypothesis)
        if confirmation := get_required_confirmation(command, plan, self._now):
            self._issue_prompt(confirmation)
        elif is_low_confidence or hypothesis.unexplained_words:
            self._confirm_intent(command)
        elif not intent.read_only and (value := find_uncertain_value(hypothesis, command.uncertain_words)):
            question = render_act(ConfirmValue(value.phrase))
            self._issue_prompt(PendingPrompt(command, question, self._now, uncertain_value=value))
        else:
            self._execute_command(command, plan, depth)

    def _handle_plan_error(
        self, error: Missing | AmbiguousReferenceError | HarkenError, command: PendingCommand, is_low_confidence: bool
    ) -> None:
        hypothesis = command.hypothesis
        if isinstance(error, HarkenError):
            self._record_failure(hypothesis, str(error))
            return
        self._report_unexplained_words(hypothesis)
        self.transaction.add_intent(hypothesis.intent)
        if isinstance(error, Missing):
            self._completeness = Completeness.MISSING_SLOT
            if error.slot in hypothesis.unparsed_slots:
                self._candidate_intents.append(hypothesis.intent.name)
        if is_low_confidence:
            self._confirm_intent(command)
        elif isinstance(error, AmbiguousReferenceError):
            self._issue_prompt(PendingPrompt(command, error.question, self._now, ambiguity=error))
        else:
            values = {name: value for name, value in hypothesis.values.items() if error.keep or name != error.slot}
            command = replace(command, hypothesis=replace(hypothesis, values=values))
            self._issue_prompt(PendingPrompt(command, error.question, self._now, slot=error.slot))

    def _report_unexplained_words(self, hypothesis: IntentHypothesis) -> None:
        if hypothesis.unexplained_words:
            self.transaction.add_reply(ReportUnexplainedWords(hypothesis.unexplained_phrase))

    def _confirm_intent(self, command: PendingCommand) -> None:
        intent = command.hypothesis.intent
        if intent.name not in self._candidate_intents:
            self._candidate_intents.append(intent.name)
        if self._completeness is not Completeness.MISSING_SLOT:
            self._completeness = Completeness.OPEN_ENDED
        self._issue_prompt(PendingPrompt(command, render_act(ConfirmIntent(intent.purpose)), self._now))

    def _issue_prompt(self, prompt: PendingPrompt) -> None:
        self.transaction.add_reply(prompt.text)
        self.transaction.set_pending_prompt(replace(prompt, asked_timestamp=self._now))

    def _plan_command(self, command: PendingCommand) -> Plan:
        hypothesis = command.hypothesis
        topic = self._state.topics.get(hypothesis.intent.skill, SkillTopic())
        referents = ReferenceResolver(
            hypothesis.transcript,
            topic.referent_keys,
            command.selected_keys,
            hypothesis.preamble,
            hypothesis.exception,
            hypothesis.is_permanent,
        )
        plan = self._executor.plan_command(hypothesis, referents, topic.result, self._state.turn)
        if hypothesis.exception and plan.do and not plan.deletion:
            raise HarkenError(render_act(FixedAct.EXCLUSION_UNSUPPORTED))
        return plan

    def _record_failure(self, hypothesis: IntentHypothesis, reason: str) -> None:
        self.transaction.add_intent(hypothesis.intent)
        self._report_unexplained_words(hypothesis)
        # Otherwise no action would have been attempted without confirmation.
        if hypothesis.confidence >= EXECUTE_THRESHOLD and not hypothesis.unexplained_words:
            self.transaction.actions.append(Action(hypothesis.intent.name, hypothesis.serialize_values(), ok=False))
        self.transaction.add_reply(format_sentence(reason))
        self.transaction.set_last_command(hypothesis)

    def _execute_command(self, command: PendingCommand, plan: Plan, depth: int) -> None:
        hypothesis, replaced_record = command.hypothesis, command.replaced_record
        if not (replaced_record in self._state.undo_records and replaced_record.plan.undo):
            replaced_record = None
        action = Action(hypothesis.intent.name, hypothesis.serialize_values())
        try:
            if replaced_record:
                self.transaction.undo_action(replaced_record)
                plan = self._plan_command(command)  # The undo has invalidated the first plan.
            record_keys = tuple(key for key in plan.about if isinstance(key, int))
            action = Action(action.name, hypothesis.serialize_values(plan.slots), record_keys=record_keys)
            reply = self._executor.execute_action(action, plan)
        except COMMAND_ERRORS as error:
            if isinstance(error, ConfirmationRequired):
                prompt = build_confirmation_prompt(command, error.question, command.confirmed_targets, self._now)
                self._issue_prompt(prompt)
            else:
                self.transaction.actions.append(replace(action, ok=False))
                self.transaction.add_reply(format_sentence(str(error)) if str(error) else FixedAct.ACTION_FAILED)
            self.transaction.set_last_command(hypothesis)
            if replaced_record and replaced_record not in self._state.undo_records:
                self.transaction.revert_undo(replaced_record)
            return
        self.transaction.record_success(hypothesis, UndoRecord(self._state.turn, action, plan, replaced_record), reply)
        self._run_follow_up_phrases(plan.then, depth + 1)

    def _run_follow_up_phrases(self, phrases: Sequence[str], depth: int) -> None:
        if phrases and depth > MAX_PHRASE_NESTING_DEPTH:
            self.transaction.add_reply(FixedAct.NESTING_LIMIT_REACHED)
            return
        acts: list[DialogueAct] = []
        for phrase in phrases:
            command_acts = [act for act in self._executor.parse_phrase(phrase) if isinstance(act, CommandAct)]
            acts += command_acts
            if not command_acts:
                self.transaction.add_reply(ReportUnknownPhrase(phrase))
        completeness = self._completeness  # It describes the user's utterance, not these phrases.
        self._process_acts(acts, depth)
        self._completeness = completeness


def _fill_from_frame(act: FrameAct, frame: SlotValues) -> IntentHypothesis:
    """The frame tracker does not account for every word, so a command that changes state must be confirmed."""
    values = {
        name: value
        for name, value in frame.items()
        if name in act.intent.slots and value is not SpecialValue.NO_PREFERENCE
    }
    hypothesis = IntentHypothesis(act.intent, values, act.transcript, is_open_ended=True, is_explained=False)
    is_effect_free = act.intent.read_only or hypothesis.first_missing_slot
    return hypothesis if is_effect_free else replace(hypothesis, confidence=CONFIRM_THRESHOLD)


def _remove_words_used_by_plan(hypothesis: IntentHypothesis, plan: Plan) -> IntentHypothesis:
    """Explain the words that the skill took from the transcript: those in its reported slots, or in its answer."""
    if not hypothesis.unexplained_words:
        return hypothesis
    texts = [value for value in plan.slots.values() if isinstance(value, str)]
    used_words = get_token_texts(tokenize(" ".join([*texts, plan.say] if hypothesis.intent.read_only else texts)))
    words = tuple(
        word for word in hypothesis.unexplained_words if {word, word.removesuffix("'s")}.isdisjoint(used_words)
    )
    return replace(hypothesis, unexplained_words=words, is_tentative=hypothesis.is_tentative and bool(words))


def _check_required_slots(hypothesis: IntentHypothesis) -> None:
    """Raise Missing for the first slot that has no value."""
    if slot := hypothesis.first_missing_slot:
        question = hypothesis.intent.slots[slot].question
        raise Missing(
            slot, render_act(RequestUnparsedSlot(question)) if slot in hypothesis.unparsed_slots else question
        )


def _merge_slot_values(hypothesis: IntentHypothesis, values: SlotValues, transcript: str = "") -> IntentHypothesis:
    """Return `hypothesis` with `values` merged into its slots and `transcript` appended to its own."""
    slots, old_values = hypothesis.intent.slots, hypothesis.values
    merged_values = {
        name: slots[name].slot_type.merge_values(old_values[name], value) if name in old_values else value
        for name, value in values.items()
    }
    return replace(
        hypothesis,
        values={**old_values, **merged_values},
        transcript=f"{hypothesis.transcript} {transcript}".strip(),
        unparsed_slots=(),
        unexplained_words=(),
        is_tentative=False,
    )


def _implies_target_exists(error: Exception, intent: Intent) -> bool:
    """Return whether the skill asks which target is meant, or for a choice about it: "this one or the series?"."""
    slot = intent.slots.get(error.slot) if isinstance(error, Missing) else None
    is_choice = slot is not None and not slot.required and isinstance(slot.slot_type, Keywords)
    return is_choice or isinstance(error, AmbiguousReferenceError)
