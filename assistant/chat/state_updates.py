"""Pure transitions of the chat state."""

from collections.abc import Iterable
from dataclasses import replace

from assistant.chat.citations import strip_citations
from assistant.chat.context import HistoryBudget, HistoryTurn
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import ReplyStream
from assistant.chat.state import ChatExchange, ChatState
from assistant.events import Route, TurnResult
from assistant.language.en.chat_prompts import CUT_OFF_NOTICE
from assistant.language.en.lexicon import extract_stems


def apply_turn(state: ChatState, result: TurnResult, stream: ReplyStream | None, budget: HistoryBudget) -> ChatState:
    """Return the state after a turn whose reply came from `stream`, or from a skill if `stream` is None."""
    kind = stream.kind if stream else ReplyKind.ANSWER
    # A small model that is shown its own refusals refuses everything after them.
    enters_context = bool(result.heard) and not result.sensitive and kind is ReplyKind.ANSWER
    draft = stream.draft if stream else None
    if draft is None or draft.exchange.prior_state.epoch != state.epoch:
        return _apply_undrafted_turn(state, result, enters_context, budget)
    exchange = replace(draft.exchange, reply=result.reply.strip(), kind=kind, is_repeat=draft.plan.is_repeat)
    if not draft.replaced_exchange:  # The draft may predate the recording of the turn that it interrupted.
        exchange = replace(exchange, prior_state=replace(state, last_exchange=None))
    conversation = exchange.prior_state.conversation
    if enters_context:
        is_written = exchange.is_typed or draft.plan.next_state.length_profile.is_artifact
        reply = exchange.reply.removesuffix(CUT_OFF_NOTICE)
        reply = strip_citations(reply) if draft.plan.sources else reply
        conversation = conversation.append_turn(HistoryTurn(exchange.prompt, reply, is_written=is_written), budget)
    return replace(draft.plan.next_state, conversation=conversation, last_exchange=exchange)


def restore_turns(state: ChatState, results: Iterable[TurnResult], budget: HistoryBudget) -> ChatState:
    """Return the state after the turns of a conversation that was read from the history."""
    for result in results:
        if not result.sensitive:
            reply = strip_citations(result.reply) if result.sources else result.reply
            turn = HistoryTurn(result.heard, reply, result.route is not Route.CHAT, is_written=True)
            state = _apply_undrafted_turn(state, result, enters_context=False, budget=budget)
            state = replace(state, conversation=state.conversation.append_turn(turn, budget))
    return state


def replace_reply(state: ChatState, exchange: ChatExchange, reply: str) -> ChatState:
    """If `exchange` is the last one, continue the conversation as if the model had given `reply`."""
    if state.last_exchange is not exchange:
        return state
    conversation = state.conversation.replace_last_reply(exchange.prompt, reply)
    return replace(state, conversation=conversation)


def _apply_undrafted_turn(
    state: ChatState, result: TurnResult, enters_context: bool, budget: HistoryBudget
) -> ChatState:
    conversation = state.conversation
    if enters_context:
        is_skill_reply = result.route is not Route.CHAT
        conversation = conversation.append_turn(HistoryTurn(result.heard, result.reply, is_skill_reply), budget)
    action_stems = (extract_stems(f"{action.name} {result.heard}") for action in result.actions if action.ok)
    return replace(
        state.advance_turn(),
        conversation=conversation,
        executed_action_stems=state.executed_action_stems.union(*action_stems),
    )
