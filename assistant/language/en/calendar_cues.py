"""English words that qualify a calendar request. The string constants are regular expressions."""

import re
from datetime import timedelta
from enum import Enum, auto

from assistant.entities.clock_times import DayPart
from assistant.language.en.lexicon import extract_keywords, make_word_set, stem_word
from assistant.text.sentences import capitalize_first
from assistant.text.spelling import fold_letters

CALENDAR_NOUN = r"calend[ae]r|diary|agenda|schedule|planner|itinerary"
_EVENT_NOUN = r"meeting|appointment|event|engagement|stand.?up|interview|one.on.one|1:1"
TOPIC = (
    rf"{CALENDAR_NOUN}|{_EVENT_NOUN}|plans|reschedul|postpone|rearrange|call off|my \S+ o.clock"
    r"|(?:clear|free up) my (?:\w*day|morning|afternoon|evening)"
)

# "When is my dentist appointment?" is not among these, because a memory or a document may answer it too.
QUESTION_TOPIC = rf"{CALENDAR_NOUN}|(?:do i have|have i got)\b.*\b(?:{_EVENT_NOUN})|next (?:{_EVENT_NOUN})"

_RESERVATION = r".*\b(?:table|reservation|uber|taxi|cab|car|ride|train|flight|hotel|room for|ticket)s?\b"
_DAY_WORD = r"(?:\w+day|tomorrow|tonight|\d+(?:st|nd|rd|th))\b"
# The objects of other skills, unless the calendar is named too: "add buy an alarm clock to my calendar".
NO_OTHER_OBJECT = (
    r"^(?:(?=.*\b(?:calend[ae]r|diary))|(?!.*\b(?:alarms?|timers?|remind(?:ers?)?|wake|lists?|notes?|routines?"
    r"|e?mails?|inbox|volume|brightness|window|workspace|commands?|lessons?|trash|weather|forecast"
    r"|shut ?down|restart|reboot|screenshot)\b))"
)
REQUIRED_TO_LIST = rf"(?!i(?: have|'ve got| had| was)\b){NO_OTHER_OBJECT}"  # A statement is not a question.
_NO_REPORTED_CONTENT = (
    r"(?!.*\b(?:saying|stating|mentioning|explaining|that says|to say)\b)"  # "a line saying I'm free"
)
REQUIRED_TO_FIND = (
    rf"{NO_OTHER_OBJECT}{_NO_REPORTED_CONTENT}"
    r".*\b(?:free|busy|avail|gap|slot|open|room|space|clear|booked|fit|squeeze|spare|break|time"
    r"|window|hour|minutes|tied|can i|could i)"
)
REQUIRED_TO_ADD = (
    rf"{NO_OTHER_OBJECT}.*\b(?:{CALENDAR_NOUN}|{_EVENT_NOUN}|pencil|block|down for|in for|mark .* as"
    r"|(?:reserve|hold) .*(?:time|hour|minutes)"
    rf"|(?:add|put|book|set up|arrange|plan|create|have|got)\b(?!{_RESERVATION})"
    r".*\b(?:lunch|dinner|breakfast|brunch|coffee|drinks|call|catch.?up|sync|review|session|class|lesson|practice"
    r"|party|birthday|dentist|doctor|haircut|visit|workshop|offsite|vacation|holiday)"
    rf"|(?:add|set up|arrange|book(?!{_RESERVATION})|(?:put|stick|pop|slot)\b.* (?:in|down))\b"
    rf"(?=.*\b{_DAY_WORD})(?=.*\b(?:at|from|all day)\b))"
)

SERIES_SCOPE = (
    r"series|all(?![ -](?:hands|day))|every|everything|each|whole|entire|recurring|repeating"
    r"|always|from now on|going forward|permanently|for good"
)
OCCURRENCE_SCOPE = r"just|only|once|skip|(?:this|that|the|next|single) one|occurrence|instance"

_GENERIC_WORDS = make_word_set(
    "meeting meetings appointment appointments event events engagement engagements plan plans thing things stuff "
    "everything anything something entry entries item items calendar schedule commitments next first last upcoming "
    "one ones whole entire series recurring every other scheduled planned else"
)
# A title often omits these: "my call with Sam" may be "Sam / budget".
_OPTIONAL_WORDS = make_word_set("call session class visit chat date lesson catch up office weekly daily monthly")
_ONE_ON_ONE = re.compile(r"\b(?:1|one) ?(?::|-|-? ?(?:on|to) ?-?) ?(?:1|one)\b")
_PLURAL_OR_UNIVERSAL = re.compile(
    r"\b(?:all(?![ -](?:hands|day))|every|everything|anything|both|them"
    r"|meetings|appointments|events|plans|engagements)\b"
    r"|\b(?:clear|wipe|empty|free up)\b.*\b(?:calendar|schedule|diary|agenda|day|morning|afternoon|evening|\w+day|week)"
)
_NEXT = re.compile(r"\bnext\b(?! (?:week|weekend|month|year|\w+day|few|couple|\w+ (?:days|weeks|months))\b)")
_FIRST = re.compile(r"\b(?:first|earliest)\b(?! (?:of|thing)\b)|\bday (?:start|begin)|\bstart work\b")
_LAST = re.compile(
    r"\bdone with\b|\b(?:last|final|latest)\b(?! (?:week|weekend|month|year|night|\w+day|for)\b|$)"
    r"|\b(?:day|i) (?:end|finish|done)"
)
_REMAINING = re.compile(r"\b(?:left|else|rest|remaining|remainder|later|more|still|upcoming|coming up)\b")
_UPCOMING = re.compile(r"\b(?:upcoming|coming up|future|ahead|soon)\b")
_WEEK = re.compile(r"\bweek")
_SERIES = re.compile(r"\b(?:series|from now on|going forward)\b")
_END = re.compile(r"\b(?:end|finish) (?:at|time|\w+ (?:minutes?|hours?))\b|\bextend\b.* (?:until|till|to)\b")
_OPEN_ENDED_RANGE = re.compile(
    r"\b(?:from|starting|as of) (?!(?:\w+ ){1,2}(?:calendar|schedule|diary|agenda)\b|.*\b(?:to|until|till|through)\b)"
    r"|\bonwards?\b"
)
_SHIFT_VERB = re.compile(r"\b(?:move|push|shift|delay|postpone|bump|bring|earlier|later)\b")
_SHARED_WITH_REMINDERS = re.compile(r"^(?!.*(?:remind|alert)).*\b(?:coming up|scheduled)\b")
_ONE_ANAPHOR = re.compile(r"\b(?:the \w+|that|this) one\b")
_WHEN = re.compile(r"\b(?:when|what time)\b")
_PAST = re.compile(r"\b(?:did|was|were|had)\b")
_CANCEL_VERB = re.compile(r"\b(?:cancel|call off|skip)")
_EARLIER = re.compile(r"\b(?:earlier|sooner|forward|(?<!stand[ -])(?<!catch[ -])up|shorten|shorter|cut|trim|early)\b")
_LATER = re.compile(r"\b(?:later|back|by|delay|postpone|push|extend|longer|lengthen|out|another|extra|add)\b")
_ABSOLUTE_LENGTH = re.compile(r"\b(?:shorten|extend|lengthen|cut|trim)\b(?!.*\bby\b).*\bto\b")
_ALL_DAY_TITLE = re.compile(
    r"\b(?:birthday|anniversary|holiday|vacation|day off|out of office|leave|deadline)\b(?! (?:party|dinner|lunch))"
)
_TITLE_DAY_PARTS = {
    re.compile(r"\b(?:dinner|supper|drinks|party|movies?|cinema|concert|theat(?:er|re)|gig|night)\b"): DayPart.EVENING,
    re.compile(r"\bbreakfast\b"): DayPart.BREAKFAST,
}
_TITLE_PREFIX = re.compile(
    r"^(?:(?:in|up|out|off|down|that|for) )*(?:(?:i have|i've got|me) )?(?:(?:a|an|the|my|another|some) )?"
    r"(?:new )?(?:(?:(?:calendar )?(?:event|entry)|time) (?:for|to|about) (?:(?:a|an|the|my) )?"
    r"|(?:calendar )?(?:event|entry|meeting|appointment) (?:called|named|titled) )?",
    re.IGNORECASE,
)
_PLACEHOLDER_TITLE = re.compile(
    r"(?:calendar )?(?:event|entry|item)|something|time|it|this|that|calendar|", re.IGNORECASE
)
_BLOCK_VERB = re.compile(r"\b(?:block|busy|reserve|hold|keep)\b")
_UNQUALIFIED_CALENDAR = make_word_set("own main default google outlook apple icloud personal")


class Position(Enum):
    NEXT = auto()
    FIRST = auto()
    LAST = auto()


class Detail(Enum):
    """What a question asks about an event, other than its start."""

    LOCATION = re.compile(r"\bwhere\b|\blocation\b|\b(?:which|what) room\b|\baddress\b")
    GUESTS = re.compile(r"\bwho\b|\battendees\b|\bguests\b")
    COUNTDOWN = re.compile(r"\bhow (?:long|much time|many \w+)\b.*\b(?:until|till|before)\b|\bhow soon\b")
    DURATION = re.compile(r"\bhow long\b")


def find_position(transcript: str) -> Position | None:
    patterns = {Position.NEXT: _NEXT, Position.FIRST: _FIRST, Position.LAST: _LAST}
    return next((position for position, pattern in patterns.items() if pattern.search(transcript.lower())), None)


def find_detail(transcript: str) -> Detail | None:
    return next((detail for detail in Detail if detail.value.search(transcript.lower())), None)


def is_plural_request(transcript: str) -> bool:
    return bool(_PLURAL_OR_UNIVERSAL.search(transcript.lower()))


def asks_for_remaining(transcript: str) -> bool:
    return bool(_REMAINING.search(transcript.lower()))


def asks_for_upcoming(transcript: str) -> bool:
    return bool(_UPCOMING.search(transcript.lower()))


def asks_when(transcript: str) -> bool:
    """Return whether `transcript` asks for the time of one event."""
    return bool(_WHEN.search(transcript.lower())) and not is_plural_request(transcript)


def asks_for_week(transcript: str) -> bool:
    return bool(_WEEK.search(transcript.lower()))


def names_series(transcript: str) -> bool:
    """Unlike "all" and "every", these words cannot quantify the events of one day."""
    return bool(_SERIES.search(transcript.lower()))


def has_one_anaphor(transcript: str) -> bool:
    """Return whether "the first one" refers to the events of the last reply, rather than to the day's first."""
    return bool(_ONE_ANAPHOR.search(transcript.lower()))


def names_end(transcript: str) -> bool:
    return bool(_END.search(transcript.lower()))


def count_named_months(transcript: str, duration: timedelta) -> int:
    """Return the number of calendar months that `duration` stands for, or 0 if it was given in other units."""
    for word, days, months in (("month", 30, 1), ("year", 365, 12)):
        if word in transcript.lower() and not duration % timedelta(days):
            return duration // timedelta(days) * months
    return 0


def is_open_ended_range(transcript: str) -> bool:
    """Return True for "from next week" and "from Monday onwards", but not for "from Monday to Friday"."""
    return bool(_OPEN_ENDED_RANGE.search(transcript.lower()))


def has_shift_verb(transcript: str) -> bool:
    return bool(_SHIFT_VERB.search(transcript.lower()))


def is_shared_with_reminders(transcript: str) -> bool:
    """Return whether a question such as "what's coming up?" lists the reminders only if there is no calendar."""
    return bool(_SHARED_WITH_REMINDERS.search(transcript.lower()))


def is_past_tense(transcript: str) -> bool:
    return bool(_PAST.search(transcript.lower()))


def has_topic(transcript: str) -> bool:
    return re.search(rf"\b(?:{TOPIC})", transcript.lower()) is not None


def names_calendar(transcript: str) -> bool:
    return re.search(rf"\b(?:{CALENDAR_NOUN})", transcript.lower()) is not None


def has_cancel_verb(transcript: str) -> bool:
    """Unlike "delete" and "remove", these verbs cannot refer to a file or a note."""
    return bool(_CANCEL_VERB.search(transcript.lower()))


def has_block_verb(transcript: str) -> bool:
    return bool(_BLOCK_VERB.search(transcript.lower()))


def parse_change_sign(transcript: str) -> int:
    """Return -1 for "earlier" or "shorter", 1 for "later" or "longer", and 0 if the value is absolute."""
    text = transcript.lower()
    return 0 if _ABSOLUTE_LENGTH.search(text) else -1 if _EARLIER.search(text) else int(bool(_LATER.search(text)))


def is_all_day_title(title: str) -> bool:
    return bool(_ALL_DAY_TITLE.search(title.lower()))


def infer_day_part(title: str) -> DayPart | None:
    """Return the part of the day that disambiguates the hour in "dinner at seven"."""
    return next((part for pattern, part in _TITLE_DAY_PARTS.items() if pattern.search(title.lower())), None)


def is_unqualified_calendar(name: str) -> bool:
    """Return whether `name`, as in "my Google calendar", may mean the user's calendar in general."""
    return name.lower() in _UNQUALIFIED_CALENDAR


def make_title(text: str) -> str:
    """Return "Lunch with Ann" for "a lunch with Ann", and "" if `text` names nothing: "an event"."""
    title = _TITLE_PREFIX.sub("", text.strip() + " ", count=1).strip()
    return "" if _PLACEHOLDER_TITLE.fullmatch(title) else capitalize_first(title)


def add_guest(text: str | None, guest: str) -> str:
    """Rejoin a title that the time has split: "a meeting tomorrow with Priya"."""
    return f"{make_title(text or '') or 'Meeting'} with {guest}"


def extract_terms(text: str) -> set[str]:
    """Return the stems by which an event's text is matched."""
    return {stem_word(word) for word in _extract_words(text)}


def list_search_queries(name: str) -> list[dict[str, str]]:
    """Return the queries for `name`, strictest first. Each maps a stem to a substring of every word with that stem.

    The list is empty if `name` is generic: "my meeting".
    """
    words = [word for word in _extract_words(name) if word not in _GENERIC_WORDS]
    word_lists = dict.fromkeys((tuple(words), tuple(word for word in words if word not in _OPTIONAL_WORDS)))
    return [{stem_word(word): _get_fragment(word) for word in word_list} for word_list in word_lists if word_list]


def remove_generic_words(name: str) -> str:
    """Return "dentist" for "dentist appointment"."""
    return " ".join(word for word in name.split() if word.lower() not in _GENERIC_WORDS)


def strip_one_anaphor(answer: str) -> str:
    """Return "3 pm" for "the 3 pm one"."""
    return re.sub(r"^(?:the )?(?:one )?| one$", "", answer.rstrip(".!"))


def _extract_words(text: str) -> list[str]:
    return extract_keywords(_ONE_ON_ONE.sub(" 1on1 ", fold_letters(text)))


def _get_fragment(word: str) -> str:
    """The last letter of a stem may be absent from its words: "parti", "party"."""
    return "" if word[0].isdigit() else stem_word(word)[:-1]
