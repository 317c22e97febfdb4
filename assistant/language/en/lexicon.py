"""English word classes, each defined once, and the keyword, question and pronoun functions that use them."""

import functools
import re

from Stemmer import Stemmer  # type: ignore[import-not-found]  # a bare C module

from assistant.text.tokens import WORD, normalize_words, split_words


def make_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These classes are regular expression alternations over folded words. A grammar adds only its own specific words.
FILLED_PAUSES = r"u+[hm]+|e+r+m+|er|a+h+|h+m+|m{3,}|eh"
DISCOURSE_MARKERS = "oh|ok|okay|hey|well|so|now|just|anyway|anyhow"
ADDITIVE_CONNECTIVES = "and|also|then"
GREETINGS = "hi|hello"
ASSISTANT_NAMES = "harken|hearken|harkin"  # Includes the ASR misspellings.
THANKS = "thanks|thank you"
# The words that can precede any utterance without changing its meaning.
OPENING_FILLERS = f"{FILLED_PAUSES}|{DISCOURSE_MARKERS}|{ADDITIVE_CONNECTIVES}|{GREETINGS}|{ASSISTANT_NAMES}|actually"

DEFINITE_DETERMINERS = make_word_set("the my")
DETERMINERS = DEFINITE_DETERMINERS | {"a", "an"}
COPULAS = make_word_set("is are was were")
NEGATIONS = make_word_set("no not don't won't never")
# These restrict or invert a command, so only a command whose own examples contain one can explain it.
SCOPE_OPERATORS = NEGATIONS | make_word_set(
    "after before but except half if instead only twice unless until when without"
)
NAMING_VERBS = make_word_set("call name label")
_STOP_WORDS = make_word_set(
    "a about again all also am an and any anything are as at be been being but by can could d did didn do does "
    "doesn don for from had has have he her here him his how i if in into is isn it its just know ll long m many "
    "me mine much my of on or our please re s say says said she should so some t tell than that the their them "
    "then there these they this those to us ve was we were what when where which who whom whose why will with "
    "would you your",
)
# A third-person pronoun or a reporting verb is a stop word, but it indicates that the speaker is not giving a command.
_FUNCTION_WORDS = (_STOP_WORDS - SCOPE_OPERATORS - make_word_set("he her him his said says she why")) | (
    make_word_set(
        "current currently go going got let like may might mind must myself need now off ok okay one ones out up"
    )
    | make_word_set("already get gonna gotta left really right shall still want wanna would yet")
)
_WH_QUESTION = re.compile(r"\W*(?:what|when|where|which|who|whose)\b(?! about\b)")
_QUESTION = re.compile(
    rf"\W*(?:(?:{OPENING_FILLERS}|but|please|sorry)\W+)*(?:(?:in|on|at|to|for|by|from) )?"
    r"(?:what|when|where|which|who|whose|why|how|is|are|was|were|am|"
    r"does|did|has|will(?! you)|(?:do|have|can|could|should|would) (?:i|we|you|they|the|my)|tell me|remind me (?:wh"
    r"|how)\w*)\b"
)
_PERSONAL_QUESTION = re.compile(
    r"\b(?:wh\w+(?:'s)?|how \w+)(?: \w+){0,3}? (?:(?:did|do|have|am|was|were|are) (?:i|we)|(?<!about )(?:my|our))\b"
    r"|\b(?:where|when|what) i\b|^(?:did|have|do) (?:i|we) (?!need|have to)"
)
_ADVICE_REQUEST = re.compile(
    r"\b(?:(?:should|shall|can|could|would|might|if) (?:i|we)|how (?:do|does) (?:i|we|my)|how to|why|good|best|ideas?"
    r"|tips|wrong|causes?|means?|help|do i (?:need|do|say)|you think|recommend|suggest)\b(?! friend)"
)
_DEFINITION_QUESTION = re.compile(r"^what(?: is|'s| are) an? \w+(?: \w+)?$|^what does \w+(?: \w+)? mean$")
_PRONOUN_SWAPS = {
    "i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself", "i'm": "you're", "i've": "you've",
    "i'll": "you'll", "i'd": "you'd", "we": "you", "us": "you", "our": "your", "ours": "yours", "we're": "you're",
    "we've": "you've", "we'll": "you'll", "your": "my", "yours": "mine", "yourself": "myself", "you're": "I'm",
    "you've": "I've", "you'll": "I'll", "you'd": "I'd",
}  # fmt: skip
_VERB_AGREEMENT = {("i", "am"): "are", ("i", "was"): "were", ("i", "wasn't"): "weren't", ("you", "are"): "am",
             ("you", "were"): "was"}  # fmt: skip
_WORDS_BEFORE_SUBJECT = make_word_set("that if because when and but think what why how wish hope") | {""}


def extract_keywords(text: str) -> list[str]:
    """Return the words of `text` without stop words and clitics."""
    return [word for full_word in split_words(text) if (word := full_word.partition("'")[0]) not in _STOP_WORDS]


def is_function_word(word: str) -> bool:
    """Return whether the normalized `word` adds no content to a request: "the", "could", "I'd"."""
    return word.partition("'")[0] in _FUNCTION_WORDS and not word.endswith("n't")


@functools.lru_cache(maxsize=8192)
def stem_word(word: str) -> str:
    # A Stemmer is not thread-safe, so create one per call.
    return str(Stemmer("english").stemWord(word))


def extract_stems(text: str) -> set[str]:
    return set(map(stem_word, extract_keywords(text)))


def compute_stem_coverage(query_stems: set[str], text: str) -> float:
    """Return the fraction of `query_stems` that occur in `text`."""
    return len(query_stems & extract_stems(text)) / len(query_stems) if query_stems else 0.0


def is_wh_question(text: str) -> bool:
    """Return whether `text` asks for a fact, unlike "can you book it?" and "why don't you book it?"."""
    return bool(_WH_QUESTION.match(text.lower()))


def is_question(text: str) -> bool:
    return text.rstrip().endswith("?") or bool(_QUESTION.match(text.lower()))


def is_advice_request(text: str) -> bool:
    return bool(_ADVICE_REQUEST.search(normalize_words(text)))


def is_general_question(text: str) -> bool:
    """Return whether `text` asks about a category ("what is a deposit?"), which the user's data cannot answer."""
    normalized_text = normalize_words(text)
    is_specific = re.search(r"\b(?:the|my|our|i|we|who)\b", normalized_text) or len(extract_keywords(text)) > 1
    return not is_specific or bool(_DEFINITION_QUESTION.search(normalized_text))


def is_personal_question(text: str) -> bool:
    """Return whether `text` asks for a fact about the user."""
    return bool(_PERSONAL_QUESTION.search(normalize_words(text))) and not is_advice_request(text)


def swap_pronouns(text: str) -> str:
    """Swap first and second person: "I lost my keys" becomes "you lost your keys"."""
    last_word = ""

    def swap_word(match: re.Match[str]) -> str:
        nonlocal last_word
        word, previous_word = match[0].lower(), last_word
        last_word = word
        if match[0] in ("US", "AM"):
            return match[0]
        if word == "you":
            is_subject = previous_word in _WORDS_BEFORE_SUBJECT or re.match(
                r" (are|were)\b", match.string[match.end() :]
            )
            return "I" if is_subject else "me"
        return _VERB_AGREEMENT.get((previous_word, word)) or _PRONOUN_SWAPS.get(word, match[0])

    return WORD.sub(swap_word, text.replace("’", "'").strip().rstrip(".!?"))
