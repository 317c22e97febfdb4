"""The `[skills.mail]` settings."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, SecretStr

MAIL_SKILL = "mail"

_DEFAULT_PORTS = {"TLS": 993, "STARTTLS": 143}
_HOST_AND_PORT = re.compile(r"(?:(?P<host>[\w.-]+)|\[(?P<ipv6>[\da-fA-F:]+)\])(?::(?P<port>\d{1,5}))?")


def _validate_server(server: str) -> str:
    match = _HOST_AND_PORT.fullmatch(server := server.strip())
    if server and not (match and 0 < int(match["port"] or 1) < 2**16):
        raise ValueError("a server is a name such as imap.example.com, optionally with a port, as in :993")
    return server


def _validate_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it must be one line of text")
    return text.strip()


_Line = Annotated[str, AfterValidator(_validate_line)]


class MailSettings(BaseModel, frozen=True):
    server: Annotated[str, AfterValidator(_validate_server)] = Field(
        "", title="IMAP server", description="Such as imap.example.com. Add a port, as in :1143, if it is unusual."
    )
    username: _Line = Field("", title="User name")
    password: SecretStr = Field(
        SecretStr(""), title="Password", description="Gmail, iCloud and Yahoo need an app password."
    )
    security: Literal["TLS", "STARTTLS"] = Field("TLS", title="Encryption")
    certificate: Path | None = Field(
        None, title="Certificate to trust", description="A PEM file, only for a server that signs its own certificate."
    )
    address: _Line = Field("", title="Your address", description="The sender of drafts, if it is not the user name.")
    name: _Line = Field("", title="Your name", description="The sender's name in drafts.")
    most_read: int = Field(4, ge=1, le=20, title="Messages to list aloud")
    longest: int = Field(1500, ge=100, le=20_000, title="Read aloud at most (characters)")

    @property
    def endpoint(self) -> tuple[str, int]:
        """The host and port of `server`, which must be set."""
        match = _HOST_AND_PORT.fullmatch(self.server)
        assert match, "`server` is empty"
        return match["host"] or match["ipv6"], int(match["port"] or _DEFAULT_PORTS[self.security])
