"""Number verbalization: times, dates, money, measures, ranges, fractions, years and telephone numbers."""

import re
from collections.abc import Callable
from unicodedata import normalize

from assistant.language.en.tts_lexicon import COUNTED_NOUNS, CURRENCIES, MAGNITUDE_SUFFIXES, MONTHS, UNITS

_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_MAX_CARDINAL_DIGITS = 15  # Longer numbers are read digit by digit.

_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_TOKEN_START = r"(?<![\w.])"
_MERIDIEM = r"[ap](?:\.m\b(?:\.(?! [A-Z]|$))?|m\b)|[AP](?:\.M\b(?:\.(?! [A-Z]|$))?|M\b)"
_MONTH = "|".join(f"{name}|{short}t?\\b\\.?" for short, name in MONTHS.items())
UNIT_PATTERN = "|".join(re.escape(unit).replace("\xa0", r"\.? ") for unit in sorted(UNITS, key=len, reverse=True))
_CURRENCY = "|".join(map(re.escape, CURRENCIES))
_SCALE = rf" (?:thousand|million|billion|trillion)\b|(?:{'|'.join(MAGNITUDE_SUFFIXES)})\b"

type _RewriteFunction = Callable[..., str]
_REWRITE_RULES: list[tuple[re.Pattern[str], _RewriteFunction]] = []


def verbalize_numbers(line: str) -> str:
    if not any(map(str.isnumeric, line)):
        return line
    for pattern, rewrite in _REWRITE_RULES:
        line = pattern.sub(lambda match, rewrite=rewrite: rewrite(*match.groups()), line)  # type: ignore[misc]
    return line


def _register_rewrite(pattern: str) -> Callable[[_RewriteFunction], _RewriteFunction]:
    """Return a decorator that registers a function of the groups of `pattern`. Rules apply in definition order."""

    def register_function(rewrite: _RewriteFunction) -> _RewriteFunction:
        _REWRITE_RULES.append((re.compile(pattern), rewrite))
        return rewrite

    return register_function


def spell_number(number: int | str, form: str = "cardinal") -> str:
    from num2words import num2words  # Imported lazily: it loads sixty languages.

    return str(num2words(int(number), to=form)).replace(",", "")


def spell_digits(digits: str) -> str:
    return " ".join(_DIGIT_NAMES[int(digit)] for digit in digits if digit.isdecimal())


def _spell_cardinal(number: str) -> str:
    integer_part, _, decimals = number.replace(",", "").partition(".")
    is_code = len(integer_part) > _MAX_CARDINAL_DIGITS + 6 * ("," in number) or (
        len(integer_part) > 1 and integer_part[0] == "0"
    )
    integer_text = spell_digits(integer_part) if is_code or not integer_part else spell_number(integer_part)
    return f"{integer_text} point {spell_digits(decimals)}".strip() if decimals else integer_text


def _inflect_noun(forms: str, count: str) -> str:
    singular, _, plural = forms.partition("/")
    return singular if count == "1" else plural or f"{singular}s"


def _expand_month(name: str) -> str:
    return MONTHS[name[:3]]


@_register_rewrite(r"(\d?) ?([¼-¾⅐-⅞])")
def _expand_vulgar_fraction(integer_part: str, fraction: str) -> str:
    return f"{integer_part} " + normalize("NFKC", fraction).replace("⁄", "/")


@_register_rewrite(r"(?<![\w-])(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?:(T)|\b)")
def _expand_iso_date(year: str, month: str, day: str, time_separator: str | None) -> str:
    return f"{list(MONTHS.values())[int(month) - 1]} {int(day)}, {year}{' at ' if time_separator else ''}"


@_register_rewrite(r"(?<![\w/])([0-3]?\d)/([0-3]?\d)/(\d{4})\b")
def _expand_slashed_date(first: str, second: str, year: str) -> str:
    month, day = (int(first), int(second)) if int(first) <= 12 else (int(second), int(first))
    return _expand_iso_date(year, str(month), str(day), None) if 1 <= month <= 12 else f"{first} {second} {year}"


@_register_rewrite(
    rf"{_TOKEN_START}(\+\d{{1,3}}(?:[ -]\(?\d{{1,5}}\)?){{2,5}}"  # international
    r"|(?:1-)?(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}|\d{3}-(?!\d\d00)\d{4}"  # North American
    r"|0\d{2,4}(?: \d{3,6}){1,2})(?!\d)"
)
def _verbalize_phone_number(number: str) -> str:
    return "plus " * number.startswith("+") + ", ".join(map(spell_digits, re.findall(r"\d+", number)))


@_register_rewrite(rf"{_TOKEN_START}(?:(\d{{1,3}})d ?)?(\d{{1,3}})h ?(\d\d?)(?:m(?:ins?)?(?: ?(\d\d?)s)?|(?<=h\d\d))\b")
@_register_rewrite(rf"{_TOKEN_START}(\d{{1,3}})d ?(\d\d?)h()()\b(?! ?\d)")
@_register_rewrite(rf"{_TOKEN_START}(?<!h )()()(\d{{1,3}})m ?(\d\d?)s\b")
@_register_rewrite(rf"{_TOKEN_START}(?<!h )()()(\d{{1,3}})m()(?= (?:ago|left|remaining|late|early|timer|break)\b)")
def _expand_duration(*counts: str | None) -> str:
    units = zip(counts, ("day", "hour", "minute", "second"), strict=True)
    return " ".join(f"{int(count)} {_inflect_noun(unit, count.lstrip('0'))}" for count, unit in units if count)


@_register_rewrite(r"\b([01])s and ([01])s\b")
def _verbalize_bits(first: str, second: str) -> str:
    return f"{spell_digits(first)}s and {spell_digits(second)}s"


@_register_rewrite(r"\b24/7\b")
def _verbalize_twenty_four_seven() -> str:
    return "twenty-four seven"


@_register_rewrite(
    rf"(\d(?: ?(?:{_MERIDIEM}|°[CF]?|%))?)(?:[-–]| – |(?<=[mM.]) - | - (?=\d\d?:))(?=(?:{_CURRENCY})?\d)"
)
def _verbalize_range(lower_bound: str) -> str:
    return f"{lower_bound} to "


@_register_rewrite(rf"(?<![\w)%])[-−](?=(?:{_CURRENCY})?\.?\d)|(?<=\d )[-−](?= \d)")
def _verbalize_minus() -> str:
    return "minus "


@_register_rewrite(
    rf"(?<![\w:.])([01]?\d|2[0-4])(?::([0-5]\d)(?::([0-5]\d))?|(?:\.([0-5]\d))?(?= ?(?:{_MERIDIEM})))"
    rf"(?![\d:]\d|\d)(?: ?({_MERIDIEM}))?( o'clock)?"
)
def _verbalize_time(
    hour: str, minute: str | None, second: str | None, dotted_minute: str | None, meridiem: str | None, _: str | None
) -> str:
    minutes = int(minute or dotted_minute or 0)
    parts = [spell_number(hour)]
    if minutes:
        parts.append(f"oh {spell_number(minutes)}" if minutes < 10 else spell_number(minutes))
    elif not meridiem:
        parts = ["midnight"] if int(hour) % 24 == 0 else [*parts, "o'clock" if int(hour) <= 12 else "hundred"]
    if meridiem:
        parts.append("A-M" if meridiem[0] in "aA" else "P-M")
    if second and int(second):
        parts.append(f"and {spell_number(second)} {_inflect_noun('second', str(int(second)))}")
    return " ".join(parts)


@_register_rewrite(rf"\b({_MONTH}) ([0-3]?\d)(?:st|nd|rd|th)?(?: to ([0-3]?\d)(?:st|nd|rd|th)?)?\b(?![.,]\d)")
def _verbalize_month_and_day(month: str, day: str, last_day: str | None) -> str:
    return f"{_expand_month(month)} " + " to ".join(
        spell_number(day_number, "ordinal") for day_number in (day, last_day) if day_number
    )


@_register_rewrite(rf"(\b[Tt]he )?{_TOKEN_START}([0-3]?\d)(?:st|nd|rd|th)? (?:of )?({_MONTH})(?!\w)")
def _verbalize_day_and_month(article: str | None, day: str, month: str) -> str:
    return f"{article or 'the '}{spell_number(day, 'ordinal')} of {_expand_month(month)}"


@_register_rewrite(rf"\b({_MONTH})(?= \d{{4}})")
def _expand_month_before_year(month: str) -> str:
    return _expand_month(month)


@_register_rewrite(
    rf"(?:\b(?:US|[AC]))?({_CURRENCY}) ?({_NUMBER})({_SCALE})?(?: to \1?({_NUMBER})({_SCALE})?)?"
    r"(?: (?:dollars|euros|pounds|USD)\b)?"
)
def _verbalize_money(
    sign: str, amount: str, scale: str | None, max_amount: str | None = None, max_scale: str | None = None
) -> str:
    unit, subunit = CURRENCIES[sign]
    if max_amount:
        return f"{_spell_scaled_amount(amount, scale)} to {_verbalize_money(sign, max_amount, max_scale)}"
    integer_part, _, cents = amount.partition(".")
    if scale or len(cents) not in (0, 2):
        return f"{_spell_scaled_amount(amount, scale)} {_inflect_noun(unit, '')}"
    parts = [(integer_part, unit)] if integer_part.strip("0") or not cents.strip("0") else []
    parts += [(cents.lstrip("0"), subunit)] if cents.strip("0") else []
    return " and ".join(f"{_spell_cardinal(count or '0')} {_inflect_noun(noun, count)}" for count, noun in parts)


@_register_rewrite(rf"{_TOKEN_START}({_NUMBER})({_SCALE})? ?({_CURRENCY})(?!\w)")
def _verbalize_money_with_trailing_symbol(amount: str, scale: str | None, sign: str) -> str:
    return _verbalize_money(sign, amount, scale)


def _spell_scaled_amount(amount: str, scale: str | None) -> str:
    return (
        f"{_spell_cardinal(amount)} {MAGNITUDE_SUFFIXES.get(scale, scale.strip())}"
        if scale
        else _spell_cardinal(amount)
    )


@_register_rewrite(rf"{_TOKEN_START}({_NUMBER})([mMB])(?= (?:[a-z]+ )?(?<!of )(?<!for )(?:{COUNTED_NOUNS})\b)")
@_register_rewrite(rf"(?:(?<=population of )|(?<=population is ))({_NUMBER})([mMB])\b")
def _verbalize_count(amount: str, scale: str) -> str:
    return _spell_scaled_amount(amount, scale)


@_register_rewrite(r"(?<![\w'’])(['’]\d0|\d{3}0|(?<=the )\d0|(?<=his |her )\d0|(?<=their )\d0)['’]?s\b")
def _verbalize_decade(year: str) -> str:
    return re.sub(r"y$", "ie", spell_number(year.lstrip("'’"), "year")) + "s"


@_register_rewrite(r"""\b(\d)['′] ?(\d\d?)(?:["″]|'')""")
def _verbalize_height(feet: str, inches: str) -> str:
    return f"{feet} foot {inches}"


@_register_rewrite(
    rf"(\b(?:an?|\d+) )?{_TOKEN_START}((?:\d+/)?(?:{_NUMBER}))(-| ?)"
    rf"(sq\.? )?({UNIT_PATTERN})([²³]|\^[23])?(?:/({UNIT_PATTERN})(²)?)?(?![\w'’]|-\w|\.\w)"
)
def _verbalize_measure(
    prefix: str | None,
    count: str,
    separator: str,
    square_prefix: str | None,
    unit: str,
    exponent: str | None,
    denominator_unit: str | None,
    squared: str | None,
) -> str:
    # "A 5 km run" and "1/2 tsp" are singular.
    is_singular = separator == "-" or (prefix or "").startswith("a") or ("/" in count and not prefix)
    dimension = "square " if square_prefix or (exponent and exponent[-1] in "²2") else "cubic " if exponent else ""
    text = f"{prefix or ''}{count} {dimension}"
    text += _inflect_noun(UNITS[re.sub(r"\.? ", "\xa0", unit)], "1" if is_singular else count)
    return (
        text
        + (f" per {_inflect_noun(UNITS.get(denominator_unit, denominator_unit), '1')}" if denominator_unit else "")
        + (" squared" if squared else "")
    )


@_register_rewrite(rf"(?:{_TOKEN_START}(\d+) )?(?<![\w./])(\d{{1,3}})/(\d{{1,3}})(?![\d/]|\.\d)")
def _verbalize_fraction(integer_part: str | None, numerator: str, denominator: str) -> str:
    prefix = f"{integer_part} " if integer_part else ""
    if int(denominator) == 10 or (numerator, denominator) in (("4", "5"), ("5", "5")):
        return f"{prefix}{numerator} out of {denominator}"
    if not 0 < int(numerator) < int(denominator) or (int(denominator) > 16 and numerator != "1"):
        return f"{prefix}{numerator} over {denominator}"
    denominator_name = {2: "half", 4: "quarter"}.get(int(denominator)) or spell_number(
        denominator, "ordinal"
    ).removeprefix("one ")
    count = ("an" if denominator_name[0] == "e" else "a") if integer_part and numerator == "1" else numerator
    return f"{prefix}{'and ' if integer_part else ''}{count} {_inflect_noun(denominator_name, numerator)}"


@_register_rewrite(r"(?<=\d)[eE]([-+]?)(\d{1,3})\b")
def _expand_scientific_notation(sign: str, exponent: str) -> str:
    return f" times 10^{sign.strip('+')}{int(exponent)}"


@_register_rewrite(r"\^\(?(-|minus )?(\d{1,9})\)?|(⁻)?([⁰¹²³⁴-⁹]{1,9})")
def _verbalize_exponent(
    minus: str | None, exponent: str | None, superscript_minus: str | None, superscript: str | None
) -> str:
    exponent = ("minus " if minus or superscript_minus else "") + normalize("NFKC", exponent or superscript or "")
    return {"2": " squared", "3": " cubed"}.get(exponent, f" to the power of {exponent}")


@_register_rewrite(r"(?<=\d) ?(x|/|:) ?(?=\d)|(?<=\d)x\b")
def _verbalize_infix_symbol(sign: str | None) -> str:
    return {"x": " by ", "/": " divided by ", ":": " to ", None: " times"}[sign]


@_register_rewrite(r"([#~]) ?(?=\d)")
def _verbalize_prefix_symbol(sign: str) -> str:
    return "number " if sign == "#" else "about "


@_register_rewrite(rf"{_TOKEN_START}(\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}})(?:st|nd|rd|th)\b")
def _verbalize_ordinal(number: str) -> str:
    return spell_number(number.replace(",", ""), "ordinal")


@_register_rewrite(
    rf"{_TOKEN_START}(?<!\d,)(1\d{{3}}|20\d\d)(?![\w]|[.,]\d| (?!was|is|has|as\b)(?:[a-z]+s|people|feet|percent)\b)"
)
@_register_rewrite(r"(?:(?<=\b[Ii]n |\b[Bb]y )|(?<=\b[Ss]ince |\b[Uu]ntil ))(1\d{3}|20\d\d)(?= [a-z])")
def _verbalize_year(year: str) -> str:
    return spell_number(year, "year").replace("oh-", "oh ")


@_register_rewrite(rf"{_TOKEN_START}({_NUMBER})(k|M|B|bn)\b")
def _verbalize_magnitude_suffix(amount: str, scale: str) -> str:
    return (
        _spell_scaled_amount(amount, scale)
        if "." in amount or scale in ("k", "bn") or (len(amount) > 2 and scale == "M")
        else f"{amount} {scale}"
    )


@_register_rewrite(r"(?<![\d.])(\d+(?:\.\d+){2,})")
def _verbalize_version(number: str) -> str:
    return " " + " point ".join(map(_spell_cardinal, number.split(".")))


@_register_rewrite(rf"([^\W\d]?)((?!(?<=[\w.])\.)(?:{_NUMBER}))(?=([^\W\d]?))")
def _verbalize_cardinal(letter_before: str, number: str, letter_after: str) -> str:
    return f"{letter_before}{' ' if letter_before else ''}{_spell_cardinal(number)}{' ' if letter_after else ''}"
