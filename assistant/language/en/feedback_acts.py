"""Grammar for spoken feedback on the previous reply. A feedback act must match the entire utterance."""

import re
from enum import Enum, auto

from assistant.language.en.lexicon import OPENING_FILLERS, THANKS
from assistant.text.sentences import capitalize_first
from assistant.text.tokens import normalize_words, split_words


class FeedbackAct(Enum):
    POSITIVE = auto()
    NEGATIVE = auto()
    RETRY = auto()
    REWRITE = auto()
    WITHDRAW = auto()


_FILLER = rf"(?:{OPENING_FILLERS}|{THANKS}|please|sorry|no|nope|yes|yeah|wow)"
_REPLY_NOUN = r"(?:answer|reply|response|explanation)"
_MODIFIERS = r"(?:(?:an?|the|very|really|pretty|quite|such|much|so|totally|completely|just|still) )*"
_COPULA_PREFIX = rf"(?:that's|(?:that|this|it) (?:is|was)|what|you gave(?: me)?) {_MODIFIERS}"
_REPLY_REFERENCE = rf"(?:that|this|your|the)(?: last)? {_REPLY_NOUN}"
_POSITIVE_ADJECTIVE = r"(?:good|great|nice|excellent|perfect|helpful|useful|brilliant|lovely|better|correct|right)"
_NEGATIVE_ADJECTIVE = (
    r"(?:bad|poor|wrong|terrible|awful|useless|unhelpful|boring|stupid|silly|lousy|rubbish|worse|incorrect"
    rf"|not {_MODIFIERS}{_POSITIVE_ADJECTIVE})"
)
_POSITIVE_FEEDBACK = (
    rf"(?:{_COPULA_PREFIX}|{_MODIFIERS}){_POSITIVE_ADJECTIVE} {_REPLY_NOUN}"
    rf"|{_REPLY_REFERENCE} (?:is|was) {_MODIFIERS}{_POSITIVE_ADJECTIVE}"
    rf"|i (?:really )?(?:like|love)d? {_REPLY_REFERENCE}"
    rf"|thumbs up|{_COPULA_PREFIX}better"
)
_NEGATIVE_FEEDBACK = (
    rf"(?:{_COPULA_PREFIX}|{_MODIFIERS}){_NEGATIVE_ADJECTIVE} {_REPLY_NOUN}"
    rf"|{_REPLY_REFERENCE} (?:is|was) {_MODIFIERS}{_NEGATIVE_ADJECTIVE}|thumbs down"
    rf"|(?:that|this|it) (?:isn't|wasn't) {_MODIFIERS}(?:{_POSITIVE_ADJECTIVE} {_REPLY_NOUN}|right|correct|helpful)"
    rf"|{_REPLY_REFERENCE} (?:isn't|wasn't) {_MODIFIERS}{_POSITIVE_ADJECTIVE}"
    rf"|i (?:don't|didn't|do not|did not) like {_REPLY_REFERENCE}"
    rf"|{_COPULA_PREFIX}(?:wrong|incorrect|unhelpful|not (?:right|correct|helpful))"
)
_RETRY_REQUEST = (
    r"(?:(?:can|could|would|will) you )?(?:please )?(?:(?:try|answer)(?: that| it| answering)? (?:again|once more)"
    rf"|retry|regenerate(?: that| it| {_REPLY_REFERENCE})?|have another (?:go|try)"
    rf"|(?:answer|put|say) (?:that |it )?differently"
    rf"|(?:(?:give me|try|i want|i'd like|(?:can|could) i (?:have|get)) )?"
    rf"(?:another|an? (?:different|better|new)) {_REPLY_NOUN})"
)
_ACT_PATTERNS = {
    act: re.compile(rf"(?:{_FILLER} )*(?:{pattern})(?: {_FILLER})*")
    for act, pattern in {
        FeedbackAct.POSITIVE: _POSITIVE_FEEDBACK,
        FeedbackAct.NEGATIVE: _NEGATIVE_FEEDBACK,
        FeedbackAct.RETRY: rf"(?:(?:{_NEGATIVE_FEEDBACK}) (?:{_FILLER} )*)?{_RETRY_REQUEST}",
        FeedbackAct.WITHDRAW: r"(?:forget|scratch) that|undo(?: that| it)?|(?:i )?take (?:that|it) back",
    }.items()
}
_REWRITE_PREAMBLE_PATTERN = re.compile(rf"(?:{_FILLER} )*(?:(?:{_NEGATIVE_FEEDBACK}) )?(?:i think )?")
_REWRITE_CUE_PATTERN = re.compile(
    r"\b(?:you (?:should|could|ought to)(?: have|['’]ve| of) (?:just )?(?:said|answered|replied)(?: with)?"
    rf"|(?:the (?:right|correct)|a better) {_REPLY_NOUN} (?:is|was|would be|would have been)"
    r"|next time,? (?:just )?(?:say|answer|reply)(?: with)?)\b[\s,:.]*",
    re.IGNORECASE,
)
# Matches complaints with no replacement text: "you should have said so", "you could have said that earlier".
_COMPLAINT_PATTERN = re.compile(
    r"(?:so|that|it|something|this|nothing)(?: (?:earlier|before|sooner|then|first|at once|else))?"
)
_MAX_UTTERANCE_CHARS = 100  # Excludes the replacement text of a rewrite.


def parse_feedback_act(text: str) -> FeedbackAct | None:
    if extract_rewrite(text) is not None:
        return FeedbackAct.REWRITE
    normalized_text = normalize_words(text) if len(text) <= _MAX_UTTERANCE_CHARS else ""
    return next((act for act, pattern in _ACT_PATTERNS.items() if pattern.fullmatch(normalized_text)), None)


def extract_rewrite(text: str) -> str | None:
    """Return the replacement text of "you should have said ..." as a sentence.

    Return "" if no text follows the cue, and None if `text` is not a rewrite.
    """
    cue_match = _REWRITE_CUE_PATTERN.search(text[:_MAX_UTTERANCE_CHARS])
    if not (
        cue_match
        and _REWRITE_PREAMBLE_PATTERN.fullmatch("".join(f"{word} " for word in split_words(text[: cue_match.start()])))
    ):
        return None
    reply = text[cue_match.end() :].strip()
    if _COMPLAINT_PATTERN.fullmatch(normalize_words(reply)):
        return None
    if quote_match := re.fullmatch(r"""["“'‘]([^"“”]*)["”'’]([.!?]?)(?:,? instead\.?)?""", reply):
        reply = quote_match[1] if quote_match[1].endswith((".", "!", "?")) else quote_match[1] + quote_match[2]
    else:
        reply = re.sub(
            r"^that (?=(?:the|it|it's|i|i'm|you|there|an?|they|we) )|,? instead(?=\.?$)", "", reply, flags=re.I
        )
    return capitalize_first(reply) + "." * reply[-1].isalnum() if split_words(reply) else ""
