"""English grammar of standing preferences."""

import re

from assistant.language.en.lexicon import extract_keywords, is_function_word
from assistant.text.tokens import split_words

_MAX_NAME_WORDS = 3
# "Call me" also asks for a telephone call ("call me back tomorrow") and opens idioms ("call me crazy").
_NON_NAME = re.compile(
    r"\d|\b(?:back|later|soon|today|tonight|tomorrow|\w+day|sometime|maybe|asap|every|next|before|after|taxi|cab|uber"
    r"|crazy|mad|old fashioned|names|stupid|paranoid)\b"
)
TWENTY_FOUR_HOUR = r"(24|twenty[ -]four)[ -]?(hours?|hr|h)|military"
TWELVE_HOUR = r"(12|twelve)[ -]?(hours?|hr|h)|a ?m (and |or )?p ?m"
CLOCK_FORMAT = rf"({TWENTY_FOUR_HOUR}|{TWELVE_HOUR}) (times?|clock|format)|a ?m (and |or )?p ?m"
REJECTION = re.compile(r"\b(?:stop|don't|do not|never|no more|off)\b", re.IGNORECASE)
STANDING = r"from now on|in (the )?future|going forward|always|never|i prefer"
# An instruction on how to reply, as opposed to a recurring action.
REPLY_STYLE = re.compile(
    r"\b(?:answers?|repl(?:y|ies)|respon(?:d|ses?)|explanations?|explain|spell(?:ing)?|swear|apologi[sz]e)\b"
    r"|^(?:always |never )?(?:be|use|speak|talk|write|say|give me)\b",
    re.IGNORECASE,
)


def is_plausible_name(text: str) -> bool:
    words = split_words(text)
    is_capitalized = all(word[:1].isupper() for word in text.split())  # "Will" and "May" are names too.
    has_only_content_words = extract_keywords(text) == words and not any(map(is_function_word, words))
    return (
        0 < len(words) <= _MAX_NAME_WORDS
        and not _NON_NAME.search(" ".join(words))
        and (has_only_content_words or (is_capitalized and len(words) == 1))
    )
