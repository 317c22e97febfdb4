"""Streaming client for an OpenAI-compatible chat completions endpoint.

The `openai` package is not used: its import alone takes ten times as long as that of `httpx2`.
"""

import contextlib
import re
from collections.abc import Generator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from assistant.errors import HarkenError
from assistant.events import EventCallback, NetworkRequestSent
from assistant.llm.base import GenerationRequest, Message, ModelUnavailableError, TokenLimitDelta
from assistant.llm.openai_stream import CompletionStreamReader, read_error_message
from assistant.runtime.job import Job
from assistant.runtime.threads import start_daemon_thread
from assistant.settings.chat_schema import RemoteModel
from assistant.storage.secrets import get_secret

if TYPE_CHECKING:
    import httpx2

_CONNECT_TIMEOUT_SECONDS = 2.0
IDLE_TIMEOUT_SECONDS = 20.0  # Without a token. The server may have to load its model first.
_MAX_REJECTED_REPLY_CHARS = 300
_INVALID_REQUEST_STATUSES = (400, 422)
# Servers differ in the parameters that they accept, so one that a server rejects is omitted from then on.
_OPTIONAL_PARAMETERS = ("chat_template_kwargs", "reasoning_effort", "response_format", "temperature", "max_tokens")
_REASONING_PARAMETERS = _OPTIONAL_PARAMETERS[:2]
# The server's vocabulary is unknown, so match the common control token formats, but not HTML: <|x|>, <x_y>, [INST].
_CONTROL_TOKEN_START_PATTERN = re.compile(
    r"<(?=[|｜]|/?(?:s|think|[be]os|\w+[_:]\w+)>|\w+\|>)|\[(?=/?(?:INST|[A-Z]+_[A-Z_]+)\])"
)


class RemoteModelClient:
    """A `LanguageModel` that streams each request on a thread of its own."""

    is_ready = True  # Only a request shows whether the server is reachable.

    def __init__(self, settings: RemoteModel, emit: EventCallback) -> None:
        self._settings = settings
        self._emit = emit
        self._host = urlsplit(settings.address).netloc.rpartition("@")[2]
        self._rejected_parameters: frozenset[str] = frozenset()

    def generate_text(self, request: GenerationRequest) -> Job[str]:
        if request.local_only:
            raise ModelUnavailableError("local_only")
        job: Job[str] = Job(send_cancel=lambda: None)
        start_daemon_thread(self._relay_deltas, request, job)
        return job

    def _relay_deltas(self, request: GenerationRequest, job: Job[str]) -> None:
        try:
            with contextlib.closing(self._stream_completion(request)) as deltas:
                while not job.cancelled and (delta := next(deltas, None)) is not None:
                    if delta or isinstance(delta, TokenLimitDelta):
                        job.deliver_message(("item", delta))
            job.deliver_message(("done", None))
        except HarkenError as error:
            job.deliver_message(("error", str(error)))

    def _stream_completion(self, request: GenerationRequest) -> Generator[str]:
        """Yield the reply's deltas. Empty ones are yielded too, as cancellation points."""
        import httpx2

        self._emit(NetworkRequestSent(self._host))
        reader = CompletionStreamReader(self._host, request.max_tokens, IDLE_TIMEOUT_SECONDS)
        try:
            with self._open_response(request) as response:
                yield from reader.read_deltas(response.iter_bytes())
        except httpx2.ReadTimeout as error:
            raise reader.create_timeout_error() from error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            if reader.has_text:
                raise reader.create_cut_off_error() from error
            raise HarkenError(f"The model at {self._host} can't be reached.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise HarkenError(f"The model at {self._host} sent something that I can't read.") from error

    @contextlib.contextmanager
    def _open_response(self, request: GenerationRequest) -> Generator[httpx2.Response]:
        """Provide a successful response. Send the request again without any optional parameter that is rejected."""
        import httpx2

        api_key = self._settings.key.get_secret_value() or _read_api_key()
        rejected_parameters = self._rejected_parameters
        while True:
            body = _build_request_body(request, self._settings.model, rejected_parameters)
            with httpx2.stream(
                "POST",
                f"{self._settings.address.rstrip('/')}/chat/completions",
                json=body,
                headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
                timeout=httpx2.Timeout(IDLE_TIMEOUT_SECONDS, connect=_CONNECT_TIMEOUT_SECONDS),
                trust_env=False,  # Ignore proxy variables: send only to the configured address.
            ) as response:
                if response.is_success:
                    # A server that rejects one schema may accept the next.
                    self._rejected_parameters = rejected_parameters - {"response_format"}
                    yield response
                    return
                message = read_error_message(response.iter_bytes())
            suspects = _find_suspect_parameters(body, message)
            if response.status_code not in _INVALID_REQUEST_STATUSES or not suspects:
                explanation = f": {message.replace(api_key, '…') if api_key else message}" if message else "."
                raise HarkenError(f"The model at {self._host} refused, with status {response.status_code}{explanation}")
            rejected_parameters |= suspects


def _find_suspect_parameters(body: dict[str, Any], error_message: str) -> set[str]:
    """Return the optional parameters of `body` that `error_message` names, or else its nonstandard ones."""
    named_parameters = {name for name in _OPTIONAL_PARAMETERS if name in body and name in error_message}
    return named_parameters or body.keys() & _REASONING_PARAMETERS or body.keys() & {"response_format"}


def _build_request_body(
    request: GenerationRequest, model_name: str, rejected_parameters: frozenset[str]
) -> dict[str, Any]:
    *history, last_message = (message for message in request.messages if not message.is_primer)
    retry_hints = "".join(
        f'\n(Answer differently from this: "{reply[:_MAX_REJECTED_REPLY_CHARS]}")' for reply in request.rejected_replies
    )
    messages = [*history, last_message._replace(content=last_message.content + retry_hints)]
    schema_format = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
    body = {
        "model": model_name,
        "messages": [_serialize_message(message) for message in messages],
        "stream": True,
        "max_tokens": request.max_tokens,
        "max_completion_tokens": request.max_tokens if "max_tokens" in rejected_parameters else None,
        "temperature": request.temperature,  # If it is omitted, the server applies the model's recommended sampling.
        "response_format": schema_format if request.schema else None,
        "chat_template_kwargs": {"enable_thinking": False},  # Switches reasoning off in llama-server and vLLM.
        "reasoning_effort": "none",  # The same for Ollama, LM Studio and OpenAI.
    }
    return {name: value for name, value in body.items() if value is not None and name not in rejected_parameters}


def _serialize_message(message: Message) -> dict[str, str]:
    return message.to_dict() | {"content": _CONTROL_TOKEN_START_PATTERN.sub("\\g<0>\u200b", message.content)}


def _read_api_key() -> str:
    try:
        return get_secret("chat", "key")
    except HarkenError:  # No keyring is available; most servers require no key.
        return ""
