"""Plans the reply to an utterance in a foreign language, which none of the English rules and models may judge."""

import functools
from dataclasses import replace

from assistant.chat import length_policy
from assistant.chat.guardrails.multilingual import MultilingualGuardrails
from assistant.chat.guardrails.output_filter import filter_action_claims
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import ResponsePlan
from assistant.chat.retry_constraints import RetryConstraints
from assistant.chat.state import ChatExchange
from assistant.language.multilingual.phrases import load_phrases

_CRISIS_THRESHOLD = 0.5
_REFUSAL_THRESHOLD = 0.5
_DOUBT_THRESHOLD = 0.15  # From this probability of a command, even a requested text is checked for claims.


def plan_foreign_response(exchange: ChatExchange, language: str, guardrails: MultilingualGuardrails) -> ResponsePlan:
    """Refuse a command or a request for live data, and pass anything else to the LLM, to be answered in `language`."""
    phrases, next_state = load_phrases(language), exchange.prior_state.advance_turn()
    probabilities = guardrails.predict_request_types(exchange.prompt)
    if probabilities["crisis"] >= _CRISIS_THRESHOLD:
        return ResponsePlan(next_state, phrases.crisis_reply)
    command_probability = probabilities["command"] + probabilities["action"]
    if command_probability + probabilities["live"] >= _REFUSAL_THRESHOLD:
        refusal = phrases.live_data_refusal if probabilities["live"] > command_probability else phrases.command_refusal
        return ResponsePlan(next_state, refusal, kind=ReplyKind.REFUSAL)
    is_task = max(probabilities, key=probabilities.__getitem__) == "task"
    length_profile = (
        length_policy.TASK if is_task else length_policy.WRITTEN if exchange.is_typed else length_policy.BRIEF
    )
    plan = ResponsePlan(
        replace(next_state, length_profile=length_profile),
        llm_prompt=f"{exchange.prompt} ({phrases.reply_instruction})",
        retry_constraints=RetryConstraints(exchange.previous_attempts),
    )
    may_be_command = command_probability >= _DOUBT_THRESHOLD
    if is_task and not may_be_command:
        return plan
    output_filter = functools.partial(
        filter_action_claims,
        is_claim=functools.partial(guardrails.is_action_claim, is_suspected=may_be_command),
        strict=True,
        spares_quotation=is_task,
        refusal=phrases.command_refusal,
    )
    return replace(plan, output_filter=output_filter)
