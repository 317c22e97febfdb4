"""English that refers to text outside Harken: the selection, the clipboard, or a window."""

import re

_TEXT_NOUNS = (
    r"text|paragraphs?|sentences?|passage|lines?|words?|wording|phrase|e-?mail|message|section|part|bit|portion"
    r"|draft|reply|comment|quote|code|snippet|article|letter|post|heading|title"
)
SELECTION = (
    rf"(?:(?:the|my|this|that) )?(?:current )?selection\b(?! (?:of|sort|process|bias|committee|criteria))"
    rf"|(?:(?:the|my|this|that) )?(?:currently )?(?:selected|highlighted|marked) (?:{_TEXT_NOUNS})\b"
    rf"|(?:what(?:ever)?|(?:the|this|that) (?:{_TEXT_NOUNS})(?: that)?)"
    r"(?: i(?:'ve| have)?(?: got)?|'s| is)(?: just| currently)? (?:selected|highlighted|marked)\b"
)
CLIPBOARD = (
    rf"(?:(?:what's|what is|the (?:{_TEXT_NOUNS})) [io]n )?(?:the|my) clip ?board(?: text| contents)?"
    rf"|(?:what|the (?:{_TEXT_NOUNS})(?: that)?) i(?:'ve| have)?(?: just)? copied|the copied (?:{_TEXT_NOUNS})\b"
)
_DEMONSTRATIVE = rf"(?:this|these)(?: (?:{_TEXT_NOUNS}))?\b"
_ANAPHOR = rf"(?:it|that(?: (?:{_TEXT_NOUNS}))?)\b"
# A pronoun refers to the selection only in a short request. Otherwise the text follows it: "shorten this: ...".
_SHORT_TAIL = r"(?: (?!about\b)[\w'-]+){0,6}(?:,? (?:please|thanks))?\W*$"
_EDIT_CUE = r"more|less|sound|translate|rewrite|reword|rephrase|proofread|shorten"  # "Fix it" is too vague without one.
_APPEARANCE = r"bigger|larger|smaller|bold|italics?|underlined?|window|tab|screen|louder|quieter|brighter|darker"
EDIT_REQUEST = (
    rf"^(?!.*\b(?:{_APPEARANCE})\b)"
    rf"(?:.*\b(?:{SELECTION})|.* {_DEMONSTRATIVE}{_SHORT_TAIL}"
    rf"|(?=.*\b(?:{_EDIT_CUE})\b).*\b{_ANAPHOR}{_SHORT_TAIL})"
)
READ_VERB = r"(?:read|speak|say|hear|tell|recite)\b|(?=what)"
QUESTION = r"(?:wh(?:at|o|ose|ich|en|ere|y)|how|tell me|^(?:is|are|does|do|did|has|was))\b"
SELECTION_QUESTION = rf"{QUESTION}.*(?:{SELECTION}|\bthis (?:paragraph|sentence|passage|phrase|word)\b{_SHORT_TAIL})"

_ANSWER = (
    r"(?:your|the|that)(?: last| previous)? (?:answer|reply|response|result)|what you(?: just)? (?:said|wrote|told me)"
)
ANSWER_REFERENCE = re.compile(rf"\b(?:{_ANSWER})\b", re.IGNORECASE)
COPY_ANSWER_REQUEST = rf"(?:copy|put|save|stick) (?:{_ANSWER}|that|it)(?:\W*$|.*\bclip ?board)"
COPY_ANSWER_PHRASES = ("copy that", "copy it")
INSERT_ANSWER_PHRASES = tuple(
    f"{verb} {answer}{place}"
    for verb in ("insert", "paste")
    for answer in ("your answer", "your last answer", "the answer")
    for place in ("", " here")
)
TYPE_ANSWER_REQUEST = re.compile(
    rf"(?:[\w']+ ){{0,5}}?(?:type|insert|paste|enter)(?: out| in| up)? (?:{_ANSWER}|that|it)"
    r"(?: (?:out|up|in|here|there|now|please|for me|at the cursor|in(?:to)? (?:the|my|this)(?: \w+){1,2}))*"
)

SELECTION_REFERENCE = re.compile(rf"\b(?:{SELECTION})", re.IGNORECASE)
DEMONSTRATIVE_REFERENCE = re.compile(rf"\b{_DEMONSTRATIVE}", re.IGNORECASE)
_TEXT_REFERENCE = re.compile(rf"\b(?:{SELECTION}|{CLIPBOARD}|{_DEMONSTRATIVE}|{_ANAPHOR})", re.IGNORECASE)

# A request whose result is about the text, and so must not replace it.
_COMMENTARY_REQUEST = re.compile(
    r"^(?:\w+ ){0,4}?(?:summari[sz]e|sum|explain|define|describe|count|tell me|give me|list|answer|reply|respond"
    r"|review|critique|analy[sz]e|what|what's|who|why|how|which|tl;?dr)\b(?! i\b|'s [io]n| is [io]n)"
    r"|^(?:is|are|does|do)\b|\b(?:a|the) (?:reply|response|answer) to\b|\b(?:summary|gist|aloud|out loud)\b",
    re.IGNORECASE,
)
_IN_PLACE = re.compile(r"\b(?:in place|replace)\b", re.IGNORECASE)

_WINDOW_NOUNS = r"window|(?:web ?)?page|dialog(?:ue)?(?: box)?|pop-? ?up|error(?: message)?|warning|alert|prompt|site"
WINDOW_CONTENT = (
    r"^(?!.*\b(?:bright|dim|screen ?shot|resolution|size|locked|shar(?:e|ing)|see my|windows|open|clip ?board))"
    rf".*\b(?:(?:the|my|this|on)[ -]screen|(?:this|the (?:current|active|focused)) (?:{_WINDOW_NOUNS})"
    rf"|(?:this|that|the (?:{_WINDOW_NOUNS})) says?|(?:says?|written) (?:here|there)"
    rf"|this (?:{_TEXT_NOUNS}) says?|i(?:'m| am)? looking at)\b"
)
ANAPHORIC_QUESTION = re.compile(r"\b(?:it|that) says?\W*$", re.IGNORECASE)
READ_REQUEST = re.compile(r"^(?:\w+ ){0,3}?read\b(?!.*\b(?:and|into)\b)", re.IGNORECASE)
CONTENT_QUESTION = re.compile(r"\b(?:say|says|saying|written)(?: here| there| on [\w ]+)?\W*$", re.IGNORECASE)


def is_rewrite_request(request: str) -> bool:
    """Return whether the result of `request` is a new version of the text, unlike a summary or an explanation."""
    return bool(_IN_PLACE.search(request)) or not _COMMENTARY_REQUEST.search(replace_text_reference(request))


def replace_text_reference(request: str) -> str:
    """Return `request` as an instruction for a model that knows only "the text", and no selection or clipboard."""
    return _TEXT_REFERENCE.sub("the text", request.replace("’", "'"), count=1)
