"""The five MultiWOZ domains, declared through the skill API."""

from typing import Annotated

from assistant.evaluation.multiwoz.corpus import DOMAINS, Venue
from assistant.evaluation.multiwoz.ontology import Ontology
from assistant.evaluation.multiwoz.venues import find_venues, plan_offer
from assistant.skills.api import Ask, Context, Missing, NoSettings, Plan, Skill

Ctx = Context[NoSettings]

TAXI_PHONE = "07700900123"  # In the range that is reserved for fiction.


def declare_skills(types: Ontology) -> dict[str, Skill[NoSettings]]:
    """Return the skills by domain, without example dialogues."""
    skills, databases = {domain: Skill(domain, NoSettings) for domain in DOMAINS}, types.databases

    @skills["attraction"].command("find", read_only=True)
    def find_attraction(
        ctx: Ctx,
        name: Annotated[str, types.names["attraction"]] | None = None,
        type: Annotated[str, types.attraction_type] | None = None,
        area: Annotated[str, types.area] | None = None,
    ) -> Plan:
        """Find an attraction."""
        venue = find_venues(databases["attraction"], name, type=type, area=area)[0]
        return plan_offer(ctx, venue, _describe_venue(venue))

    @skills["hotel"].command("find", read_only=True)
    def find_hotel(
        ctx: Ctx,
        name: Annotated[str, types.names["hotel"]] | None = None,
        type: Annotated[str, types.hotel_type] | None = None,
        area: Annotated[str, types.area] | None = None,
        pricerange: Annotated[str, types.price] | None = None,
        stars: Annotated[str, types.count] | None = None,
        parking: Annotated[str, types.parking] | None = None,
        internet: Annotated[str, types.internet] | None = None,
        day: Annotated[str, types.day] | None = None,
        people: Annotated[str, types.count] | None = None,
        stay: Annotated[str, types.count] | None = None,
    ) -> Plan:
        """Find a place to stay."""
        facilities = {"stars": stars, "parking": parking, "internet": internet}
        venue = find_venues(databases["hotel"], name, type=type, area=area, pricerange=pricerange, **facilities)[0]
        return plan_offer(ctx, venue, _describe_venue(venue), booking=(day, people, stay))

    @skills["restaurant"].command("find", read_only=True)
    def find_restaurant(
        ctx: Ctx,
        name: Annotated[str, types.names["restaurant"]] | None = None,
        food: Annotated[str, types.food] | None = None,
        area: Annotated[str, types.area] | None = None,
        pricerange: Annotated[str, types.price] | None = None,
        day: Annotated[str, types.day] | None = None,
        people: Annotated[str, types.count] | None = None,
        time: Annotated[str, types.time] | None = None,
    ) -> Plan:
        """Find a restaurant."""
        venue = find_venues(databases["restaurant"], name, food=food, area=area, pricerange=pricerange)[0]
        return plan_offer(ctx, venue, _describe_venue(venue), booking=(day, people, time))

    @skills["taxi"].command("find", read_only=True)
    def find_taxi(
        ctx: Ctx,
        departure: Annotated[str, types.place, Ask("Where from?")],
        destination: Annotated[str, types.place, Ask("Where to?")],
        leave_at: Annotated[str, types.time] | None = None,
        arrive_by: Annotated[str, types.time] | None = None,
    ) -> Plan:
        """Find a taxi."""
        if not (leave_at or arrive_by):
            raise Missing("leave_at", "When do you want to leave?")
        return Plan(f"A taxi will take you from {departure} to {destination}. Its phone number is {TAXI_PHONE}.")

    @skills["train"].command("find", read_only=True)
    def find_train(
        ctx: Ctx,
        departure: Annotated[str, types.station, Ask("Where from?")],
        destination: Annotated[str, types.station, Ask("Where to?")],
        day: Annotated[str, types.day, Ask("On which day?")],
        leave_at: Annotated[str, types.time] | None = None,
        arrive_by: Annotated[str, types.time] | None = None,
        people: Annotated[str, types.count] | None = None,
    ) -> Plan:
        """Find a train."""
        route = {"departure": departure, "destination": destination, "day": day}
        trains = find_venues(databases["train"], None, **route, leave_at=leave_at, arrive_by=arrive_by)
        same_day_trains = [train for train in trains if train["leave_at"] < train["arrive_by"]] or trains
        train = (max if arrive_by and not leave_at else min)(same_day_trains, key=lambda train: train["leave_at"])
        summary = f"{train['train_id']} leaves at {train['leave_at']} and arrives at {train['arrive_by']}."
        return plan_offer(ctx, train, summary, booking=(people,))

    return skills


def _describe_venue(venue: Venue) -> str:
    return f"I suggest {venue['name']}, at {venue['address']}."
