"""The slot types of the five domains, built from the venue databases."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from assistant.entities.clock_times import ClockTime
from assistant.entities.dates import WEEKDAYS
from assistant.entities.grammar import map_sequence
from assistant.evaluation.multiwoz.corpus import Databases
from assistant.language.en.clock_times import EXPLICIT_TIME
from assistant.language.en.entity_grammar import build_grammar
from assistant.language.en.numbers import SMALL_INTEGER
from assistant.nlu.catalog import Catalog
from assistant.nlu.slot_types import EntitySlot

NO_PREFERENCE_LABELS = ("dontcare", "don't care", "dont care", "do n't care", "do nt care", "does not care")

_ALIASES = {
    "centre": ["center", "central", "downtown", "city centre", "center of town"],
    "north": ["northern"],
    "south": ["southern"],
    "east": ["eastern"],
    "west": ["western"],
    "cheap": ["cheaper", "cheaply", "inexpensive", "budget", "affordable"],
    "moderate": ["moderately", "moderately priced", "mid range", "medium"],
    "expensive": ["upscale", "high end", "pricey", "fancy"],
    "guesthouse": ["bed and breakfast"],
    "mutliple sports": ["multiple sports", "multi sport", "sports"],  # The database's spelling.
    "nightclub": ["club", "nightlife"],
    "swimmingpool": ["pool", "swimming", "swim"],
    "concerthall": ["concert"],
    "boat": ["boating"],
    "architecture": ["architectural"],
    "theatre": ["theater"],
    "cinema": ["movie"],
    "asian oriental": ["asian", "oriental"],
    "north american": ["american"],
}
# The words that people omit from the name of a venue or a station.
_OPTIONAL_NAME_PART = re.compile(
    r"^(?:the )?(?:restaurant|hotel|london|cambridge(?: and)?) "
    r"| (?:hotel|restaurant|guest house|bed and breakfast|house|lodge|cambridge|city centre|airport|new street|museum"
    r"|gallery|theatre|cinema|country park|swimming pool|cuisine|noodle bar|and bar|church|takeaway)$"
    r"| (?:of|and|by) .*"
)
_MIN_ALIAS_LENGTH = 4


def _format_clock(clock: ClockTime) -> str | None:
    return None if clock.is_invalid or clock.minute < 0 else f"{clock.hour:02}:{clock.minute:02}"


class Ontology:
    def __init__(self, databases: Databases, extra_foods: Iterable[str]) -> None:
        """`extra_foods` are cuisines that users ask for, although no restaurant serves them."""
        self.databases = databases
        names = {domain: self._list_values("name", domain) for domain in ("attraction", "hotel", "restaurant")}
        stations = self._list_values("departure", "train") + self._list_values("destination", "train")
        places = [*(name for domain_names in names.values() for name in domain_names), *stations]
        aliases = _derive_aliases(places, reserved={*_ALIASES, *self._list_values("food", "restaurant")})
        self.names = {domain: Catalog(domain_names, aliases) for domain, domain_names in names.items()}
        self.station, self.place = Catalog(stations, aliases), Catalog(places, aliases)
        self.area = Catalog(self._list_values("area", *names), _ALIASES)
        self.price = Catalog(self._list_values("pricerange", "hotel", "restaurant"), _ALIASES)
        self.food = Catalog([*self._list_values("food", "restaurant"), *extra_foods], _ALIASES)
        self.hotel_type = Catalog(self._list_values("type", "hotel"), _ALIASES)
        self.attraction_type = Catalog(self._list_values("type", "attraction"), _ALIASES)
        self.parking = Catalog(["yes", "no"], {"yes": ["parking", "free"]})
        self.internet = Catalog(["yes", "no"], {"yes": ["internet", "wifi", "wireless", "free"]})
        self.day = Catalog(day.lower() for day in WEEKDAYS)
        self.count = EntitySlot(build_grammar(SMALL_INTEGER), "a number", str)
        self.time = EntitySlot(build_grammar(map_sequence(EXPLICIT_TIME, convert=_format_clock)), "a time of day")

    def _list_values(self, attribute: str, *domains: str) -> list[str]:
        venues = (venue for domain in domains for venue in self.databases[domain])
        return sorted({venue[attribute] for venue in venues if attribute in venue})


def _derive_aliases(names: Iterable[str], reserved: set[str]) -> Mapping[str, list[str]]:
    """Return the short forms of each name that no other name shares: "gonville" for "gonville hotel"."""
    short_forms = {
        name: {name, _OPTIONAL_NAME_PART.sub("", name)}
        | {name[: match.start()] + name[match.end() :] for match in _OPTIONAL_NAME_PART.finditer(name)}
        for name in names
    }
    counts = Counter(form for forms in short_forms.values() for form in forms)
    return {
        name: [form for form in sorted(forms - reserved) if counts[form] == 1 and len(form) >= _MIN_ALIAS_LENGTH]
        for name, forms in short_forms.items()
    }
