"""Select the readable part of a MIME message from its BODYSTRUCTURE, and convert that part to plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from typing import Any

from assistant.language.en import mail_cues
from assistant.mail.header import decode_bytes, normalize_line
from assistant.retrieval.parsers.blocks import Heading, Table
from assistant.retrieval.parsers.markup import parse_html

MAX_BODY_BYTES = 256 * 1024  # Only this prefix of a text part is downloaded.

_QUOTATION_TAG = re.compile(r"<blockquote(?=[^>]{0,300}(?:cite|gmail_quote))", re.IGNORECASE)
_LINK = re.compile(r"<?https?://(?:www\.)?(?P<host>[\w.-]*\w)(?:[^\s>]*[^\s>.,;:!?)])?>?")
_SIGNATURE_SEPARATOR = re.compile(r"^-- $", re.MULTILINE)


@dataclass(frozen=True)
class MessageBody:
    text: str  # One paragraph per line, without quotations of earlier messages. Untrusted.
    attachment_count: int


@dataclass(frozen=True)
class MimePart:
    section: str  # The IMAP part specifier, such as "1.2".
    content_type: str
    charset: str
    transfer_encoding: str
    is_attachment: bool


def iter_parts(structure: Any, path: tuple[int, ...] = ()) -> Iterator[MimePart]:
    """Yield the leaves of an IMAPClient `BodyData` (RFC 3501, section 7.4.2)."""
    if structure.is_multipart:
        for index, child in enumerate(structure[0], 1):
            yield from iter_parts(child, (*path, index))
        return
    main_type, subtype, parameters, content_id, _, encoding, *extensions = structure
    names_and_values = [_decode_token(value) for value in parameters or ()]
    charset = dict(zip(names_and_values[::2], names_and_values[1::2], strict=False)).get("charset", "")
    is_attached = any(_decode_token(field[0]) == "attachment" for field in extensions if isinstance(field, tuple))
    is_embedded = _decode_token(main_type) == "text" or content_id is not None  # Such as the logo of a newsletter.
    yield MimePart(
        ".".join(map(str, path or (1,))),
        f"{_decode_token(main_type)}/{_decode_token(subtype)}",
        charset,
        _decode_token(encoding),
        is_attached or not is_embedded,
    )


def select_text_part(parts: list[MimePart]) -> MimePart | None:
    """Prefer HTML: it is what the user's mail program shows, and its plain alternative is often only a link."""
    inline_parts = [part for part in parts if not part.is_attachment]
    return next(
        (part for kind in ("text/html", "text/plain") for part in inline_parts if part.content_type == kind), None
    )


def extract_text(part: MimePart, data: bytes) -> str:
    """Return the text of `part`, given at most `MAX_BODY_BYTES` of its encoded content."""
    if len(data) >= MAX_BODY_BYTES:
        data = data[: data.rfind(b"\n") + 1] or data  # A partial line of base64 cannot be decoded.
    text = decode_bytes(_decode_transfer_encoding(data, part.transfer_encoding), part.charset)
    paragraphs = _iter_html_paragraphs(text) if part.content_type == "text/html" else _iter_plain_paragraphs(text)
    text = "\n".join(filter(None, (normalize_line(_LINK.sub(r"\g<host>", paragraph)) for paragraph in paragraphs)))
    text = mail_cues.QUOTE_ATTRIBUTION.sub("", text)
    return mail_cues.EARLIER_MESSAGE_HEADER.split(text, 1)[0].strip() or text.strip()  # A forward has only that part.


def _decode_token(value: object) -> str:
    return value.decode("ascii", "replace").lower() if isinstance(value, bytes) else ""


def _decode_transfer_encoding(data: bytes, transfer_encoding: str) -> bytes:
    message = Message()
    message["Content-Transfer-Encoding"] = transfer_encoding
    message.set_payload(data.decode("ascii", "surrogateescape"))
    payload = message.get_payload(decode=True)
    assert isinstance(payload, bytes)
    return payload


def _iter_html_paragraphs(html: str) -> Iterator[str]:
    for block in parse_html(_QUOTATION_TAG.sub(r"\g<0> hidden", html)):
        if isinstance(block, Table):
            yield from (" ".join(row) for row in block.rows)
        elif not (isinstance(block, Heading) and block.level == 0):  # Mail programs do not show the <title>.
            yield block.text


def _iter_plain_paragraphs(text: str) -> Iterator[str]:
    text = _SIGNATURE_SEPARATOR.split("\n".join(text.splitlines()), 1)[0]
    text = "\n".join("" if line.startswith(">") else line.rstrip() for line in text.splitlines())
    # A line break ends a paragraph unless it wraps a long line.
    yield from re.split(r"\n\n+|(?<!.{55})\n", text)
