"""HTTP requests to calendar servers, with a size limit and user-facing errors that never quote a secret address."""

import ssl
from typing import NamedTuple, Self
from urllib.parse import urljoin, urlsplit

import httpx2

from assistant.calendars.document import MAX_DOCUMENT_BYTES
from assistant.errors import HarkenError
from assistant.runtime.http_body import read_limited_body

CONNECT_TIMEOUT_SECONDS = 4.0
READ_TIMEOUT_SECONDS = 20.0

_MAX_REDIRECTS = 5
_WRITE_METHODS = ("PUT", "DELETE")


class HttpResponse(NamedTuple):
    url: str  # After redirects.
    status: int
    etag: str
    body: bytes


class HttpSession:
    """A context manager. `base_url` is the configured address: any other origin must use HTTPS."""

    def __init__(self, source_name: str, base_url: str, credentials: tuple[str, str] | None = None) -> None:
        self._source_name = source_name
        self._base_url = base_url
        # Proxy variables apply only to HTTPS: a proxy could read the credentials of a plain request.
        self._client = httpx2.Client(
            auth=credentials,
            timeout=httpx2.Timeout(READ_TIMEOUT_SECONDS, connect=CONNECT_TIMEOUT_SECONDS),
            trust_env=urlsplit(base_url).scheme == "https",
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def send_request(self, method: str, url: str, headers: dict[str, str], body: bytes | None = None) -> HttpResponse:
        """Follow redirects with the same method and body, as WebDAV requires and httpx2 does not."""
        try:
            for _ in range(_MAX_REDIRECTS):
                self._check_destination(url)
                with self._client.stream(method, url, headers=headers, content=body) as response:
                    if not response.has_redirect_location:
                        data = read_limited_body(response.iter_bytes(), MAX_DOCUMENT_BYTES, self._source_name)
                        return HttpResponse(url, response.status_code, response.headers.get("ETag", ""), data)
                    url = urljoin(url, response.headers["Location"])
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise HarkenError(self._describe_failure(method, error)) from error
        raise HarkenError(f"{self._source_name} redirects too many times.")

    def _check_destination(self, url: str) -> None:
        target, base = urlsplit(url), urlsplit(self._base_url)
        if target.scheme != "https" and target[:2] != base[:2]:
            raise HarkenError(f"{self._source_name} sent me on to an unencrypted address, so I stopped.")
        if self._client.auth and not _is_in_same_domain(target.hostname or "", base.hostname or ""):
            raise HarkenError(
                f"{self._source_name} sent me on to {target.hostname}, so I stopped. "
                "If that server should get your password, enter its address instead."
            )

    def _describe_failure(self, method: str, error: Exception) -> str:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if cause:
            return f"I don't trust the security certificate of {self._source_name}."
        if method not in _WRITE_METHODS:
            return f"I can't reach {self._source_name}."
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return f"I can't reach {self._source_name}, so nothing has changed."
        return f"{self._source_name} didn't answer, so I can't tell whether that was saved."


def _is_in_same_domain(host: str, base_host: str) -> bool:
    """Return whether `host` is in the parent domain of `base_host`: iCloud moves an account to a sibling host."""
    domain = base_host.partition(".")[2] if base_host.count(".") > 1 else base_host
    return host == domain or host.endswith(f".{domain}")
