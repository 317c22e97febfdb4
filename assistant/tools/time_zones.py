"""Correct the time zones in a generated call. A small model does not know which zone a city is in."""

import zoneinfo

from assistant.language.en import tool_cues
from assistant.language.en.places import find_capitalized_locations
from assistant.tools.specs import ToolCall, split_identifier


def resolve_time_zones(call: ToolCall, request: str, earlier_text: str) -> ToolCall:
    """If the text names as many zones as `call` takes, use those. A zone in `earlier_text` is the source."""
    names = [name for name in call.tool.required_parameters if "timezone" in split_identifier(name).replace(" ", "")]
    if not (call.tool.server and names):
        return call
    requested_zones = _find_zones(request)
    earlier_zones = _find_zones(earlier_text) if len(requested_zones) == len(names) - 1 else []
    zones = list(dict.fromkeys([*earlier_zones, *requested_zones]))
    if len(zones) != len(names):
        return call
    if earlier_zones:
        return ToolCall(call.tool, call.arguments | dict(zip(names, zones, strict=True)))
    unused_zones = (zone for zone in zones if zone not in call.arguments.values())
    corrections = {name: next(unused_zones) for name in names if call.arguments[name] not in zones}
    return ToolCall(call.tool, call.arguments | corrections)


def _find_zones(text: str) -> list[str]:
    """Return the IANA names in `text` or, if it has none, the zones of the places that it names."""
    if names := tool_cues.find_time_zone_names(text):
        return [name for name in dict.fromkeys(names) if name in zoneinfo.available_timezones()]
    locations = find_capitalized_locations(tool_cues.mask_literals(text))
    return list(dict.fromkeys(str(location.zones[0]) for location in locations if location.has_uniform_time))
