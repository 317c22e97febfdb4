"""Verbalization of digits that are not quantities: codes, addresses, network addresses and versions.

The words before such digits often decide their type, and may lie in an earlier TTS chunk.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from assistant.language.en.tts_lexicon import COUNTED_NOUNS, SOFTWARE_NAMES, STREET_TYPES, UNITS
from assistant.language.en.tts_numbers import UNIT_PATTERN, spell_digits, spell_number

MAX_CUE_CHARS = 80

_START = r"(?<![\w.,$€£¥/-])"
_END = r"(?![\w%°]|[.,:/]\d)"
_UNIT_NAME = "|".join(sorted({form.split()[0] for forms in UNITS.values() for form in forms.split("/")}))
_NOT_MEASURE = rf"{_END}(?! (?:{UNIT_PATTERN}|(?:{_UNIT_NAME})s?|{COUNTED_NOUNS}|\w+illion|times)\b)"
_NOT_QUANTITY = rf"{_NOT_MEASURE}(?! (?!(?:is|was|as|has)\b)[a-z]+s\b)"  # No plural noun follows.
_CODE_NOUN = (
    r"pin|(?:pass|post|zip)?code|zip|otp|cvv|password|combination|ext\.?|extension|id|isbn|phone|mobile|fax|tel\.?"
    r"|(?:account|card|order|tracking|serial|reference|confirmation|booking|policy|ticket|routing|cell|security"
    r"|(?:tele)?phone|my|your|his|her|their|['’]s) (?:number|#)"
)
_CODE_CUE = (
    rf"(?i:\b(?:{_CODE_NOUN})(?: number)?(?:(?: (?:for|of|on|to)(?: [\w'’-]+,?){{1,4}})?(?::| (?:is|was|to|as)))?"
    r"(?: now| still)?|\b(?:call|dial|text|ring)(?:(?: \w+){0,2} (?:at|on))?) ?#?"
)
_LOCATION_CUE = (
    r"(?i:\b(?:flat|apartment|apt|unit|suite|ste|room|seat|gate|platform|terminal|row|block|building|route|flight"
    r"|highway|class|exit)\.?) (?:number |#)?"
)
_PROPER_NOUN_CUE = r"[a-z,] [A-Z]\w+,? "  # Capitalized inside a sentence.
_VERSION_CUE = (
    rf"(?:(?i:\b(?:versions?(?: is| was)?|release|{SOFTWARE_NAMES})) |\b[A-Za-z]+[a-z][A-Z]\w* |[a-z] [A-Z][a-z]+ )"
    r"(?:[\d.]+(?:, |,? (?:and|or|to|through) ))*"
)
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"

type _RewriteFunction = Callable[..., str]


@dataclass(frozen=True)
class _Rule:
    pattern: re.Pattern[str]
    cue: re.Pattern[str]  # Must match the end of the text before `pattern`.
    rewrite: _RewriteFunction

    def replace_match(self, preceding_text: str, match: re.Match[str]) -> str:
        context = preceding_text + match.string[max(match.start() - MAX_CUE_CHARS, 0) : match.start()]
        return self.rewrite(*match.groups("")) if self.cue.search(context[-MAX_CUE_CHARS:]) else match[0]


_RULES: list[_Rule] = []


def verbalize_identifiers(line: str, preceding_text: str = "") -> str:
    if any(map(str.isdecimal, line)):
        for rule in _RULES:
            line = rule.pattern.sub(partial(rule.replace_match, preceding_text), line)
    return line


def _register_rule(pattern: str, cue: str = "") -> Callable[[_RewriteFunction], _RewriteFunction]:
    """Return a decorator that registers a function of the groups of `pattern`. Rules apply in definition order."""

    def register_function(rewrite: _RewriteFunction) -> _RewriteFunction:
        _RULES.append(_Rule(re.compile(pattern), re.compile(rf"(?:{cue})\Z"), rewrite))
        return rewrite

    return register_function


def _spell_characters(text: str) -> str:
    """Piper reads a lone "A" as the article."""
    return " ".join(spell_digits(character) or character.upper().replace("A", "eigh") for character in text)


def _spell_in_pairs(digits: str) -> str:
    """Spell a label as it is said: "two twenty-one", "one oh five", "sixteen hundred"."""
    if len(digits) > 4 or digits.startswith("0"):
        return spell_digits(digits)
    if len(digits) <= 2 or digits.endswith("000"):
        return spell_number(digits)
    hundreds, remainder = divmod(int(digits), 100)
    ending = "hundred" if not remainder else f"{'oh ' if remainder < 10 else ''}{spell_number(remainder)}"
    return f"{spell_number(hundreds)} {ending}"


@_register_rule(rf"(?<![\w.])((?:{_OCTET}\.){{3}}{_OCTET})(?::(\d{{1,5}})|/(\d\d?))?(?!\w|\.\d)", r"(?<![Vv]ersion )")
def _verbalize_ipv4_address(address: str, port: str, prefix_length: str) -> str:
    octets = (spell_digits(octet) if len(octet) == 3 else spell_number(octet) for octet in address.split("."))
    return " dot ".join(octets) + (port and _verbalize_port(port)) + (prefix_length and f" slash {prefix_length}")


@_register_rule(rf":(\d{{2,5}}){_END}", r"\b(?:localhost|\w+\.[a-z]{2,6})")
def _verbalize_port(port: str) -> str:
    return f", port {_spell_in_pairs(port)}"


@_register_rule(
    r"(?i)(?<![\w:])((?:[\da-f]{1,4}:){5,7}[\da-f]{1,4}|(?=[\w:]{0,40}\d)(?=[\w:]{0,35}::)[\da-f:]{3,39})\b"
)
def _verbalize_hexadecimal_address(address: str) -> str:
    return " ".join("colon" if part == ":" else _spell_characters(part) for part in re.findall(r":|\w+", address))


@_register_rule(
    rf"{_START}(\d{{1,5}})([A-Za-z]?) (?:([NSEW])\.? )?((?:(?:[A-Z][a-z'’]+|\d+(?:st|nd|rd|th)) ){{1,3}})"
    rf"({'|'.join([*STREET_TYPES, *STREET_TYPES.values()])})\b(?:\.(?=,| [a-z\d]))?",
    r"(?<!\b[Ii]n )",
)
def _verbalize_street_address(number: str, letter: str, direction: str, name: str, street_type: str) -> str:
    direction = {"N": "North", "S": "South", "E": "East", "W": "West", "": ""}[direction]
    parts = (
        _spell_in_pairs(number),
        _spell_characters(letter),
        direction,
        name + STREET_TYPES.get(street_type, street_type),
    )
    return " ".join(filter(None, parts))


@_register_rule(rf"(?<!\w)(\d{{1,4}})([A-Z]|[a-f]){_END}", _LOCATION_CUE)
@_register_rule(rf"(?<!\w)(\d{{3,4}})(){_NOT_QUANTITY}", _LOCATION_CUE)
def _verbalize_location_label(number: str, letter: str) -> str:
    return f"{_spell_in_pairs(number)} {_spell_characters(letter)}".rstrip()


@_register_rule(r"\b([A-Z]{1,2}\d[A-Z\d]?) (\d[A-Z]{2}|\d[A-Z]\d)\b(?<![KMGT]B)")
def _verbalize_postcode(outward_code: str, inward_code: str) -> str:
    return f"{_spell_characters(outward_code)}, {_spell_characters(inward_code)}"


@_register_rule(rf"{_START}(\+?)(1?)(\d{{3}}) ?(\d{{3}}) ?(\d{{4}})(?<!0000){_NOT_QUANTITY}", r"(?<!\d )(?<!= )")
@_register_rule(rf"{_START}()(\d{{4}})[ -](\d{{4}})[ -](\d{{4}})[ -](\d{{4}})(?<!20\d\d|19\d\d){_END}")
@_register_rule(rf"{_START}()(\d{{5}})-(\d{{4}}){_END}")
@_register_rule(rf"{_START}(\+)(\d{{8,15}}){_END}")
@_register_rule(rf"{_START}()(\d{{5}}){_NOT_QUANTITY}", rf", [A-Z]{{2}},? |{_PROPER_NOUN_CUE}")
@_register_rule(rf"{_START}()(\d{{3,12}})(?= (?:is|was) (?:your|the|my) (?:\w+ )?(?i:{_CODE_NOUN})\b)")
@_register_rule(
    rf"{_START}()(?=[\d -]{{3}})(?!\d\d?\b(?![ -]\d))(\d{{1,20}}(?:[ -]\d{{2,8}}){{0,5}}){_NOT_QUANTITY}", _CODE_CUE
)
def _verbalize_code(plus_sign: str, *groups: str) -> str:
    return "plus " * len(plus_sign) + ", ".join(map(spell_digits, re.findall(r"\d+", " ".join(groups))))


@_register_rule(rf"{_START}(\d{{1,4}}\.(?:\d{{1,3}}|x)){_NOT_MEASURE}", _VERSION_CUE)
@_register_rule(rf"(?<=\bv)(\d{{1,4}}\.\d{{1,3}}){_END}")
def _verbalize_version(version: str) -> str:
    major, minor = version.split(".")
    return f" {spell_number(major)} point {minor if minor == 'x' else _spell_in_pairs(minor)}"
