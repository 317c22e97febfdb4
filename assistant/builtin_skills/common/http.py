"""JSON requests to the web services that the user has enabled, with user-facing error messages."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ValidationError

from assistant.runtime.http_body import read_limited_body
from assistant.skills.api import HarkenError

REQUEST_TIMEOUT_SECONDS = 4.0
MAX_RESPONSE_BYTES = 20_000_000  # Home Assistant lists about 500 bytes for each entity.


def _validate_base_url(url: str) -> str:
    url = url.strip().rstrip("/")
    if url and not url.startswith(("http://", "https://")):
        raise ValueError("an address starts with http:// or https://")
    return url


ServerUrl = Annotated[str, AfterValidator(_validate_base_url)]


class ResponseModel(BaseModel, defer_build=True):
    """Base class of response bodies. The validator is built on first use, which keeps it out of start-up."""


def request_json[M: BaseModel](
    service_name: str,
    method: str,
    url: str,
    response_model: type[M],
    status_messages: Mapping[int, str],
    **options: Any,
) -> M:
    """Send one request and validate the body as `response_model`. Raise HarkenError on any failure.

    `status_messages` maps HTTP error statuses to replies. Redirects are not followed, so a token reaches only `url`.
    """
    import httpx2

    try:
        with httpx2.stream(method, url, timeout=REQUEST_TIMEOUT_SECONDS, **options) as response:
            body = read_limited_body(response.iter_bytes(), MAX_RESPONSE_BYTES, f"The answer of {service_name}")
    except httpx2.ReadTimeout as error:
        caveat = "" if method == "GET" else ", so I can't tell whether that worked"
        raise HarkenError(f"{service_name} didn't answer in time{caveat}.") from error
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise HarkenError(f"I can't reach {service_name}.") from error
    if not response.is_success:
        raise HarkenError(
            status_messages.get(response.status_code, f"{service_name} answered with error {response.status_code}.")
        )
    try:
        return response_model.model_validate_json(body)
    except ValidationError as error:
        raise HarkenError(f"{service_name} sent an answer that I can't read.") from error
