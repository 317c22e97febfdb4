"""Resolve the name of a town, state, country or time zone to its time zones."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from assistant.language.en.lexicon import make_word_set
from assistant.language.en.numbers import NUMBER
from assistant.language.en.phonetics import match_names
from assistant.language.en.resources import DATA_DIRECTORY

# Common names that GeoNames lacks or resolves to a less likely location.
_ZONE_ALIASES = {
    "UTC": "UTC|GMT|Greenwich Mean Time|Coordinated Universal Time|Zulu Time",
    "America/New_York": "Eastern Time|EST|EDT|the East Coast|New York|NYC|Washington|Washington DC|DC"
    "|New England|Georgia",
    "America/Chicago": "Central Time|CST|CDT|Midwest|Saint Paul",
    "America/Denver": "Mountain Time|MST|MDT",
    "America/Los_Angeles": "Pacific Time|PST|PDT|the West Coast|the Pacific Coast|LA|SF|Vegas|Silicon Valley|Bay Area"
    "|Los Angeles|Washington State|San Jose|Hollywood",
    "America/Halifax": "Atlantic Time|Nova Scotia|New Brunswick|Prince Edward Island",
    "America/Toronto": "Ontario|Quebec",
    "America/Winnipeg": "Manitoba",
    "America/Regina": "Saskatchewan",
    "America/Edmonton": "Alberta",
    "America/Vancouver": "British Columbia",
    "America/St_Johns": "Newfoundland",
    "America/Sao_Paulo": "Rio|Brasil",
    "America/New_York America/Chicago America/Denver America/Los_Angeles": "United States|US|USA|America|States",
    "Europe/London": "the UK|Britain|Great Britain|England|Scotland|Wales|Northern Ireland|BST|British Time",
    "Europe/Paris": "Central European Time|CET|CEST|French Time",
    "Europe/London Europe/Paris Europe/Athens": "Europe",
    "Europe/Athens": "Eastern European Time|EET|EEST|Greek Time",
    "Europe/Dublin": "Irish Time",
    "Europe/Amsterdam": "Holland|Dutch Time",
    "Europe/Berlin": "Cologne|Frankfurt|Nuremberg|München|German Time",
    "Europe/Zurich": "Geneva|Swiss Time",
    "Europe/Rome": "Venice|Florence|Sicily|Italian Time",
    "Europe/Madrid": "Seville|Ibiza|Majorca|Mallorca|Valencia|Spanish Time",
    "Atlantic/Canary": "Canary Islands|Tenerife",
    "Europe/Prague": "Czech Republic",
    "Europe/Kyiv": "Kiev",
    "Europe/Istanbul": "Türkiye",
    "Africa/Abidjan": "Côte d'Ivoire",
    "Atlantic/Cape_Verde": "Cape Verde|Cabo Verde",
    "Africa/Mbabane": "Swaziland",
    "Asia/Kolkata": "IST|Indian Time|Bombay|Bangalore|Calcutta|Madras|Goa|Kerala",
    "Asia/Tbilisi": "Republic of Georgia|Country of Georgia|Georgia the country",
    "Asia/Seoul": "Korea|Korean Time|KST",
    "Asia/Tokyo": "JST|Japanese Time",
    "Asia/Shanghai": "Peking|Tibet|Chinese Time",
    "Asia/Ho_Chi_Minh": "Saigon",
    "Asia/Makassar": "Bali",
    "Asia/Dubai": "UAE|Emirates",
    "Asia/Riyadh": "Mecca",
    "Asia/Yangon": "Burma",
    "Asia/Hebron": "Palestine",
    "Australia/Sydney": "New South Wales|AEST|AEDT",
    "Australia/Brisbane": "Queensland",
    "Australia/Melbourne": "Victoria",
    "Australia/Hobart": "Tasmania",
    "Australia/Adelaide": "South Australia",
    "Australia/Perth": "Western Australia",
    "Pacific/Honolulu": "Maui|Oahu|HST|Hawaiian Time",
    "America/Anchorage": "AKST|AKDT",
}
_NAME_AFFIXES = re.compile(r"^(?:the |city of |state of )+| (?:standard|daylight|summer|time|zone|timezone)\b")
UTC_OFFSET = re.compile(r"(?:utc|gmt) ?(\+|plus|-|minus) ?(\w+(?:\.\d+)?)(?::([0-5]\d))?", re.IGNORECASE)
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """what the is it time a of me us you your do have got tell give show know say check read i to can could please
        now right at moment current currently exact exactly local correct today and date day clock nice normal best""",
    )
)
# Names in the index that, before "time", are more likely ordinary words: "bath time", "reading time".
_ORDINARY_WORDS = make_word_set(
    "act bath bend best brick center christmas clay commonwealth derby easter enterprise hail home hub hue male man "
    "mango metro mission mobile nice normal north oral orange paradise reading rugby saga sale south split spring "
    "sunrise surprise temple tours tyre union university valley van wake west woodland"
)
# The letters that NFKD does not decompose into an ASCII letter and a diacritic.
_TRANSLITERATIONS = str.maketrans(
    {"ı": "i", "ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ə": "a", "æ": "ae", "œ": "oe", "þ": "th"}
)
_REFERENCE_DATE = datetime(2027, 1, 1)
_MAX_UNIFORM_OFFSETS = 2  # Texas and Spain have a second offset that few of their people use.
_MAX_FUZZY_CANDIDATES = 12  # The closest spellings, which are then compared phonetically.
_MIN_FUZZY_NAME_CHARS, _MAX_NAME_CHARS = 5, 100


@dataclass(frozen=True)
class Location:
    """A named location. `zones` is ordered by population, largest first."""

    name: str
    zones: tuple[tzinfo, ...]

    @property
    def has_uniform_time(self) -> bool:
        """Whether one zone stands for the location: at most one other zone has a different UTC offset."""
        return len({zone.utcoffset(_REFERENCE_DATE) for zone in self.zones}) <= _MAX_UNIFORM_OFFSETS


def find_location(name: str) -> Location | None:
    """Look up `name` as a UTC offset, an exact name, a town and region ("Portland, Maine"), then phonetically."""
    if offset := UTC_OFFSET.fullmatch(name.strip()):
        return _parse_fixed_offset(*offset.groups())
    key = _normalize_name(name)
    if len(key) > _MAX_NAME_CHARS:
        return None
    entry = _get_location_index().get(key) or _match_town_and_region(key) or _match_phonetically(key)
    return Location(entry[0], tuple(map(ZoneInfo, entry[1]))) if entry else None


def find_exact_location(name: str) -> Location | None:
    """Look up `name` in running text, where only an exact name that is not an ordinary word is evidence of a place."""
    key = _normalize_name(name)
    entry = None if key in _ORDINARY_WORDS else _get_location_index().get(key)
    return Location(entry[0], tuple(map(ZoneInfo, entry[1]))) if entry else None


def find_capitalized_locations(text: str) -> list[Location]:
    """Return the locations that runs of capitalized words in `text` name exactly, in order."""
    return list(filter(None, map(find_exact_location, re.findall(r"\b[A-Z]\w+(?: [A-Z]\w+)*", text))))


def find_locations(text: str) -> list[Location]:
    """Resolve a list such as "London and Tokyo", or return [] if any name is unknown.

    A known name that contains "and", such as "Trinidad and Tobago", is not split.
    """
    parts = [text] if _normalize_name(text) in _get_location_index() else re.split(r",? and (?:in )?", text)
    parts = [name for part in parts for name in ([part] if find_location(part) else part.split(", "))]
    locations = [location for part in parts if (location := find_location(part))]
    return locations if len(locations) == len(parts) else []


def extract_location(sentence: str) -> Location | None:
    """Return a location whose exact name occurs in `sentence` after "in" or before "time"."""
    words = re.sub(r"['’]s\b", "", sentence.lower()).replace(",", " ").split()
    for word_count in (3, 2, 1):
        for start in range(len(words) - word_count + 1):
            previous_words, next_words = (
                words[max(0, start - 1) : start],
                words[start + word_count : start + word_count + 2],
            )
            has_location_cue = previous_words in (["in"], ["on"], ["it"]) or bool(
                {"time", "timezone"} & set(next_words)
            )
            name = " ".join(words[start : start + word_count])
            # Check the index last: it loads slowly, and "what time is it" does not need it.
            if (
                has_location_cue
                and not _STOP_WORDS.issuperset(name.split())
                and _normalize_name(name) in _get_location_index()
            ):
                return find_location(name)
    return None


def _parse_fixed_offset(sign: str, hours: str, minutes: str | None) -> Location | None:
    hour_count = NUMBER.parse(hours)
    if hour_count is None or not 0 <= hour_count <= 14:
        return None
    offset = timedelta(hours=hour_count, minutes=int(minutes or 0))
    zone = timezone(offset if sign.lower() in ("+", "plus") else -offset)
    return Location(str(zone), (zone,))


type _LocationEntry = tuple[str, list[str]]  # The display name and IANA zone keys.


def _match_town_and_region(key: str) -> _LocationEntry | None:
    words = key.split()
    for split_index in range(1, len(words)):
        region = _get_region_index().get(" ".join(words[split_index:]))
        if region is None:
            continue
        town = _get_location_index().get(" ".join(words[:split_index]))
        return town if town and town[1][0] in region[1] else region
    return None


def _match_phonetically(key: str) -> _LocationEntry | None:
    from rapidfuzz import fuzz, process

    if len(key) < _MIN_FUZZY_NAME_CHARS:
        return None
    candidates = process.extract(
        key, list(_get_location_index()), scorer=fuzz.ratio, limit=_MAX_FUZZY_CANDIDATES, score_cutoff=70
    )
    matches = match_names(key, [name for name, _, _ in candidates if " " not in name or " " in key])
    return _get_location_index()[matches[0]] if matches else None


def _normalize_name(name: str) -> str:
    decomposed = unicodedata.normalize("NFKD", name.casefold().translate(_TRANSLITERATIONS))
    words = re.findall(r"\w+", re.sub(r"[.']", "", decomposed.encode("ascii", "ignore").decode()))
    return _NAME_AFFIXES.sub("", " ".join(words)).replace("saint ", "st ")


@cache
def _load_rows(row_type: str) -> list[tuple[list[str], list[str]]]:
    lines = (DATA_DIRECTORY / "places.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if line.startswith(row_type))
    return [(zones.split(), names.split("|")) for _, zones, names in rows]


@cache
def _get_alias_index() -> dict[str, _LocationEntry]:
    return {
        _normalize_name(name): (name, zones.split())
        for zones, names in _ZONE_ALIASES.items()
        for name in names.split("|")
    }


@cache
def _get_region_index() -> dict[str, _LocationEntry]:
    """Return the regions that can follow a town name. Here "LA" is Louisiana and "Washington" is the state."""
    regions: dict[str, _LocationEntry] = {}
    for zones, names in _load_rows("region"):
        for key in map(_normalize_name, names):  # Merge homonyms, such as the two Georgias.
            regions[key] = (names[0], zones + regions.get(key, ("", []))[1])
    return _get_alias_index() | regions


@cache
def _get_location_index() -> dict[str, _LocationEntry]:
    by_zone = {
        _normalize_name(name := zone.rpartition("/")[2].replace("_", " ")): (name, [zone])
        for zone in sorted(available_timezones())
        if zone.partition("/")[0] not in (zone, "Etc", "US", "Canada", "Brazil", "Mexico")
    }
    towns = {_normalize_name(name): (name, zones) for zones, names in _load_rows("town") for name in names}
    regions = {key: entry for key, entry in _get_region_index().items() if len(key) > 2}
    return by_zone | towns | regions | _get_alias_index()
