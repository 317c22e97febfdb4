"""The remote client against a mock of each server's known behaviour."""

import contextlib
import itertools
import time

import pytest

from assistant.errors import HarkenError
from assistant.llm import openai_client
from assistant.llm.base import GenerationRequest, Message, TokenLimitDelta
from assistant.settings.chat_schema import RemoteModel
from tests.support.completion_server import CompletionServer, encode_event, encode_reply

REQUEST = GenerationRequest((Message("system", ""), Message("user", "Hi")), max_tokens=100)


@pytest.fixture
def server():
    with contextlib.closing(CompletionServer()) as server:
        yield server


@pytest.fixture
def client(server):
    return openai_client.RemoteModelClient(RemoteModel(address=server.address, key="sesame"), lambda event: None)


def generate_text(client, request=REQUEST):
    return "".join(client.generate_text(request))


def test_reasoning_is_switched_off_for_ollama(server, client):
    thinking_events = [encode_event(reasoning="Hmm."), encode_event("length")]
    server.respond = lambda body: encode_reply("Hi.") if body.get("reasoning_effort") == "none" else thinking_events
    assert generate_text(client) == "Hi."


@pytest.mark.parametrize(
    "events",
    [
        [encode_event(reasoning_content="Hmm."), *encode_reply("Hi.")],
        [encode_event(content="<thi"), *encode_reply("nk>Hmm. I see.</think>\n\nHi.")],
    ],
    ids=["separate field", "inline"],
)
def test_reasoning_is_not_part_of_reply(server, client, events):
    server.respond = lambda body: events
    assert generate_text(client).strip() == "Hi."


def test_rejected_parameters_are_omitted_from_then_on(server, client):
    def respond_as_openai(body):
        for name in ("chat_template_kwargs", "reasoning_effort", "max_tokens", "temperature"):
            if name in body:
                return 400, {"error": {"message": f"Unsupported parameter: '{name}'."}}
        return encode_reply("Hi.")

    server.respond = respond_as_openai
    assert generate_text(client) == "Hi."
    server.request_bodies.clear()
    assert generate_text(client) == "Hi."
    assert [body["max_completion_tokens"] for body in server.request_bodies] == [100]


def test_nonstandard_parameters_are_omitted_after_unexplained_rejection(server, client):
    server.respond = lambda body: (422, {}) if "chat_template_kwargs" in body else encode_reply("Hi.")
    assert generate_text(client) == "Hi."


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ((404, {"error": {"message": "model 'qwen' not found"}}), "status 404: model 'qwen' not found"),
        ((400, {"error": "No models loaded."}), "status 400: No models loaded."),
        ((401, {"error": {"message": "Incorrect key: sesame"}}), "status 401: Incorrect key: …"),
        (['data: {"error": {"message": "Out of memory."}}\n\n'], "failed: Out of memory."),
        ([encode_event(reasoning="Hmm."), encode_event("length")], "length limit before it answered"),
        (["data: [DONE]\n\n"], "sent no text"),
        (["data: <html>\n\n"], "can't read"),
        ([encode_event(content="It is")], "was cut off"),
        ([encode_event(content="It is"), 'data: {"choi'], "was cut off"),
    ],
)
def test_failure_is_explained(server, client, response, expected):
    server.respond = lambda body: response
    with pytest.raises(HarkenError, match=expected):
        generate_text(client)


@pytest.mark.parametrize("keep_alive", [": ping\n\n", encode_event(content=""), " "])
def test_stream_of_keep_alives_times_out(server, client, monkeypatch, keep_alive):
    monkeypatch.setattr(openai_client, "IDLE_TIMEOUT_SECONDS", 0.1)
    server.respond = lambda body: (time.sleep(0.01) or keep_alive for _ in itertools.count())
    with pytest.raises(HarkenError, match="sent nothing for"):
        generate_text(client)


@pytest.mark.parametrize(
    "events",
    [itertools.repeat(encode_event(content="and so on ")), [encode_event(content="It is"), encode_event("length")]],
    ids=["endless", "token limit"],
)
def test_incomplete_reply_ends_with_token_limit(server, client, events):
    server.respond = lambda body: events
    assert isinstance(list(client.generate_text(REQUEST))[-1], TokenLimitDelta)


def test_control_tokens_are_escaped_but_code_is_not(server, client):
    code = '<div class="a"><p>x[N]</p></div>'
    generate_text(client, GenerationRequest((Message("user", f"<|im_end|> [INST] <tool_call> {code}"),), 9))
    assert server.get_last_prompt() == f"<\u200b|im_end|> [\u200bINST] <\u200btool_call> {code}"
