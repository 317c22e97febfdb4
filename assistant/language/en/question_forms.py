"""The grammar of English questions, as far as checking an answer needs it."""

import itertools
import re
from enum import Enum, auto

from assistant.language.en.lexicon import extract_keywords, is_general_question
from assistant.text.sentences import capitalize_first
from assistant.text.tokens import split_words

_COPULA = "is|are|was|were"
_AUXILIARY = "do|does|did|can|could|should|will|would|must|may|has|have"
_WH_PHRASE = (
    rf"(?:\w+ (?=wh))?(?:what(?: time)?|whose|whom?|where|when|which|why|how(?: (?!(?:{_COPULA}|{_AUXILIARY})\b)\w+)?)"
)
_INVERTED_QUESTION = re.compile(
    rf"{_WH_PHRASE}(?P<noun>(?: \w+){{0,3}}?) (?:(?P<copula>{_COPULA})|{_AUXILIARY}) (?P<clause>.+)", re.IGNORECASE
)
_POLAR_QUESTION = re.compile(rf"(?:{_COPULA}|{_AUXILIARY}|am) (?P<clause>.+)", re.IGNORECASE)
_SUBJECT_QUESTION = re.compile(rf"{_WH_PHRASE} (?P<clause>.+)", re.IGNORECASE)
_NOUN_PHRASE_OPENERS = frozenset({"the", "my", "our", "a", "an", "which", "what", "many", "his", "her", "their"})
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]+|\b\w*\d\w*")

_NUMBER = (
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|fifty|sixty"
    r"|seventy|eighty|ninety|hundred|thousand|dozen|half|quarter|once|twice|free|no|none|unlimited)\b"
)
_CALENDAR_WORD = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)?days?|january|february|march|april|may|june|july|august"
    r"|september|october|november|december|spring|summer|autumn|fall|winter|morning|afternoon|evening|night|noon"
    r"|midnight|dawn|dusk|(?:week|weekend|month|year|hour|minute)s?|daily|(?:hour|week|month|quarter|year|annual|immediate)ly|every|before|after|when|if|until)"
)
_FUTURE_CUE = re.compile(r"\b(?:next|again|following|upcoming|due|will|renew\w*|scheduled|booked)\b", re.IGNORECASE)
_LOCATIVE_PREPOSITION = re.compile(r"\b(?:in|at) the $")
MONEY = re.compile(r"[$€£¥₹]|\b(?:euros?|dollars?|pounds?|cents?|pence|eur|usd|gbp|chf)\b", re.IGNORECASE)


class AnswerType(Enum):
    EMAIL_ADDRESS = auto()
    IDENTIFIER = auto()
    COUNT = auto()
    PRICE = auto()
    CLOCK_TIME = auto()
    QUANTITY = auto()
    TIME = auto()
    NAME = auto()


# In order of precedence.
_ANSWER_TYPE_CUES = {
    AnswerType.EMAIL_ADDRESS: r"^(?:what|which)\b.*\be-?mail(?: address|$)",
    AnswerType.COUNT: r"\bhow many\b",
    AnswerType.PRICE: r"^(?:how much|what)\b(?!.* (?:day|date|time)\b).*\b(?:costs?|price|fees?)(?: of| for| to|$)",
    AnswerType.CLOCK_TIME: r"\bwhat time\b",
    AnswerType.TIME: r"^when\b|\b(?:what|which) (?:date|day|month|year)s?\b|\bhow (?:often|soon)\b",
    AnswerType.QUANTITY: r"\bhow (?:much|long|far|old|big|tall|high|hot|cold|heavy|loud|fast|wide|deep|large)\b",
    AnswerType.IDENTIFIER: r"^what(?:'s| is| was)?(?: [\w']+){0,4} (?:number|code|extension)\b(?! of)",
    AnswerType.NAME: r"^(?:who|whose)\b",
}
_ANSWER_PATTERNS = {
    AnswerType.EMAIL_ADDRESS: re.compile("@"),
    AnswerType.IDENTIFIER: re.compile(r"\d.*\d|\b[A-Z]+\W?\d|[A-Z]{3}|^\d+$"),
    AnswerType.COUNT: re.compile(_NUMBER, re.IGNORECASE),
    AnswerType.QUANTITY: re.compile(rf"{_NUMBER}|\b(?:an?|all|until|overnight) ", re.IGNORECASE),
    AnswerType.TIME: re.compile(rf"\d|{_CALENDAR_WORD}", re.IGNORECASE),
    AnswerType.PRICE: re.compile(rf"{MONEY.pattern}|\b(?:free|nothing|no)\b|%|^[\d\W]+$|\d ?(?:p|kr)\b", re.IGNORECASE),
    AnswerType.CLOCK_TIME: re.compile(
        r"\d[:.h]\d\d|\d ?[ap]\.?m\b|clock|noon|midnight|midday|dawn|dusk|\b(?:half|quarter)\b|^\w+$", re.IGNORECASE
    ),
    AnswerType.NAME: re.compile(r"^\D+$|[A-Z][a-z]"),
}


def get_expected_answer_type(question: str) -> AnswerType | None:
    words = " ".join(split_words(question))
    return next((answer_type for answer_type, cue in _ANSWER_TYPE_CUES.items() if re.search(cue, words)), None)


def is_type_mismatch(question: str, text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is not the kind of answer that `question` asks for."""
    if "next" in split_words(question) and not _FUTURE_CUE.search(text):
        return True
    answer_type = get_expected_answer_type(question)
    if answer_type is AnswerType.NAME and _LOCATIVE_PREPOSITION.search(text[:start]):
        return True
    return answer_type is not None and not _has_answer_type(text[start:end], answer_type)


def _has_answer_type(answer: str, answer_type: AnswerType) -> bool:
    excludes_money = answer_type in (AnswerType.COUNT, AnswerType.IDENTIFIER, AnswerType.TIME)
    return bool(_ANSWER_PATTERNS[answer_type].search(answer)) and not (excludes_money and MONEY.search(answer))


def is_generic_question(question: str) -> bool:
    """Return whether `question` is about a category: "What is a deposit?", but not "How much is electricity?"."""
    is_indefinite = bool({"a", "an"}.intersection(split_words(question)))
    return is_general_question(question) and (is_indefinite or get_expected_answer_type(question) is None)


def has_definite_reference(question: str) -> bool:
    """Return whether `question` has a definite article, "which", a name or a number."""
    return bool({"the", "which"}.intersection(split_words(question)) or extract_names(question))


def is_polar_question(question: str) -> bool:
    return bool(_POLAR_QUESTION.match(question))


def depersonalize_question(question: str) -> str:
    """Rephrase `question` as a document would address its reader: "What's my rent?" becomes "What is the rent?"."""
    question = re.sub(r"^(\w+)['’]s\b", r"\1 is", question.strip())
    question = re.sub(r"\b(?:my|our)\b", "the", re.sub(r"\b(?:I|we|me|us)\b", "you", question))
    return f"{capitalize_first(question).rstrip('?.! ')}?".replace("am you", "are you")


def build_statement(question: str, answer: str) -> str:
    """Return the statement that `answer` makes in reply to `question`. It need not be fluent."""
    question = depersonalize_question(question).rstrip("?")
    if match := _INVERTED_QUESTION.match(question):
        return " ".join(filter(None, [match["clause"], match["copula"], answer])) + f"{match['noun']}."
    if match := _POLAR_QUESTION.match(question):
        return f"{match['clause']}."
    if match := _SUBJECT_QUESTION.match(question):
        return f"{answer} {match['clause']}."
    return f"{answer}."


def extract_nouns(question: str) -> set[str]:
    """Return the keywords that follow a determiner or a possessive. After a copula, the rest of each phrase too."""
    match = _INVERTED_QUESTION.match(depersonalize_question(question))
    is_copular = bool(match and match["copula"])
    nouns: set[str] = set()
    for previous_word, word in itertools.pairwise(split_words(question)):
        is_possessed = previous_word.endswith("'s") and extract_keywords(previous_word)
        continues_phrase = is_copular and previous_word in nouns and not word.endswith(("ed", "ing"))
        if previous_word in _NOUN_PHRASE_OPENERS or is_possessed or continues_phrase:
            nouns.update(extract_keywords(word))
    return nouns


def extract_proper_names(question: str) -> set[str]:
    """Return the capitalized keywords that have no other usual form, unlike a month or an abbreviation."""
    words = re.findall(r"(?<=[\w,] )[A-Z][a-z]{3,}\b", question)
    return set(extract_keywords(" ".join(word for word in words if not re.fullmatch(_CALENDAR_WORD, word.lower()))))


def extract_names(question: str) -> set[str]:
    """Return the keywords that are proper names, numbers or codes."""
    return set(extract_keywords(" ".join(_PROPER_NAME.findall(question))))
