"""The header fields of a message, decoded leniently. Their text is untrusted: display it as plain text."""

import email.parser
import email.policy
import email.utils
import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

HEADER_FIELDS = ("FROM", "REPLY-TO", "SUBJECT", "MESSAGE-ID", "IN-REPLY-TO", "REFERENCES")
ADDRESS_PATTERN = re.compile(r"[A-Za-z0-9_%+=&'-]+(?:\.[A-Za-z0-9_%+=&'-]+)*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+")

_MAX_FIELD_CHARACTERS = 1000
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
# Mail programs label text with these character sets, and then use their supersets.
_CHARSET_SUPERSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949", "shift_jis": "cp932"}


@dataclass(frozen=True)
class Contact:
    name: str = ""
    address: str = ""  # Empty unless it matches `ADDRESS_PATTERN`.

    @property
    def display_name(self) -> str:
        return self.name or self.address


class MessageLocation(NamedTuple):
    mailbox: str
    uid_validity: int
    uid: int


@dataclass(frozen=True)
class MessageHeader:
    location: MessageLocation
    received_at: datetime
    sender: Contact
    reply_to: Contact  # The sender, unless the message names another address.
    subject: str
    message_id: str
    references: tuple[str, ...]  # The ids of the earlier messages of its thread, oldest first.


def parse_header(data: bytes, location: MessageLocation, received_at: datetime) -> MessageHeader:
    fields = email.parser.HeaderParser().parsestr(decode_bytes(data))
    sender, reply_to = (_parse_contact(fields.get(name, "")) for name in ("From", "Reply-To"))
    return MessageHeader(
        location,
        received_at,
        sender,
        reply_to if reply_to.address else sender,
        _decode_field(fields.get("Subject", "")),
        next(iter(_MESSAGE_ID.findall(fields.get("Message-ID", ""))), ""),
        tuple(_MESSAGE_ID.findall(fields.get("References") or fields.get("In-Reply-To", ""))),
    )


def decode_bytes(data: bytes, charset: str = "") -> str:
    """Decode `data` as `charset`. If that is ASCII, empty or unknown, try UTF-8 and then Windows-1252."""
    if (charset := charset.lower()) not in ("", "us-ascii"):
        try:
            return data.decode(_CHARSET_SUPERSETS.get(charset, charset), "replace")
        except LookupError, ValueError:
            pass
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def normalize_line(text: str) -> str:
    """Return `text` as one line, without control, zero-width or bidirectional characters."""
    words = (word if word.isprintable() else "".join(filter(_is_visible, word)) for word in text.split())
    return " ".join(filter(None, words))


def _is_visible(character: str) -> bool:
    return unicodedata.category(character) not in ("Cc", "Cf", "Cs")


def _decode_field(value: str) -> str:
    """Decode RFC 2047 encoded words. The parser for unstructured fields accepts any input."""
    unfolded = " ".join(value[:_MAX_FIELD_CHARACTERS].split())
    return normalize_line(email.policy.default.header_factory("Subject", unfolded))


def _parse_contact(value: str) -> Contact:
    contacts = email.utils.getaddresses([value[:_MAX_FIELD_CHARACTERS]], strict=False)
    name, address = next((contact for contact in contacts if "@" in contact[1]), (value, ""))
    name = _decode_field(name).strip("'\"")
    return Contact(name, address) if ADDRESS_PATTERN.fullmatch(address) else Contact(name or normalize_line(address))
