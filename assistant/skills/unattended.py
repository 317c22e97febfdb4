"""Preview and run a command while no user is present to answer its prompts.

Both use the real dialogue policy on a state of their own, so the conversation and its open prompt are unaffected.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from assistant.dialogue.policy import DialoguePolicy
from assistant.dialogue.state import DialogueState
from assistant.dialogue.transaction import ActionExecutor, PolicyResult
from assistant.events import Route
from assistant.language.acts import ControlAct
from assistant.language.en.reply_formatting import format_sentence
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct

_MAX_CONFIRMATIONS = 8
# Turn indices stay negative, so that `DeferredActionTracker` never matches one to a turn of the conversation.
_INITIAL_STATE = DialogueState(turn=-_MAX_CONFIRMATIONS - 2)


@dataclass(frozen=True)
class UnattendedCommand:
    """A phrase, with what the user approved when scheduling it. Stored: do not rename the fields."""

    phrase: str
    intent_names: tuple[str, ...]
    confirmed_questions: tuple[str, ...] = ()


@dataclass(frozen=True)
class MissedCommand:
    """A command that came due too long ago to run. `notice` is announced once, and does not ring."""

    notice: str


type DueCommand = UnattendedCommand | MissedCommand


@dataclass(frozen=True)
class CommandPreview:
    """What a phrase would do now, if the user affirmed every confirmation."""

    command: UnattendedCommand
    is_command: bool  # False if the phrase is chat, or if every skill rejects it.
    is_interactive: bool  # It prompts for a slot or a choice, captures speech, or needs the language model.
    failure: str  # The reply, if an action fails or is unavailable.


def preview_command(executor: ActionExecutor, phrase: str, now: float) -> CommandPreview:
    """Plan `phrase` with `executor`, which must be speculative."""
    acts = executor.parse_phrase(phrase)
    results = _process_acts(executor, phrase, acts, now, is_affirmed=lambda _: True)
    questions = tuple(prompt.text for result in results[:-1] if (prompt := result.state.pending_prompt))
    state, turn_result = results[-1].state, results[-1].turn_result
    intent_names = _get_intent_names(acts)
    has_succeeded = bool(turn_result.actions) and all(action.ok for action in turn_result.actions)
    return CommandPreview(
        UnattendedCommand(phrase, intent_names, questions),
        is_command=bool(intent_names) and turn_result.route is not Route.CHAT,
        is_interactive=bool(state.pending_prompt or state.capture or turn_result.prompt),
        failure="" if has_succeeded else turn_result.reply,
    )


def run_command(executor: ActionExecutor, command: UnattendedCommand, now: float) -> str:
    """Run `command` if its intents are unchanged and it asks only confirmed questions. Return the announcement."""
    acts = executor.parse_phrase(command.phrase)
    if _get_intent_names(acts) != command.intent_names:
        return "I skipped a scheduled command, because its words now mean something else."
    results = _process_acts(executor, command.phrase, acts, now, is_affirmed=command.confirmed_questions.__contains__)
    turn_results = [result.turn_result for result in results]
    is_sensitive = any(turn_result.sensitive for turn_result in turn_results)
    name = "a scheduled command" if is_sensitive else f"“{command.phrase}”"
    actions = [action for turn_result in turn_results for action in turn_result.actions]
    reply = turn_results[-1].reply  # An announcement reaches neither the history nor a model.
    if results[-1].state.pending_prompt:
        return f"I didn't {'finish' if actions else 'run'} {name}, because I'd have to ask you first."
    if not (actions and all(action.ok for action in actions)):
        return f"I couldn't run {name}. {reply}".strip()
    return f"As scheduled: {reply}" if reply else format_sentence(f"I ran {name}")


def _process_acts(
    executor: ActionExecutor, phrase: str, acts: Sequence[DialogueAct], now: float, is_affirmed: Callable[[str], bool]
) -> list[PolicyResult]:
    """Return the result of `acts`, followed by the result of each affirmed confirmation."""
    results = [DialoguePolicy(_INITIAL_STATE, executor, now).process_turn(phrase, acts)]
    for _ in range(_MAX_CONFIRMATIONS):
        prompt = results[-1].state.pending_prompt
        if not (prompt and prompt.is_yes_no and is_affirmed(prompt.text)):
            break
        results.append(DialoguePolicy(results[-1].state, executor, now).process_turn("", [ControlAct.AFFIRM]))
    return results


def _get_intent_names(acts: Sequence[DialogueAct]) -> tuple[str, ...]:
    return tuple(act.hypotheses[0].intent.name for act in acts if isinstance(act, CommandAct))
