"""Address a draft, and save it with dictated or generated text."""

from dataclasses import replace

from assistant.builtin_skills.mail.access import MAX_FOCUS_MESSAGES, Ctx, MailFocus, get_service, select_message
from assistant.builtin_skills.mail.replies import format_contact, format_subject
from assistant.language.en import mail_cues
from assistant.language.en.mail_prompts import DRAFT_INSTRUCTION, DRAFT_PRIMER
from assistant.language.en.reply_formatting import format_sentence, listing
from assistant.mail.draft import Draft, create_reply
from assistant.mail.header import ADDRESS_PATTERN, Contact
from assistant.mail.search import MailQuery
from assistant.skills.api import Prompt
from assistant.text.sentences import capitalize_first


def write_draft(
    ctx: Ctx, focus: MailFocus, request: mail_cues.DraftRequest, subject: str, is_reply: bool, position: str
) -> str | Prompt:
    """Save the draft, or return a prompt that saves the model's text. The model cannot choose the recipient."""
    if is_reply:
        original = select_message(ctx, focus, request.recipient, subject, position)
        draft, remark = create_reply(original, ""), ""
        if not original.reply_to.address:
            remark = "The message has no usable address, so fill that in there."
        elif original.reply_to.address != original.sender.address:
            remark = f"The message asks for replies at {original.reply_to.address}."
    else:
        recipient, remark = _find_recipient(ctx, focus, request.recipient)
        draft = Draft(recipient, capitalize_first(subject), "")
    description = f"{'reply' if is_reply else 'email'} to {format_contact(draft.recipient)}"

    def save_draft(text: str) -> str:
        get_service(ctx).save_draft(replace(draft, text=text), ctx.now)
        return f"I haven't sent it, but your {description} is in Drafts. {remark}".strip() + f" It says: {text}"

    if request.is_dictated:
        return save_draft(request.text)
    topic = f", on the subject of “{format_subject(draft.original)}”," if draft.original else ""
    material = format_sentence(f"My {description}{topic} {request.text}")
    return Prompt(DRAFT_INSTRUCTION, material, sensitive=True, replace_material=save_draft, primer=DRAFT_PRIMER)


def _find_recipient(ctx: Ctx, focus: MailFocus, name: str) -> tuple[Contact, str]:
    """Return the one sender in the inbox that `name` identifies, or a contact with no address and the reason."""
    if mail_cues.PERSON_PRONOUN.fullmatch(name) and focus.headers:
        return select_message(ctx, focus).sender, ""
    name = mail_cues.normalize_contact_name(name)
    if ADDRESS_PATTERN.fullmatch(name):
        return Contact(address=name), ""
    headers = get_service(ctx).search_inbox(MailQuery(sender=name), MAX_FOCUS_MESSAGES).headers
    # For a person with several addresses, the newest wins.
    senders = {header.sender.display_name: header.sender for header in reversed(headers) if header.sender.address}
    if len(senders) == 1:
        return next(iter(senders.values())), ""
    candidates = listing(sorted(map(format_contact, senders.values())), "or", most=3)
    reason = f"I can't tell if you mean {candidates}" if senders else f"I have no address for {name}"
    return Contact(name), f"{reason}, so fill in the address there."
