"""Read, search and summarise mail, and save drafts. Disabled by default.

The text of a message only ever becomes a reply or the material of a prompt. It is never parsed as a command.
"""

from typing import Annotated

from assistant.builtin_skills.common.external_text import format_excerpt
from assistant.builtin_skills.mail import replies
from assistant.builtin_skills.mail.access import (
    MAX_FOCUS_MESSAGES,
    Ctx,
    MailFocus,
    get_focus,
    get_service,
    plan_request,
    select_message,
)
from assistant.entities.dates import UnclearTimeError
from assistant.language.en import mail_cues
from assistant.language.en.mail_prompts import SUMMARY_INSTRUCTION
from assistant.language.en.past_periods import PastPeriod, parse_past_period
from assistant.mail.config import MAIL_SKILL, MailSettings
from assistant.skills.api import Ask, Missing, Name, NotMine, Parsed, Plan, Prompt, Skill, Text, Verbatim, count
from assistant.skills.examples import load_examples

skill = Skill(
    MAIL_SKILL,
    MailSettings,
    description="Reads your inbox over IMAP and saves drafts. It never sends, deletes or marks a message as read.",
    enabled=False,
    needs=lambda settings: "" if settings.server and settings.username else "your IMAP server, user name and password",
    examples=load_examples("mail"),
)
Period = Annotated[PastPeriod, Parsed(parse_past_period, "when it arrived, such as: yesterday")]

_MAX_THREAD_MESSAGES = 6
_MAX_BARE_NAME_WORDS = 3
_PROMPT_TIMEOUT_SECONDS = 20.0  # A deferred action cannot return a prompt, so the turn waits for the server.
_SUPPORTED = rf"^(?!(?:\w+ ){{0,3}}{mail_cues.UNSUPPORTED_VERB}(?:e|ing)?\b).*"
_READ_PATTERN = (
    rf"{_SUPPORTED}\b(?:{mail_cues.MAIL_NOUN}|writ|wrote|sent me|repl|respon"
    r"|(?:heard|anything)(?: back| new)? from|back to me)"
)
_DRAFT_PATTERN = rf"{_SUPPORTED}\b(?:e-? ?mail|mail|repl|respon|(?:write|get) back|write to|a draft)"


@skill.command("list", read_only=True, sensitive=True, schedulable=True, requires=_READ_PATTERN)
def list_messages(ctx: Ctx, sender: Name = "", time: Period | None = None) -> Plan:
    """Hear what mail has come."""
    is_unread = mail_cues.asks_for_unread(ctx.heard, sender) or not (
        sender or time or mail_cues.RECENT.search(ctx.heard)
    )
    return _plan_search(ctx, sender, "", time, is_unread)


@skill.command("find", read_only=True, sensitive=True, requires=_READ_PATTERN)
def find_messages(
    ctx: Ctx,
    text: Annotated[Text, Ask("What shall I look for?")],
    sender: Name = "",
    time: Period | None = None,
) -> Plan:
    """Search your mail."""
    return _plan_search(ctx, sender, text, time, mail_cues.asks_for_unread(ctx.heard, sender, text))


@skill.command("read", read_only=True, sensitive=True, requires=_READ_PATTERN)
def read_message(ctx: Ctx, sender: Name = "", text: Text = "") -> Plan:
    """Read an email aloud."""

    def fetch_message(focus: MailFocus) -> str:
        header = select_message(ctx, focus, sender, text, mail_cues.find_position(ctx.heard, sender, text))
        body = get_service(ctx).fetch_body(header)
        excerpt = format_excerpt(body.text, ctx.settings.longest)
        return replies.format_message(header, excerpt, body.attachment_count, ctx.now)

    return plan_request(ctx, fetch_message)


@skill.command("summarize", read_only=True, sensitive=True, requires=rf"{mail_cues.MAIL_NOUN}|thread")
def summarize_thread(ctx: Ctx, sender: Name = "", text: Text = "") -> Plan:
    """Summarise an email thread."""

    def build_summary_prompt(focus: MailFocus) -> Prompt:
        header = select_message(ctx, focus, sender, text, mail_cues.find_position(ctx.heard, sender, text))
        thread = get_service(ctx).fetch_thread(header, _MAX_THREAD_MESSAGES)
        return Prompt(SUMMARY_INSTRUCTION, replies.format_thread(thread), sensitive=True)

    return plan_request(ctx, build_summary_prompt, timeout_seconds=_PROMPT_TIMEOUT_SECONDS)


@skill.command("draft", sensitive=True, requires=_DRAFT_PATTERN)
def draft_message(ctx: Ctx, to: Name = "", instruction: Verbatim = "", subject: Name = "") -> Plan:
    """Draft an email."""
    from assistant.builtin_skills.mail.drafting import write_draft

    request = mail_cues.parse_draft_request(ctx.heard, to, instruction)
    head = ctx.heard.rsplit(instruction.rstrip(".?!"), 1)[0] if instruction.strip(".?!") else ctx.heard
    continues_thread = not to and get_focus(ctx).current is not None and "mail" not in head  # "Tell her that ..."
    is_reply = continues_thread or bool(mail_cues.REPLY.search(head))
    position = mail_cues.find_position(head, to, subject)
    if not (request.recipient or (is_reply and (position or subject or get_focus(ctx).headers))):
        raise Missing("to", "Who is it to?")
    if not request.text and len(to.split()) > _MAX_BARE_NAME_WORDS and "mail" not in ctx.heard.lower():
        raise NotMine  # "Reply to my questions in French."
    if not request.text:
        raise Missing("instruction", "What should it say?")
    return plan_request(
        ctx,
        lambda focus: write_draft(ctx, focus, request, subject, is_reply, position),
        writes=True,
        slots={"to": request.recipient or None, "instruction": request.text},
        timeout_seconds=_PROMPT_TIMEOUT_SECONDS,
    )


@skill.connection_test
def check_connection(ctx: Ctx) -> str:
    return f"Connected. Your inbox has {count(get_service(ctx).check_connection(), 'message')}."


@skill.poll
def refresh_unread_count(ctx: Ctx) -> None:
    """Keep the count ready for the briefing, and the connection open for the next command."""
    get_service(ctx).start_unread_count()


def _plan_search(ctx: Ctx, sender: str, topic: str, time: PastPeriod | None, is_unread: bool) -> Plan:
    from assistant.mail.search import MailQuery

    if sender and not time and (time := parse_past_period(sender)):  # The tagger took "from Monday" for a name.
        sender = ""
    if mail_cues.PERSON_PRONOUN.fullmatch(sender) and (current := get_focus(ctx).current):
        sender = current.sender.address
    try:
        query = MailQuery(
            mail_cues.normalize_contact_name(sender), topic, is_unread, time.resolve(ctx.now) if time else None
        )
    except UnclearTimeError as error:
        raise Missing("time", str(error)) from error

    def search_inbox(focus: MailFocus) -> str:
        result = get_service(ctx).search_inbox(query, MAX_FOCUS_MESSAGES)
        is_single = mail_cues.SINGLE_MESSAGE.search(ctx.heard) and result.headers
        focus.headers, focus.listed_count = result.headers, min(ctx.settings.most_read, len(result.headers))
        focus.current = result.headers[0] if is_single else None
        if focus.current:
            return replies.format_heading(focus.current, ctx.now)
        return replies.format_results(result, query, str(time or ""), focus.listed_count)

    return plan_request(ctx, search_inbox)
