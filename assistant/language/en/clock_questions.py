"""Analyze a question about the time or the date: its places, the direction of a conversion, and unknown words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from assistant.entities.datetimes import Moment
from assistant.entities.grammar import EntitySpan
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.durations import DURATION
from assistant.language.en.entity_normalizer import scan_tokens
from assistant.language.en.lexicon import OPENING_FILLERS, extract_keywords, make_word_set
from assistant.language.en.numbers import NUMBER, ORDINAL
from assistant.language.en.places import Location, find_exact_location
from assistant.language.en.recurrences import RECURRENCE
from assistant.text.tokens import get_token_texts

# The content words that do not change the meaning of a question, besides those of the skill's examples.
_QUESTION_WORDS = frozenset(OPENING_FILLERS.split("|")) | make_word_set(
    """able according actual advise area back calendar city clock confirm convert converted count countdown currently
    dates difference different display equal equals equivalent exact fall falls forget forgot going gone good happen
    hear home inform kindly location march may december july august minus morning need number o'clock offset own
    passed place plus precise precisely present presently provide quick quickly really remain remaining remains remind
    report see sleep sleeps soon speak standard state sure thank thanks times timezone todays town turn want
    wanna whats wondering zone zones til daylight summer mean means make makes relative compared versus vs lands
    applicable calender comes contains country found given gonna include information located mention mind minute
    needing search share telling uses + -"""
)
_MAX_PLACE_WORDS = 4
_LOCAL_PLACE = re.compile(r"here|(?:for|to) (?:me|us)|(?:in|to) local|(?:my|our|local) (?:time|timezone)|where i am")
_DISTANT_PLACE = re.compile(r"(?<!\bare )(?<!\bis )\b(?:there|their time)\b(?! (?:is|are)\b)", re.IGNORECASE)
_CONDITION_WORDS, _QUESTION_OPENERS = {"when", "if"}, {"what", "what's", "how", "then"}
_COUNTED_DAYS = re.compile(
    r"\b(?:how many|number of) (?:more )?((?:work(?:ing)?|business|week|school) ?days|weekends"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days)\b",
    re.IGNORECASE,
)

type _PlaceSpan = EntitySpan[Location | None]  # None is the user's own location.


@dataclass(frozen=True)
class ZoneConversion:
    """`time` in `origin`, to be expressed in `target`. A location of None is the user's own."""

    time: Moment | None = None
    origin: Location | None = None
    target: Location | None = None


@dataclass(frozen=True)
class CountedDays:
    """The kind of day that a question counts, and the rest of the question."""

    noun: str
    weekdays: tuple[int, ...]
    remainder: str


def refers_to_previous_place(question: str) -> bool:
    return _DISTANT_PLACE.search(question) is not None


def find_unknown_words(question: str, known_words: frozenset[str], slot_texts: Iterable[str]) -> list[str]:
    """Return the content words of `question` that are not in a value, a place, `slot_texts` or `known_words`."""
    words = _scan_words(question)
    known_words = known_words.union(_QUESTION_WORDS, *map(_scan_words, slot_texts))
    indices = {
        index
        for index, word in enumerate(words)
        if extract_keywords(word) and not {word, word.removesuffix("'s")} & known_words
    }
    for find_spans in (MOMENT.find_spans, DURATION.find_spans, NUMBER.find_spans, ORDINAL.find_spans, _find_places):
        if indices:  # The index of places loads slowly, and most questions do not need it.
            indices -= {index for span in find_spans(words) for index in range(span.start, span.end)}
    return [words[index] for index in sorted(indices)]


def parse_conversion(question: str, previous_place: Location | None) -> ZoneConversion | None:
    """Parse a question that has a clock time and one or two places. `previous_place` is the referent of "there"."""
    words = _scan_words(question)
    time_span = next((span for span in MOMENT.find_spans(words) if span.value.clock), None)
    if time_span is None:
        return None
    places = _find_places(words)
    if previous_place and refers_to_previous_place(question) and not any(place.value for place in places):
        index = next(index for index, word in enumerate(words) if word in ("there", "their"))
        places = sorted([*places, EntitySpan(index, index + 1, previous_place)], key=lambda place: place.start)
    time, origin_span = time_span.value, _select_origin(words, time_span, places)
    targets = [place for place in places if place is not origin_span]
    if len(targets) > 1 or not (places or time.zone):
        return None
    origin = origin_span.value if origin_span else None
    is_zone_target = bool(targets) and time_span.start <= targets[0].start < time_span.end
    if time.zone and not is_zone_target and (origin is None or time.zone.startswith("Etc/")):
        origin = Location(time.zone, (ZoneInfo(time.zone),)) if origin_span is None or origin else None
    return ZoneConversion(replace(time, zone=None), origin, targets[0].value if targets else None)


def parse_counted_days(question: str) -> CountedDays | None:
    """Parse "how many working days", "how many Fridays" or "how many weekends" in `question`."""
    match = _COUNTED_DAYS.search(question)
    recurrence = RECURRENCE.parse(match[1]) if match else None
    if not (match and recurrence):
        return None
    remainder = question[match.end() :]
    if match[1].lower() == "weekends":
        return CountedDays("weekend", recurrence.weekdays[:1], remainder)
    noun = match[1][:-1].capitalize() if len(recurrence.weekdays) == 1 else "working day"
    return CountedDays(noun, recurrence.weekdays, remainder)


def _scan_words(text: str) -> tuple[str, ...]:
    return get_token_texts(scan_tokens(text))


def _find_places(words: Sequence[str]) -> list[_PlaceSpan]:
    """Return the longest place name at each position, from left to right."""
    places: list[_PlaceSpan] = []
    for start in range(len(words)):
        if places and start < places[-1].end:
            continue
        for end in range(min(len(words), start + _MAX_PLACE_WORDS), start, -1):
            name = " ".join(words[start:end]).removesuffix("'s")
            is_local = _LOCAL_PLACE.fullmatch(name)
            is_candidate = not is_local and (extract_keywords(name) or name == "the us")
            location = find_exact_location(name) if is_candidate else None
            if is_local or location:
                places.append(EntitySpan(start, end, location))
                break
    return places


def _select_origin(words: Sequence[str], time: EntitySpan[Moment], places: list[_PlaceSpan]) -> _PlaceSpan | None:
    """Return the place in which `time` is given, or None if the question names only the target."""
    for place in places:  # "3 pm Sydney time", "3 pm here"
        if (
            time.start < place.start <= time.end
            and words[place.start - 1] != "in"
            and words[place.start] not in ("in", "to")
        ):
            return place
    clause_start = next((index for index in range(time.start, -1, -1) if words[index] in _CONDITION_WORDS), None)
    if clause_start is not None:  # "when it's 9 am in Tokyo"
        clause_end = next(
            (index for index in range(time.end, len(words)) if words[index] in _QUESTION_OPENERS), len(words)
        )
        return next((place for place in places if clause_start < place.start < clause_end), None)
    if len(places) == 1:
        return None
    return next((place for place in places if place.start > time.start), None)
