"""Spoken forms of abbreviations, units and symbols."""


def _parse_pairs(entries: str) -> dict[str, str]:
    return dict(entry.strip().split(" ", 1) for entry in entries.split(";"))


MONTHS = {
    name[:3]: name
    for name in (
        *("January", "February", "March", "April", "May", "June"),
        *("July", "August", "September", "October", "November", "December"),
    )
}
WEEKDAYS = _parse_pairs(
    """Mon Monday; Tue Tuesday; Tues Tuesday; Wed Wednesday; Weds Wednesday; Thu Thursday; Thur Thursday;
    Thurs Thursday; Fri Friday; Sat Saturday; Sun Sunday"""
)
STREET_TYPES = _parse_pairs(
    """St Street; Rd Road; Ave Avenue; Blvd Boulevard; Dr Drive; Ln Lane; Ct Court; Pl Place; Sq Square; Ter Terrace;
    Cres Crescent; Pkwy Parkway; Hwy Highway; Wy Way"""
)
# Regular expression alternations.
SOFTWARE_NAMES = (
    "python|ruby|perl|php|java|node|rust|swift|kotlin|django|react|qt|linux|kernel|ubuntu|debian|fedora|android"
    "|windows|macos|ios|git|gcc|cuda|section|chapter|figure"
)
# After these, "m" is "million" and not "meters".
COUNTED_NOUNS = (
    "people|users|customers|subscribers|followers|viewers|views|visitors|residents|inhabitants|citizens|voters|votes"
    "|fans|listeners|readers|players|passengers|tourists|workers|employees|jobs|students|children|adults|women|men"
    "|patients|cases|deaths|homes|households|cars|copies|downloads|units|shares|records|rows|tokens|parameters"
    "|dollars|euros|pounds|tons|tonnes|barrels|years"
)

# These precede a name, so their period never ends a sentence.
TITLES = _parse_pairs(
    """Dr Doctor; Mr Mister; Mrs Missus; Ms Miz; Mx Mix; Prof Professor; St Saint; Mt Mount; Ft Fort; Gen General;
    Sen Senator; Rep Representative; Gov Governor; Pres President; Capt Captain; Lt Lieutenant; Col Colonel;
    Sgt Sergeant; Rev Reverend; Fr Father; Hon Honourable"""
)
# These introduce a phrase, so their period never ends a sentence.
NON_FINAL_ABBREVIATIONS = _parse_pairs(
    "e.g for example; i.e that is; vs versus; approx approximately; cf compare; a.k.a also known as"
)
# These are abbreviations only before a number.
NUMBER_PREFIX_ABBREVIATIONS = _parse_pairs(
    "No number; no number; Vol volume; vol volume; Fig figure; Ch chapter; p page; pp pages; c circa; ca circa"
)
# The period of these may also end a sentence.
FINAL_ABBREVIATIONS = _parse_pairs(
    """etc et cetera; Jr Junior; Sr Senior; Inc Incorporated; Ltd Limited; Corp Corporation; Co Company;
    Dept Department; Ave Avenue; Rd Road; Blvd Boulevard; Apt Apartment; Ph.D P-H-D; misc miscellaneous"""
)

_SI_PREFIXES = _parse_pairs("n nano; µ micro; μ micro; m milli; c centi; d deci; k kilo; M mega; G giga; T tera")
# Each base unit, with the prefixes that are in use for it and spell no other word.
_SI_UNITS = {
    ("m", "meter"): "nµμmck",
    ("g", "gram"): "nµμmk",
    ("s", "second"): "nµμm",
    ("L", "liter"): "µμmcd",
    ("l", "liter"): "µμmcd",
    ("mol", "mole"): "nµμm",
    ("V", "volt"): "µμmk",
    ("W", "watt"): "µμmkMGT",
    ("Wh", "watt hour"): "kMGT",
    ("J", "joule"): "kMG",
    ("Ω", "ohm"): "kM",
    ("Pa", "pascal"): "kMG",
    ("Hz", "hertz/hertz"): "kMGT",
}

# Values are "singular", or "singular/plural" if the plural is not formed with -s.
UNITS = {
    prefix + symbol: "/".join(_SI_PREFIXES.get(prefix, "") + form for form in forms.split("/"))
    for (symbol, forms), prefixes in _SI_UNITS.items()
    for prefix in ("", *prefixes)
} | _parse_pairs(
    """mi mile; yd yard; ft foot/feet; mcg microgram; lb pound; lbs pound; oz ounce;
    fl\xa0oz fluid ounce; gal gallon; qt quart; tsp teaspoon;
    tbsp tablespoon; Tbsp tablespoon; h hour; hr hour; hrs hour; min minute; mins minute;
    sec second; secs second; wk week; wks week; yr year; yrs year;
    mph mile per hour/miles per hour; kph kilometer per hour/kilometers per hour; mpg mile per gallon/miles per gallon;
    rpm revolution per minute/revolutions per minute; bpm beat per minute/beats per minute;
    fps frame per second/frames per second; Mbps megabit per second/megabits per second;
    Gbps gigabit per second/gigabits per second; kB kilobyte; KB kilobyte; MB megabyte; GB gigabyte; TB terabyte;
    KiB kibibyte; MiB mebibyte; GiB gibibyte; TiB tebibyte; PB petabyte; µA microamp; μA microamp; mA milliamp;
    mAh milliamp hour; µF microfarad; μF microfarad; kN kilonewton; Nm newton meter; IU international unit;
    ppm part per million/parts per million; psi pound per square inch/pounds per square inch;
    mmHg millimeter of mercury/millimeters of mercury; cal calorie; kcal kilocalorie; dB decibel; hPa hectopascal;
    px pixel; ha hectare; ¢ cent; % percent/percent; ° degree;
    °C degree Celsius/degrees Celsius; °F degree Fahrenheit/degrees Fahrenheit"""
)

# Values are (unit, subunit worth 1/100).
CURRENCIES = {
    "$": ("dollar", "cent"),
    "USD": ("dollar", "cent"),
    "€": ("euro", "cent"),
    "EUR": ("euro", "cent"),
    "£": ("pound", "penny/pence"),
    "GBP": ("pound", "penny/pence"),
    "₹": ("rupee", "paisa/paise"),
    "¥": ("yen/yen", "sen/sen"),
}
MAGNITUDE_SUFFIXES = _parse_pairs("k thousand; K thousand; m million; M million; B billion; bn billion; T trillion")

SYMBOLS = _parse_pairs(
    """& and; + plus; − minus; × times; ÷ divided by; = equals; ≈ is about; ≠ is not; ± plus or minus; ≤ at most;
    ≥ at least; < less than; > more than; √ the square root of; π pi; ∞ infinity; @ at; % percent; ° degrees; → to;
    § section; № number"""
)

_GREEK_LETTERS = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu pi rho sigma tau phi chi psi omega"
_LAYOUT_COMMANDS = "left right big Big quad qquad displaystyle boxed vec mathbf"
LATEX_COMMANDS = (
    {spelling: name for name in _GREEK_LETTERS.split() for spelling in (name, name.title())}
    | dict.fromkeys(_LAYOUT_COMMANDS.split(), "")
    | _parse_pairs(
        """times ×; cdot ×; div ÷; pm ±; le ≤; leq ≤; ge ≥; geq ≥; ne ≠; neq ≠; approx ≈; infty ∞; sqrt √; to →;
        rightarrow →; Rightarrow implies; implies implies; equiv is equivalent to; sum the sum; prod the product;
        int the integral; sin sine; cos cosine; tan tangent; ln the natural log of; log log; cup union;
        cap intersection; forall for all; exists there exists; dots and so on; ldots and so on; cdots and so on"""
    )
)
