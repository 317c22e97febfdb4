"""Describe messages in replies. Every text from a message is shortened, because its sender chose the length."""

import textwrap
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from assistant.language.en import mail_cues
from assistant.language.en.formatting import format_count, format_moment
from assistant.language.en.reply_formatting import format_sentence, truncate_words

if TYPE_CHECKING:
    from assistant.mail.body import MessageBody
    from assistant.mail.header import Contact, MessageHeader
    from assistant.mail.search import MailQuery, SearchResult

_MAX_NAME_CHARACTERS = 60
_MAX_SUBJECT_CHARACTERS = 150
_MAX_SUBJECT_WORDS = 10
_MAX_THREAD_CHARACTERS = 3000  # With the senders' names, under the limit on a prompt's material.


def format_contact(contact: Contact) -> str:
    return contact.display_name[:_MAX_NAME_CHARACTERS] or "an unknown sender"


def format_subject(header: MessageHeader) -> str:
    subject = mail_cues.SUBJECT_PREFIX.sub("", header.subject)[:_MAX_SUBJECT_CHARACTERS]
    return truncate_words(subject, _MAX_SUBJECT_WORDS) or "no subject"


def format_results(result: SearchResult, query: MailQuery, period_text: str, listed_count: int) -> str:
    """Format as "2 unread messages from Anna. Anna Berg: Budget. Anna Berg: Lunch." """
    noun = "unread message" if query.is_unread else "message"
    qualifier = f" from {query.sender}" * bool(query.sender) + f" about {query.topic}" * bool(query.topic)
    qualifier += f" {period_text}" * bool(period_text)
    if not result.headers:
        return f"No {noun}s{qualifier or ' in your inbox'}."
    total = f"{'' if result.is_count_exact else 'At least '}{format_count(result.match_count, noun)}{qualifier}."
    headlines = [
        format_sentence(f"{format_contact(header.sender)}: {format_subject(header)}", capitalize=False)
        for header in result.headers[:listed_count]
    ]
    return " ".join([total, *["The newest:"] * (result.match_count > listed_count), *headlines])


def format_heading(header: MessageHeader, now: datetime) -> str:
    time_text = format_moment(header.received_at, now)
    return format_sentence(f"From {format_contact(header.sender)}, {time_text}: {format_subject(header)}")


def format_message(header: MessageHeader, text: str, attachment_count: int, now: datetime) -> str:
    """`text` is already shortened. Its lines become sentences, so that the voice pauses between them."""
    lines = [
        line if line.endswith((",", ":", ";", "…")) else format_sentence(line, False) for line in text.splitlines()
    ]
    attachments = f"It has {format_count(attachment_count, 'attachment')}." * bool(attachment_count)
    return " ".join(filter(None, [format_heading(header, now), *(lines or ["It has no text."]), attachments]))


def format_thread(thread: Sequence[tuple[MessageHeader, MessageBody]]) -> str:
    """Return the material for a summary, in which each message has an equal share."""
    width = _MAX_THREAD_CHARACTERS // len(thread)
    messages = (
        f"{format_contact(header.sender)} wrote: {textwrap.shorten(body.text[: 2 * width], width, placeholder='…')}"
        for header, body in thread
    )
    return "\n\n".join([f"Subject: {format_subject(thread[0][0])}", *messages])
