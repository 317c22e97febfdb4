"""The one rule that decides whether a plan needs confirmation, and the prompt that asks for it."""

from collections.abc import Hashable
from dataclasses import replace

from assistant.dialogue.plan import Deletion, Plan
from assistant.dialogue.reference_resolution import mentions_choice
from assistant.dialogue.state import PendingCommand, PendingPrompt
from assistant.nlg.generator import render_act
from assistant.nlg.system_acts import ConfirmAction, ConfirmIrreversible
from assistant.nlu.dialogue_acts import EXECUTE_THRESHOLD, IntentHypothesis


def get_required_confirmation(command: PendingCommand, plan: Plan, now: float) -> PendingPrompt | None:
    """Return the prompt that the user must affirm before `plan` runs, or None.

    A confirmation covers only the targets that it named: another process may change them while the prompt is open.
    """
    question = _select_question(command.hypothesis, plan)
    targets = tuple(choice.identity for choice in plan.deletion.targets.choices) if plan.deletion else ()
    if not question or (command.is_confirmed and targets == command.confirmed_targets):
        return None
    return build_confirmation_prompt(command, question, targets, now)


def build_confirmation_prompt(
    command: PendingCommand, question: str, targets: tuple[Hashable, ...], now: float
) -> PendingPrompt:
    """Return a prompt whose affirmation resumes `command` as confirmed for `targets`."""
    return PendingPrompt(replace(command, is_confirmed=True, confirmed_targets=targets), question, now)


def _select_question(hypothesis: IntentHypothesis, plan: Plan) -> str | None:
    intent, deletion = hypothesis.intent, plan.deletion
    if plan.confirm:
        return plan.confirm
    if plan.confirm_unless_exact and not _is_exact_parse(hypothesis):
        return plan.confirm_unless_exact
    if plan.do is None or plan.harmless or intent.read_only:
        return None
    question = deletion.question if deletion else render_act(ConfirmAction(intent.purpose))
    if plan.undo is None:
        return render_act(ConfirmIrreversible(question))
    needs_confirmation = not _is_unambiguous(hypothesis, deletion) if deletion else intent.destructive
    return question if needs_confirmation else None


def _is_exact_parse(hypothesis: IntentHypothesis) -> bool:
    return hypothesis.confidence >= EXECUTE_THRESHOLD and hypothesis.is_explained and not hypothesis.preamble


def _is_unambiguous(hypothesis: IntentHypothesis, deletion: Deletion) -> bool:
    """Return whether every word is explained and the targets are exact.

    A preamble is explained only if it names a target, as in "the pasta is done, cancel that timer".
    """
    targets, preamble = deletion.targets, hypothesis.preamble
    is_preamble_explained = not preamble or any(mentions_choice(preamble, choice) for choice in targets.choices)
    is_explained = hypothesis.is_explained and is_preamble_explained
    return hypothesis.confidence >= EXECUTE_THRESHOLD and is_explained and targets.is_exact
