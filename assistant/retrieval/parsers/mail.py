"""Parses a saved email message."""

import email
import email.policy
import re
from collections.abc import Callable, Iterator
from typing import IO

from assistant.retrieval.parsers.blocks import Block, Heading, Paragraph
from assistant.retrieval.parsers.markup import parse_html
from assistant.retrieval.parsers.plain_text import decode_document, parse_plain_text

type AttachmentParser = Callable[[str, bytes], list[Block]]  # (file name, content)


def parse_mail(file: IO[bytes], parse_attachment: AttachmentParser) -> Iterator[Block]:
    message = email.message_from_bytes(file.read(), policy=email.policy.default)
    yield Heading(message.get("Subject", ""), 0)
    yield from (Paragraph(f"{name}: {message[name]}") for name in ("From", "To", "Cc") if message[name])
    if sent_time := getattr(message["Date"], "datetime", None):
        yield Paragraph(f"Sent: {sent_time.day} {sent_time:%B %Y}")
    yield Heading("", 1)  # Separates the body from the header fields.
    # The plain alternative of an HTML message is often only a link to it.
    if body := message.get_body(("html", "plain")):
        payload = body.get_payload(decode=True)
        assert isinstance(payload, bytes)
        text = body.get_content() if body.get_content_charset() else decode_document(payload)
        if body.get_content_subtype() == "html":
            yield from parse_html(text)
        else:
            blocks = parse_plain_text(re.sub(r"(?m)^(?:> ?)+", "", text))
            yield from (_demote_title(block) for block in blocks)
    for attachment in message.iter_attachments():
        if (name := attachment.get_filename()) and isinstance(content := attachment.get_payload(decode=True), bytes):
            yield Heading(name, 1)
            yield Paragraph(f"Attachment: {name}")
            yield from map(_demote_title, parse_attachment(name, content))


def _demote_title(block: Block) -> Block:
    """The subject is the only title."""
    return Paragraph(block.text) if isinstance(block, Heading) and block.level == 0 else block
