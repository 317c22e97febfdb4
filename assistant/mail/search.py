"""Find the messages that fit a query. The server searches, and only the headers of the newest results are fetched."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from assistant.language.en.lexicon import extract_keywords
from assistant.language.en.phonetics import match_names
from assistant.language.en.references import normalize_name
from assistant.mail.connection import SOCKET_TIMEOUT_SECONDS, Session
from assistant.mail.header import HEADER_FIELDS, Contact, MessageHeader, MessageLocation, normalize_line, parse_header
from assistant.text.spelling import respell_text

MAX_SENDER_CANDIDATES = 100  # The number of newest messages in which a sender's name is compared locally.
MAX_SEARCH_WORDS = 8
_MAX_WORD_CHARACTERS = 100
_MAX_HEADER_BYTES = 16 * 1024
_BODY_SEARCH_TIMEOUT_SECONDS = 60.0  # A server without a full-text index reads every message.
_ZONE_MARGIN = timedelta(days=1)  # SINCE and BEFORE compare dates in an unspecified time zone.
_FETCH_BATCH_SIZE = 1000  # Keeps a command under the 8,192-byte line length that RFC 7162 recommends.

type _Criteria = list[object]


@dataclass(frozen=True)
class MailQuery:
    sender: str = ""  # A name, part of one, or an address, possibly misspelled.
    topic: str = ""  # Words that must all occur in the subject or sender, or failing that anywhere in the message.
    is_unread: bool = False
    period: tuple[datetime, datetime] | None = None  # [start, end) of the time of receipt.


@dataclass(frozen=True)
class SearchResult:
    headers: tuple[MessageHeader, ...]  # The newest matches, newest first.
    match_count: int
    is_count_exact: bool = True  # If False, `match_count` is a lower bound.


def search_mailbox(session: Session, query: MailQuery, limit: int) -> SearchResult:
    if not query.sender:
        uids = _search_uids(session, query, [])
        return SearchResult(fetch_headers(session, uids[-limit:]), len(uids))
    # FROM matches substrings ("Anna" in "Joanna") and no other spelling, so the names are compared again here.
    name_criteria: _Criteria = [item for word in _split_search_words(query.sender) for item in ("FROM", word)]
    for criteria in (name_criteria, []):
        uids = _search_uids(session, query, criteria)
        if matches := filter_by_sender(fetch_headers(session, uids[-MAX_SENDER_CANDIDATES:]), query.sender):
            return SearchResult(tuple(matches[:limit]), len(matches), len(uids) <= MAX_SENDER_CANDIDATES)
    return SearchResult((), 0)


def filter_by_sender(headers: Sequence[MessageHeader], name: str) -> list[MessageHeader]:
    """Return the headers whose sender has every word of `name`, or else whose sender's name sounds like it."""
    senders = {header.sender for header in headers}
    terms = _extract_terms(respell_text(name, "\n".join(sender.name for sender in senders)))
    if "@" in name:
        matches = {sender for sender in senders if sender.address.lower() == name.lower()}
    elif not (matches := {sender for sender in senders if terms and terms <= _extract_contact_terms(sender)}):
        similar_names = match_names(name, {sender.name for sender in senders if sender.name})
        matches = {sender for sender in senders if sender.name in similar_names}
    return [header for header in headers if header.sender in matches]


def fetch_headers(session: Session, uids: Sequence[int]) -> tuple[MessageHeader, ...]:
    """Return the headers of those `uids` that still exist, newest first."""
    section = f"BODY.PEEK[HEADER.FIELDS ({' '.join(HEADER_FIELDS)})]<0.{_MAX_HEADER_BYTES}>"
    responses = session.client.fetch(uids, ["INTERNALDATE", section])
    return tuple(
        parse_header(
            get_section_data(response),
            MessageLocation(session.mailbox, session.uid_validity, uid),
            response[b"INTERNALDATE"],
        )
        for uid, response in sorted(responses.items(), reverse=True)
        if b"INTERNALDATE" in response
    )


def get_section_data(response: dict[bytes, bytes | None]) -> bytes:
    """Return the one body section in a FETCH response. Servers differ in how they spell its key."""
    return next((data for key, data in response.items() if key.startswith(b"BODY[") and data), b"")


def _search_uids(session: Session, query: MailQuery, criteria: _Criteria) -> list[int]:
    criteria = ["UNDELETED", *criteria, *["UNSEEN"] * query.is_unread]
    if query.period:
        start, end = query.period
        criteria += ["SINCE", (start - _ZONE_MARGIN).date(), "BEFORE", (end + 2 * _ZONE_MARGIN).date()]
    words = [word for word in _split_search_words(query.topic) if extract_keywords(word) or not word.isascii()]
    words = words or _split_search_words(query.topic)
    header_criteria = [item for word in words for item in ("OR", "SUBJECT", word, "FROM", word)]
    uids = _run_search(session, query, [*criteria, *header_criteria], SOCKET_TIMEOUT_SECONDS)
    if uids or not words:
        return uids
    text_criteria = [item for word in words for item in ("OR", "SUBJECT", word, "BODY", word)]
    return _run_search(session, query, [*criteria, *text_criteria], _BODY_SEARCH_TIMEOUT_SECONDS)


def _run_search(session: Session, query: MailQuery, criteria: _Criteria, timeout_seconds: float) -> list[int]:
    """IMAPClient sends each str in `criteria` as one quoted string or literal."""
    client = session.client
    client.socket().settimeout(timeout_seconds)
    uids = sorted(client.search(criteria, None if all(str(item).isascii() for item in criteria) else "UTF-8"))
    client.socket().settimeout(SOCKET_TIMEOUT_SECONDS)
    if query.period is None:
        return uids
    start, end = query.period
    batches = (uids[index : index + _FETCH_BATCH_SIZE] for index in range(0, len(uids), _FETCH_BATCH_SIZE))
    responses = (item for batch in batches for item in client.fetch(batch, ["INTERNALDATE"]).items())
    return sorted(uid for uid, response in responses if start <= response.get(b"INTERNALDATE", end) < end)


def _split_search_words(text: str) -> list[str]:
    words = (re.sub(r"['’]s$", "", word.strip('.,;:!?"“”()')) for word in normalize_line(text).split())
    return [word[:_MAX_WORD_CHARACTERS] for word in words if word][:MAX_SEARCH_WORDS]


def _extract_contact_terms(contact: Contact) -> set[str]:
    return _extract_terms(f"{contact.name} {contact.address.rpartition('.')[0]}")


def _extract_terms(text: str) -> set[str]:
    return set(normalize_name(re.sub(r"[@._+-]", " ", text)))
