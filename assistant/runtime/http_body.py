"""Read an HTTP response body of limited size."""

from collections.abc import Iterable

from assistant.errors import HarkenError


def read_limited_body(chunks: Iterable[bytes], max_bytes: int, source_name: str) -> bytes:
    """Join `chunks`. Raise HarkenError as soon as they exceed `max_bytes`."""
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) > max_bytes:
            raise HarkenError(f"{source_name} is over my limit of {max_bytes // 1_000_000} MB.")
    return bytes(body)
