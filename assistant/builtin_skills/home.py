"""Forward utterances to Home Assistant's conversation API, which resolves the device names."""

import re
from collections import deque
from typing import Any

from pydantic import BaseModel, Field, RootModel, SecretStr

from assistant.builtin_skills.common.home_devices import (
    Entity,
    is_status_question,
    may_target_access_device,
    mentions_access_device,
)
from assistant.builtin_skills.common.http import ResponseModel, ServerUrl, request_json
from assistant.dialogue.plan import ConfirmationRequired
from assistant.errors import NotFoundError
from assistant.skills.api import Context, HarkenError, NotMine, Plan, Skill, Text, listing
from assistant.skills.examples import load_examples


class Settings(BaseModel):
    address: ServerUrl = Field("", title="Address", description="Such as http://homeassistant.local:8123")
    token: SecretStr = Field(
        SecretStr(""), title="Access token", description="A long-lived token, from your profile in Home Assistant."
    )


skill = Skill(
    "home",
    Settings,
    title="Home Assistant",
    description="Sends what you say about lights and devices to your Home Assistant server.",
    enabled=False,
    needs=lambda settings: "" if settings.address else "the server's address",
    examples=load_examples("home"),
)

_QUESTION = re.compile(r"^(is|are|was|were|did|has|have|which|what|how)\b", re.IGNORECASE)
_INVOCATION_PREFIX = re.compile(r"^(?:(?:ask|tell) )?home assistant,? (?:to )?", re.IGNORECASE)
_DEVICE_PATTERN = (
    r"light|lamp|bulb|fan\b|heat|thermostat|air con|a/?c\b|temperature|humid|blind|curtain|shade|shutter|door|garage"
    r"|gate|window|vacuum|hoover|plug|socket|outlet|sprinkler|scene|tv\b|television|coffee (machine|maker)|kettle"
    r"|\w*room|kitchen|house|porch|hall|\w*stairs|home assistant"
)
_STATUS_MESSAGES = {
    401: "Home Assistant refused the access token. Enter a new one in the skill's settings.",
    403: "Home Assistant has blocked this computer.",
    404: "There's no conversation API at that Home Assistant address.",
}
# (address, sentence) pairs for which the entity lookup required a confirmation. Their next plan asks without it.
_awaiting_confirmation: deque[tuple[str, str]] = deque(maxlen=16)


class _PlainSpeech(ResponseModel):
    speech: str = ""


class _Speech(ResponseModel):
    plain: _PlainSpeech = _PlainSpeech()


class _Target(ResponseModel):
    name: str


class _ResponseData(ResponseModel):
    code: str = ""
    failed: tuple[_Target, ...] = ()


class _Response(ResponseModel):
    response_type: str
    speech: _Speech = _Speech()
    data: _ResponseData = _ResponseData()


class _ConversationResult(ResponseModel):
    response: _Response


@skill.command("command", requires=rf"{_DEVICE_PATTERN}|(turn|switch) (on|off)")
def control_device(ctx: Context[Settings], text: Text | None = None) -> Plan:
    """Control a device at home."""
    return _plan_forwarding(ctx, text or ctx.heard)


@skill.command("status", read_only=True, requires=_DEVICE_PATTERN)
def get_device_status(ctx: Context[Settings]) -> Plan:
    """Ask about a device at home."""
    if not _QUESTION.search(ctx.heard):  # A read-only command needs less confidence, so it must not forward an order.
        raise NotMine
    return _plan_forwarding(ctx, ctx.heard)


def _plan_forwarding(ctx: Context[Settings], utterance: str) -> Plan:
    sentence = _INVOCATION_PREFIX.sub("", utterance)
    key = (ctx.settings.address, sentence)
    question = f"Tell Home Assistant “{sentence.rstrip('.?!')}”?"
    is_read_only = is_status_question(sentence)
    # A question that may be an order is always confirmed, since `status` has a lower confidence threshold.
    needs_confirmation = not is_read_only and bool(
        _QUESTION.search(sentence) or mentions_access_device(sentence) or key in _awaiting_confirmation
    )

    def send_sentence() -> str:
        if not (token := ctx.secret("token").strip()):
            raise HarkenError("Home Assistant needs an access token. Enter one in the skill's settings.")
        skips_entity_lookup = is_read_only or needs_confirmation
        if not skips_entity_lookup and may_target_access_device(sentence, _fetch_entities(ctx, token)):
            _awaiting_confirmation.append(key)
            raise ConfirmationRequired(question)
        return _send_conversation_request(ctx, token, sentence)

    return Plan(
        do=send_sentence,
        confirm=question if needs_confirmation else None,
        harmless=True,
        slots={"text": sentence},
        online=ctx.settings.address,
    )


def _request_api[M: BaseModel](
    ctx: Context[Settings], token: str, method: str, path: str, response_model: type[M], **options: Any
) -> M:
    return request_json(
        "Home Assistant",
        method,
        f"{ctx.settings.address}/api/{path}",
        response_model,
        _STATUS_MESSAGES,
        headers={"Authorization": f"Bearer {token}"},
        trust_env=False,  # Ignore proxy variables: an internet proxy must not receive the token.
        **options,
    )


def _fetch_entities(ctx: Context[Settings], token: str) -> list[Entity] | None:
    """Return the server's entities, or None on any failure. They are not cached: a new lock counts at once."""
    try:
        return _request_api(ctx, token, "GET", "states", RootModel[list[Entity]]).root
    except HarkenError:
        return None


def _send_conversation_request(ctx: Context[Settings], token: str, sentence: str) -> str:
    body = {"text": sentence, "language": "en"}
    response = _request_api(ctx, token, "POST", "conversation/process", _ConversationResult, json=body).response
    speech = response.speech.plain.speech.strip()
    if response.response_type == "error":  # Errors also have HTTP status 200.
        error_type = NotFoundError if response.data.code in ("no_intent_match", "no_valid_targets") else HarkenError
        raise error_type(speech or "Home Assistant couldn't do that.")
    if failed_names := [target.name for target in response.data.failed]:
        raise HarkenError(f"Home Assistant couldn't do that for {listing(failed_names)}.")
    return speech or "Done."
