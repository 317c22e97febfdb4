"""The grammar of the time zone that follows a clock time: "Pacific", "CET", "New York time", "UTC+2"."""

from assistant.entities.grammar import (
    Rule,
    followed_by,
    map_sequence,
    match_any,
    match_phrases,
    match_words,
    not_followed_by,
)
from assistant.language.en.numbers import SIGNED_AMOUNT, SMALL_INTEGER, restrict_range
from assistant.language.en.places import find_exact_location

LOCAL_ZONE = ""
AMBIGUOUS_ZONE = "?"  # A region that has several zones, or an offset that no IANA zone expresses.
_MAX_NAME_WORDS = 4


def _find_zone(name: str) -> str | None:
    location = find_exact_location(name)
    if location is None:
        return None
    return str(location.zones[0]) if location.has_uniform_time else AMBIGUOUS_ZONE


_UTC = "utc|gmt"
NAMED_ZONE = match_any(
    # The sign of an Etc/GMT zone is inverted.
    map_sequence(_UTC, "+|plus", restrict_range(SMALL_INTEGER, 0, 14), convert=lambda hours: f"Etc/GMT-{hours}"),
    map_sequence(_UTC, "-|minus", restrict_range(SMALL_INTEGER, 0, 12), convert=lambda hours: f"Etc/GMT+{hours}"),
    map_sequence(_UTC, "+|-|plus?", SIGNED_AMOUNT, convert=lambda _: AMBIGUOUS_ZONE),
    map_sequence(_UTC, followed_by("+|-|plus|minus"), convert=lambda: AMBIGUOUS_ZONE),
    map_sequence(_UTC, not_followed_by("+|-|plus|minus"), convert=lambda: "UTC"),
    match_phrases(
        {
            "est|edt|et|eastern": "America/New_York",
            "cst|cdt|ct|central": "America/Chicago",
            "mst|mdt|mt": "America/Denver",
            "pst|pdt|pt|pacific": "America/Los_Angeles",
            "bst": "Europe/London",
            "cet|cest": "Europe/Paris",
            "eet|eest": "Europe/Athens",
            "ist": "Asia/Kolkata",
            "jst": "Asia/Tokyo",
            "aest|aedt": "Australia/Sydney",
            "local|my|our time": LOCAL_ZONE,
        }
    ),
)
_PLACE_NAME = match_words(lambda word: word != "time", _MAX_NAME_WORDS)
ZONE_OF_PLACE: Rule[str] = map_sequence(_PLACE_NAME, convert=_find_zone)
# The name is looked up last, so that the index is loaded only if "time" follows.
PLACE_TIME_ZONE: Rule[str] = map_sequence("in? us?", _PLACE_NAME, "local? time", convert=_find_zone)
