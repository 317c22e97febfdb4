"""Decide whether a sentence for Home Assistant may operate an access device: a door, gate, garage, lock or alarm.

The verb is irrelevant: to Home Assistant, "turn off" unlocks a lock and "set to 100 percent" opens a gate.
"""

import re
from collections.abc import Sequence

from assistant.builtin_skills.common.http import ResponseModel

_ACCESS_DOMAINS = {"lock", "alarm_control_panel"}
_ACCESS_CLASSES = {"door", "garage", "gate"}
_READ_ONLY_DOMAINS = {"sensor", "binary_sensor", "person", "zone", "sun", "weather", "device_tracker", "update"}
_APPLIANCE_DOMAINS = {"light", "fan", "climate", "media_player", "vacuum", "humidifier"}
# An entity in these domains may be a relay for a door opener, or may run actions on one.
_GENERIC_DOMAINS = {"switch", "button", "input_boolean", "input_button", "script", "scene", "automation"}

_ACCESS_NOUNS = r"(?:(?:front|back|side|trap|patio|garage) ?)?doors?|gates?|garages?|alarms?|security|barriers?"
# Unlike those nouns, these never describe an appliance's location.
_LOCK_TERMS = re.compile(r"\b(?:un|pad|dead|dis)?(?:lock|bolt|latch|arm)(?:s|es|ed|ing)?\b")
_APPLIANCE = (
    r"(?:lights?|lighting|lamps?|bulbs?|fans?|heat(?:ers?|ing)?|radiators?|thermostats?|air con\w*|a ?c|temperature"
    r"|brightness|\w*humidi\w+|blinds?|curtains?|shades?|awnings?|vacuum|hoover|sprinklers?|tv|television|kettle"
    r"|coffee (?:machine|maker))"
)
_SAFE_TARGET = re.compile(
    rf"\b(?:{_APPLIANCE}|plugs?|sockets?|outlets?|scene|warm(?:er)?|cool(?:er)?|cold(?:er)?|dark(?:er)?|brighter)\b"
)
_CLAUSE_BREAK = re.compile(r"[,;.!?]\s|\b(?:and|then|also|plus)\b", re.IGNORECASE)

_QUESTION = re.compile(r"(?:is|are|was|were|did|has|have|which|what|how)\b")
_PAST_ACTION = re.compile(r"^(?:did|have) (?:i|we|anyone|someone) (?:(?:remember|forget) to )?\w+")
_EMBEDDED_ORDER = re.compile(
    r"\b(?:you|about|possible|chance|please|if|so|but|unlock|disarm|to \w+|(?:do|can|could|should|would) (?:i|we)"
    r"|turn(?:ing)? (?:on|off)"
    r"|(?:open|clos|shut|(?:un)?lock|(?:dis)?arm|rais|lower|lift|turn|switch|set|put|start|stop|run|activat)"
    r"(?:e|\w?ing)? (?:the|my|our|all|it|them|up|every\w*))\b"
)


class _Attributes(ResponseModel):
    friendly_name: object = None
    device_class: object = None
    entity_id: object = None  # The members of a group or scene.


class Entity(ResponseModel):
    """One element of the response to GET /api/states. Integrations may put any JSON value in an attribute."""

    entity_id: str
    attributes: _Attributes = _Attributes()

    @property
    def domain(self) -> str:
        return self.entity_id.partition(".")[0]

    @property
    def name(self) -> str:
        return _normalize_text(str(self.attributes.friendly_name or self.entity_id.partition(".")[2]))


def is_status_question(sentence: str) -> bool:
    """Return whether `sentence` only asks for state, unlike "How about opening the gate?"."""
    text = _normalize_text(sentence)
    if not _QUESTION.match(text) or _CLAUSE_BREAK.search(sentence.strip()):
        return False
    return not _EMBEDDED_ORDER.search(_PAST_ACTION.sub("", text))


def mentions_access_device(sentence: str) -> bool:
    """Return whether `sentence` names an access device by its type. This needs no request."""
    text = _normalize_text(sentence)
    return bool(_LOCK_TERMS.search(text)) or _is_target(_ACCESS_NOUNS, text)


def may_target_access_device(sentence: str, entities: Sequence[Entity] | None) -> bool:
    """Return whether `sentence` may operate an access device among `entities`, which is None if the lookup failed.

    The REST API lists neither aliases nor areas, so a clause with no recognized safe target counts as a match.
    """
    controllable = [entity for entity in entities or () if entity.domain not in _READ_ONLY_DOMAINS and entity.name]
    access_ids = {entity.entity_id for entity in controllable if _is_access_device(entity)}
    if entities is not None and not access_ids:
        return False
    access_ids |= {entity.entity_id for entity in controllable if _has_member(entity, access_ids)}
    safe_entities = [entity for entity in controllable if entity.entity_id not in access_ids]
    text = _normalize_text(sentence)
    appliance_names = [entity.name for entity in safe_entities if entity.domain in _APPLIANCE_DOMAINS]
    for name in (entity.name for entity in controllable if entity.entity_id in access_ids):
        remainder = f" {text} "
        for longer_name in (other for other in appliance_names if name in other and name != other):
            remainder = remainder.replace(f" {longer_name} ", " light ")
        if _is_target(re.escape(name), remainder):
            return True
    clauses = filter(None, map(_normalize_text, _CLAUSE_BREAK.split(sentence)))
    return not all(
        clause == "please"
        or _SAFE_TARGET.search(clause)
        or any(f" {entity.name} " in f" {clause} " for entity in safe_entities)
        for clause in clauses
    )


def _normalize_text(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _is_target(pattern: str, text: str) -> bool:
    """Return whether `pattern` occurs other than as an appliance's location: "garage lights", "fan in the garage"."""
    prefix = rf"(?:(?:{pattern}) )+{_APPLIANCE}"
    suffix = rf"{_APPLIANCE} (?:on |off )?(?:in|at|by) (?:the |my )?(?:{pattern})"
    return bool(re.search(rf"\b(?:{pattern})\b", re.sub(rf"\b(?:{prefix}|{suffix})\b", " ", text)))


def _is_access_device(entity: Entity) -> bool:
    device_class = entity.attributes.device_class
    if entity.domain in _ACCESS_DOMAINS or str(device_class) in _ACCESS_CLASSES:
        return True
    if entity.domain == "cover":  # With no device class, only its name can show that it is a blind.
        return not device_class and not _SAFE_TARGET.search(entity.name)
    return entity.domain in _GENERIC_DOMAINS and mentions_access_device(entity.entity_id.partition(".")[2])


def _has_member(entity: Entity, entity_ids: set[str]) -> bool:
    members = entity.attributes.entity_id
    return isinstance(members, list) and not entity_ids.isdisjoint(map(str, members))
