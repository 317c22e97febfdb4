"""Search the venue databases, and word the reply about a venue. A booking is simulated and has no effect."""

import re
import zlib
from collections.abc import Mapping, Sequence

from assistant.evaluation.multiwoz.corpus import Venue
from assistant.skills.api import Context, HarkenError, NoSettings, Plan

VENUE_SLOT = "venue"  # In an action: the name or the train ID of the offered venue.

_REQUEST_PATTERNS = {
    attribute: re.compile(rf"\b(?:{pattern})", re.IGNORECASE)
    for attribute, pattern in {
        "phone": r"(?:tele)?phone|contact|(?:their|its|the) number(?! of)",
        "postcode": r"post ?code|postal|zip",
        "address": r"address|located|location|where is",
        "entrance_fee": r"fee\b|cost|admission|how much",
        "price": r"price|cost|how much",
        "duration": r"travel time|how long|duration",
    }.items()
}


def is_match(venue: Venue, constraints: Mapping[str, str | None]) -> bool:
    """A train matches if it leaves no earlier than `leave_at`, and arrives no later than `arrive_by`."""

    def meets_constraint(name: str, value: str) -> bool:
        actual = venue.get(name, "")
        return actual >= value if name == "leave_at" else actual <= value if name == "arrive_by" else actual == value

    return all(meets_constraint(name, value) for name, value in constraints.items() if value is not None)


def get_venue_id(venue: Venue) -> str:
    """A train's ID is unique only together with its day, route and time."""
    return venue.get("name") or " ".join(venue[name] for name in ("train_id", "day", "departure", "leave_at"))


def find_venues(venues: Sequence[Venue], name: str | None = None, **constraints: str | None) -> list[Venue]:
    """A `name` overrides the other constraints. Raises HarkenError if nothing matches."""
    if not (matches := [venue for venue in venues if is_match(venue, {"name": name} if name else constraints)]):
        raise HarkenError("I found nothing like that.")
    return matches


def plan_offer(ctx: Context[NoSettings], venue: Venue, summary: str, booking: Sequence[str | None] = ()) -> Plan:
    """Offer `venue` with `summary` and the attributes that the user asks for. Book it if `booking` is complete."""
    details = [
        f"The {name.replace('_', ' ')} is {venue[name]}."
        for name, pattern in _REQUEST_PATTERNS.items()
        if name in venue and pattern.search(ctx.heard)
    ]
    slots = {VENUE_SLOT: get_venue_id(venue)}
    if booking and all(booking):
        slots["reference"] = f"{zlib.crc32(repr((slots, booking)).encode()):08X}"
        details.append(f"Your reference is {slots['reference']}.")
    return Plan(" ".join([summary, *details]), slots=slots, offers={"name": venue["name"]} if "name" in venue else {})
