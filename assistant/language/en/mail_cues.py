"""The English of requests about mail, and of the quotation markers inside a message."""

import re
from typing import NamedTuple

from assistant.language.en.reply_formatting import format_sentence

MAIL_NOUN = r"e-? ?mail|mail|in ?box|gmail|unread|messages?\b"
UNSUPPORTED_VERB = r"(?:delet|eras|remov|trash|archiv|forward|flag|block|unsubscrib|print|mov|clear|empty|mark\b.* as)"
RECENT = re.compile(r"\b(?:latest|last|newest|recent|recently|lately|all)\b", re.IGNORECASE)
SINGLE_MESSAGE = re.compile(
    r"\b(?:latest|last|newest|most recent) (?:e-?mail|mail|message|one|person)\b|\bwho\b.*\blast$", re.IGNORECASE
)
REPLY = re.compile(r"\b(?:repl|respon|answer|(?:write|get) back|(?:e-?mail|write) (?:\w+ ){1,2}back)", re.IGNORECASE)
# A request with one of these is for the user's mail account, and not only for a text.
ACCOUNT_REFERENCE = re.compile(
    r"\b(?:saying|that says|to say|(?:\w+['’]s|that|the) (?:\w+ )?e?-?mail|inbox|drafts)\b", re.IGNORECASE
)
PERSON_PRONOUN = re.compile(r"him|her|them|he|she|they|the sender|it|that|this|(?:that|this|the) (?:one|\w*mail)", re.I)

QUOTE_ATTRIBUTION = re.compile(r"^On [^\n]{5,200}\n?[^\n]{0,80}\bwrote:$\n?", re.MULTILINE)
EARLIER_MESSAGE_HEADER = re.compile(r"^(?:-+ ?Original Message ?-+|From: [^\n]{1,200}\s(?:Sent): )", re.MULTILINE)
SUBJECT_PREFIX = re.compile(r"^(?:(?:re|fwd?): ?)+", re.IGNORECASE)

_UNREAD = re.compile(
    r"\b(?:new|unread|unopened|unseen|waiting|miss(?:ed)?|(?:haven.t|not|didn.t)(?: yet)? (?:read|seen|opened))\b"
)
_POSITIONS = {
    "second": "second|2nd|number (?:two|2)",
    "third": "third|3rd|number (?:three|3)",
    "fourth": "fourth|4th|number (?:four|4)",
    "fifth": "fifth|5th|number (?:five|5)",
    "first": "first|1st|top|number (?:one|1)",
    "next": "next|another",
    "previous": "previous|one before",
    "latest": "latest|newest|most recent|last (?:e-?mail|mail|message|thread)",
    "last": "last one",
}
_NAME_AFFIX = re.compile(
    r"^(?:(?:my|our|the|a|an)\s+)+|['’]s(?: (?:last|latest|new))?(?: (?:e-?mail|mail|message)s?)?$|\s+back$",
    re.IGNORECASE,
)
_SPOKEN_ADDRESS = re.compile(r"(?P<local>.+?)\s*(?:@|\bat\b)\s*(?P<domain>.+(?:\.|\bdot\b).+)", re.IGNORECASE)
# These introduce the words of a message, and `_COMPOSITION_CUE` a description of it.
_DICTATION_CUE = re.compile(
    r"\b(?:say(?:s|ing)?|reads|(?:tell(?:ing)?|let(?:ting)?) (?:him|her|them)(?: know)?|know|that|with)\W*$", re.I
)
_COMPOSITION_CUE = re.compile(
    r"\b(?:(?:politely|kindly) )?(?:to(?= )|about|regarding|(?:refus|ask|thank|declin|accept|confirm"
    r"|apologi[sz]|invit|request|explain|cancell?"
    r"|agree|suggest|propos|remind|congratulat|wish|offer|turn|tell|lett)(?:ing)?|let)\b",
    re.IGNORECASE,
)
_THIRD_PERSON = re.compile(r"\b(?:he|she|him|her|his)\b", re.IGNORECASE)


class DraftRequest(NamedTuple):
    recipient: str
    text: str  # The words of the message if `is_dictated`, otherwise a description: "asking if she is free".
    is_dictated: bool


def asks_for_unread(transcript: str, *slot_values: str) -> bool:
    """Return whether `transcript` asks for unread mail outside `slot_values`, unlike "mail about the new flat"."""
    return _UNREAD.search(_remove_values(transcript, slot_values)) is not None


def find_position(transcript: str, *slot_values: str) -> str:
    """Return the key of `_POSITIONS` that `transcript` names outside `slot_values`, or ""."""
    text = _remove_values(transcript, slot_values)
    return next((position for position, pattern in _POSITIONS.items() if re.search(rf"\b(?:{pattern})\b", text)), "")


def normalize_contact_name(text: str) -> str:
    """Return "boss" for "my boss's email", and "ann@example.com" for "ann at example dot com"."""
    if match := _SPOKEN_ADDRESS.fullmatch(text):
        return re.sub(r"\s+", "", re.sub(r"(?i)\bdot\b", ".", f"{match['local']}@{match['domain']}")).lower()
    return _NAME_AFFIX.sub("", text)


def parse_draft_request(transcript: str, recipient: str, instruction: str) -> DraftRequest:
    """Decide from the words of `transcript` between the two slot values whether `instruction` is dictated."""
    if not instruction:
        cue = _COMPOSITION_CUE.search(recipient, 1)  # A description of one word: "reply to Anna declining".
        index = cue.start() if cue else len(recipient)
        return DraftRequest(recipient[:index].strip(" ,"), recipient[index:], is_dictated=False)
    head, found, _ = transcript.rpartition(instruction.rstrip("?!"))
    connective = head.partition(recipient)[2] if recipient else head
    cue = _COMPOSITION_CUE.search(connective if found else "")
    # In "tell her that she can keep it", the pronouns need rewording.
    is_reported = bool(cue and cue[0].lower().startswith(("tell", "let")) and _THIRD_PERSON.search(instruction))
    if cue and (is_reported or not _DICTATION_CUE.search(connective)):
        return DraftRequest(recipient, connective[cue.start() :] + instruction, is_dictated=False)
    return DraftRequest(recipient, format_sentence(instruction), is_dictated=True)


def _remove_values(transcript: str, slot_values: tuple[str, ...]) -> str:
    for value in slot_values:
        transcript = transcript.replace(value, "", 1)
    return transcript.lower()
