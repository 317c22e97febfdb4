"""Reach the mail service from a command, and remember which messages the conversation is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from assistant.errors import NotFoundError
from assistant.language.en import mail_cues
from assistant.mail.config import MailSettings
from assistant.skills.api import Context, Plan, Prompt

if TYPE_CHECKING:
    from assistant.mail.header import MessageHeader
    from assistant.mail.service import MailService

Ctx = Context[MailSettings]

MAX_FOCUS_MESSAGES = 20
ORDINAL_POSITIONS = ("first", "second", "third", "fourth", "fifth")


@dataclass
class MailFocus:
    """The `result` of a plan. Its `do` fills it in, because only the server knows the messages."""

    headers: Sequence[MessageHeader] = ()  # The last listing, newest first.
    listed_count: int = 0  # How many of `headers` the reply named.
    current: MessageHeader | None = None  # The message that "it" refers to.


def get_service(ctx: Ctx) -> MailService:
    from assistant.mail.service import get_mail_service  # IMAP is imported only once mail is switched on.

    return get_mail_service(ctx.settings)


def get_focus(ctx: Ctx) -> MailFocus:
    return ctx.last if isinstance(ctx.last, MailFocus) else MailFocus()


def plan_request(
    ctx: Ctx, run_request: Callable[[MailFocus], str | Prompt], writes: bool = False, **fields: Any
) -> Plan:
    """Return a plan that calls `run_request` with a copy of the focus. A dry run skips it only if it `writes`."""
    focus = MailFocus(**vars(get_focus(ctx)))
    online = ctx.settings.server if writes or not ctx.dry_run else ""
    return Plan(do=lambda: run_request(focus), harmless=True, result=focus, online=online, **fields)


def select_message(ctx: Ctx, focus: MailFocus, sender: str = "", topic: str = "", position: str = "") -> MessageHeader:
    """Return the message that the user means, and make it the current one of `focus`. This may query the server."""
    from assistant.mail.search import MailQuery

    sender = "" if mail_cues.PERSON_PRONOUN.fullmatch(sender) else mail_cues.normalize_contact_name(sender)
    if sender or topic or position == "latest" or not focus.headers:
        # With no other clue, "my next email" is the next unread one.
        prefers_unread = not (sender or topic) and position not in ("latest", "last")
        for is_unread in dict.fromkeys((prefers_unread, False)):
            query = MailQuery(sender, topic, is_unread)
            if headers := get_service(ctx).search_inbox(query, MAX_FOCUS_MESSAGES).headers:
                break
        else:
            qualifier = f" from {sender}" * bool(sender) + f" about {topic}" * bool(topic)
            raise NotFoundError(f"I can't find a message{qualifier} in your inbox.")
        if position in ORDINAL_POSITIONS or headers[0] not in focus.headers:
            focus.headers, focus.listed_count = headers, 0
        focus.current = None if position in ORDINAL_POSITIONS else headers[0]
        if focus.current:
            return focus.current
    focus.current = _select_by_position(focus, position)
    return focus.current


def _select_by_position(focus: MailFocus, position: str) -> MessageHeader:
    current_index = focus.headers.index(focus.current) if focus.current in focus.headers else -1
    match position:
        case "next":
            index = current_index + 1
        case "previous":
            index = current_index - 1
        case "last":
            index = max(focus.listed_count - 1, 0)
        case "":
            index = max(current_index, 0)
        case _:
            index = ORDINAL_POSITIONS.index(position)
    if not 0 <= index < len(focus.headers):
        raise NotFoundError("There's no such message among those that I found.")
    return focus.headers[index]
