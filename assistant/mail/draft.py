"""Build the MIME message of a draft."""

import email.policy
import email.utils
import re
from dataclasses import dataclass
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage

from assistant.mail.config import MailSettings
from assistant.mail.header import ADDRESS_PATTERN, Contact, MessageHeader, normalize_line

_MAX_REFERENCES = 10
_REPLY_PREFIX = re.compile(r"re:", re.IGNORECASE)


@dataclass(frozen=True)
class Draft:
    recipient: Contact  # Without an address, the To field is left for the user to fill in.
    subject: str
    text: str
    original: MessageHeader | None = None  # The message that the draft answers.


def create_reply(original: MessageHeader, text: str) -> Draft:
    subject = original.subject if _REPLY_PREFIX.match(original.subject) else f"Re: {original.subject}"
    return Draft(original.reply_to, subject, text, original)


def encode_draft(draft: Draft, settings: MailSettings, now: datetime) -> bytes:
    message = EmailMessage(email.policy.SMTP.clone(cte_type="7bit"))
    author = Contact(settings.name, settings.address or settings.username)
    for field, contact in (("From", author), ("To", draft.recipient)):
        if ADDRESS_PATTERN.fullmatch(contact.address):
            message[field] = Address(_escape_field(contact.name), *contact.address.split("@"))
    message["Subject"] = _escape_field(draft.subject)
    message["Date"] = now
    # The default domain is this computer's host name, which takes a DNS query and would reach the recipient.
    message["Message-ID"] = email.utils.make_msgid(domain="harken.invalid")
    if (original := draft.original) and original.message_id:
        message["In-Reply-To"] = _escape_field(original.message_id)
        message["References"] = _escape_field(" ".join([*original.references[-_MAX_REFERENCES:], original.message_id]))
    message.set_content(draft.text)
    return bytes(message)


def _escape_field(text: str) -> str:
    """Return one line in which no RFC 2047 encoded word remains: the library would decode it, line breaks included."""
    return normalize_line(text).replace("=?", "= ?")
