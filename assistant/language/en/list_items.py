"""Split an enumeration into list items, and the English of list names."""

import re

from assistant.language.en.lexicon import DEFINITE_DETERMINERS, is_function_word, make_word_set
from assistant.language.en.numbers import NUMBER
from assistant.language.en.verb_classes import ACTION_VERBS

LIST_NAME_SYNONYMS = (make_word_set("shopping grocery groceries"), make_word_set("to-do task tasks"))
PLACEHOLDER_ITEM = re.compile(
    r"(?:an? |one |a new |another )?(?:item|thing|entry)s?|it|stuff|(?:this|that)(?: \w+)?", re.IGNORECASE
)
ITEM_PRONOUN = re.compile(r"it|that|them|those", re.IGNORECASE)
OTHER_SKILL_NOUN = re.compile(r"(?:alarm|reminder|timer|note)s?\b")
FULL_LIST_REQUEST = re.compile(r"\b(?:whole|entire|full|all of|rest)\b", re.IGNORECASE)
_DONE = r"(?:done|completed?|finished|(?:ticked|checked|crossed)(?:[- ]off)?)"
DONE_ITEMS = re.compile(
    rf"\b{_DONE} (?:items|ones|things|tasks|stuff|to-? ?dos)\b|(?:i.ve|i have|have i|that.s|that (?:is|are)|what.s)"
    rf" (?:already )?{_DONE}\b(?! with)",
    re.IGNORECASE,
)
DUE_ITEMS = re.compile(r"\b(?:due|deadlines?)\b", re.IGNORECASE)
OVERDUE_ITEMS = re.compile(r"\b(?:over ?due|past due|late|behind)\b", re.IGNORECASE)
IMPORTANT_ITEMS = re.compile(r"\b(?:(?:high|top|highest)[- ]priority|priorities|urgent|important)\b", re.IGNORECASE)
DUE_DATE_REMOVAL = re.compile(
    r"\b(?:remove|clear|drop|delete|take off|no) (?:the )?(?:due date|deadline)", re.IGNORECASE
)
ITEM_UPDATE_CUE = re.compile(
    r"\b(?:lists?|tasks?|to-? ?do|(?:un)?(?:tick|check|cross|mark)|(?:de)?priorit\w+|deadline|due date)\b",
    re.IGNORECASE,
)

_TASK_NOUN = re.compile(r"\b(?:tasks?|to-? ?dos?|get done)\b", re.IGNORECASE)
_ITEM_DESCRIPTOR = re.compile(r"^(?:(?:my|task|item|to-? ?do)\s+)+|\s+(?:task|item|to-? ?do)$", re.IGNORECASE)
_PRIORITY_PATTERNS = {
    "high": r"(?:high|higher|highest|top)(?:[- ]priority)?|(?:very )?(?:urgent|important)|priority(?: one)?",
    "normal": r"(?:normal|medium|regular|no)(?:[- ]priority)?",
    "low": r"(?:low|lower|lowest)(?:[- ]priority)?|not (?:urgent|important)|unimportant",
}
_PRIORITY_VERB = re.compile(
    r"\b(?:(?P<low>de-?prioriti[sz]e|lower the priority)|prioriti[sz]e|raise the priority)", re.I
)
_SEPARATOR = re.compile(r"(?:\s*(?:[,;]\s|\.\s|\s(?:and|plus)\s|(?<=\s)(?:and also|and|also)\s)\s*)+", re.IGNORECASE)
# An item that the user rejects: "green tea, not black tea", "pears but no plums".
_REJECTED_ITEM = re.compile(r"(?:,? (?:but|and) (?:not|no)|, not|,? (?:instead of|rather than)) [^,]+", re.IGNORECASE)
_DETERMINER = re.compile(r"^(?:some more|some|the) ", re.IGNORECASE)
_COMPOUND = re.compile(
    r"\b(?:mac(?:aroni)? and cheese|half and half|fish and chips|salt and vinegar|sweet and sour|pork and beans"
    r"|gin and tonic|black and white|cheese and onion|\w+ and an? (?:half|quarter)(?= of\b|,|$| and\b)"
    r"|between (?:\S+ ){1,3}?and \w+)\b",
    re.IGNORECASE,
)
_TASK_VERBS = ACTION_VERBS | make_word_set(
    """ask bring change check collect discuss do drop dry find finish fix fold get give help iron learn look make
    meet mow organise organize pack paint pick plan plant prepare put read repair replace return review see sort speak
    take talk tell thank tidy visit walk wash watch wrap write"""
)
# These also begin product names ("water bottle"), so they begin a task only before a determiner, particle or name.
_NOUN_LIKE_VERBS = make_word_set(
    """archive block brew contact copy dial drop dry feed file heat iron lock log mail pack paint phone ping place plant
    post print record refill ring ship sign switch transfer vacuum wash watch water wire wrap"""
)
_OBJECT_OPENERS = make_word_set("the my our a an his her their some all up off out mum mom dad")
_PREDETERMINERS = make_word_set("all both half double twice")
_LIST_NAME_AFFIX = re.compile(
    r"^(?:(?:my|the|our|a|new|that|this|same)\b\s*)*(?:list (?:of|for|called|named) (?:the )?)?|\s*\b(?:check)?list$"
)
_AFTER_LIST_NOUN = re.compile(r"\b(?:check)?list\b\W+(.+)")


def split_items(text: str) -> list[str]:
    """Split `text` into items without determiners. A number, a compound or a task is never split."""
    text = text if is_task(text) else _REJECTED_ITEM.sub("", text)
    protected_ranges = [*_find_number_ranges(text), *(range(*match.span()) for match in _COMPOUND.finditer(text))]
    separators = [
        match
        for match in _SEPARATOR.finditer(text)
        if not any(match.start() in indices and match.end() in indices for indices in protected_ranges)
    ]
    items, start = [], 0
    for index, separator in enumerate(separators):
        end = separators[index + 1].start() if index + 1 < len(separators) else len(text)
        if not _continues_item(text[start : separator.start()], separator[0], text[separator.end() : end]):
            items.append(text[start : separator.start()])
            start = separator.end()
    return [item for part in (*items, text[start:]) if (item := _DETERMINER.sub("", part.strip()))]


def is_task(text: str) -> bool:
    """Return whether `text` is a verb with an object: "call Sam", but not "water bottle"."""
    verb, *objects = text.split() or [""]
    if not objects:
        return False
    if verb.lower() not in _TASK_VERBS:  # Only a verb, a function word or a quantity can precede a definite object.
        is_quantity = bool(NUMBER.find_spans([verb.lower()])) or verb.lower() in _PREDETERMINERS
        return objects[0] in DEFINITE_DETERMINERS and not (is_quantity or is_function_word(verb.lower()))
    return verb.lower() not in _NOUN_LIKE_VERBS or objects[0].lower() in _OBJECT_OPENERS or objects[0].istitle()


def normalize_list_name(text: str | None) -> str:
    """Return `text` in lowercase, without determiners or the noun "list"."""
    return re.sub(r"\bto[- ]?do'?s?$", "to-do", _LIST_NAME_AFFIX.sub("", (text or "").lower()))


def find_words_after_list_name(text: str | None) -> str:
    """Return the words of `text` that follow a complete list name: "in red" in "shopping list in red"."""
    return match[1] if (match := _AFTER_LIST_NOUN.search(normalize_list_name(text))) else ""


def find_implied_list_name(transcript: str) -> str | None:
    """Return "to-do" if `transcript` speaks of tasks."""
    return "to-do" if _TASK_NOUN.search(transcript) else None


def strip_item_descriptor(text: str, transcript: str = "") -> str:
    """Return "dentist" for "my dentist task", and "the rent" for the `text` "paid the rent" in "I paid the rent"."""
    if " " in text and re.search(rf"\bI(?:.ve| have)?(?: just)? {re.escape(text)}", transcript, re.IGNORECASE):
        text = text.partition(" ")[2]
    return _ITEM_DESCRIPTOR.sub("", text) or text


def parse_priority(text: str) -> str | None:
    """Return "high", "normal" or "low" if all of `text` names a priority."""
    return next((name for name, pattern in _PRIORITY_PATTERNS.items() if re.fullmatch(pattern, text.lower())), None)


def find_implied_priority(transcript: str) -> str | None:
    """Return the priority that a verb such as "prioritise" implies."""
    return ("low" if match["low"] else "high") if (match := _PRIORITY_VERB.search(transcript)) else None


def _continues_item(item: str, separator: str, conjunct: str) -> bool:
    """Return whether `conjunct` coordinates with a part of `item`, instead of being the next item."""
    item_words, conjunct_words = item.split(), conjunct.split()
    if not (item_words and conjunct_words) or separator.strip().lower() not in ("and", ",", ", and"):
        return False
    is_bare_conjunction = "," not in separator
    if is_task(conjunct):  # "wash and dry the car"
        return is_bare_conjunction and item.lower() in _TASK_VERBS - {"water", "paint"}
    are_names = item_words[-1].istitle() and conjunct_words[0].istitle()
    if is_task(item):
        return is_bare_conjunction or are_names
    return is_bare_conjunction and are_names and item_words[-2:-1] in (["for"], ["with"], ["from"], ["to"])


def _find_number_ranges(text: str) -> list[range]:
    words = list(re.finditer(r"\S+", text))
    return [
        range(words[span.start].start(), words[span.end - 1].end())
        for span in NUMBER.find_spans([word[0] for word in words])
        if "," not in text[words[span.start].end() - 1 : words[span.end - 1].start()]
    ]
