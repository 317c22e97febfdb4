"""The English that surrounds a sum or a unit conversion."""

import re

from assistant.language.en.lexicon import OPENING_FILLERS, make_word_set

# Keywords that frame a question without changing its answer.
CARRIER_WORDS = frozenset(OPENING_FILLERS.split("|")) | make_word_set(
    """answer approximately arithmetic ask back big calculate calculation change check cold come comes compute
    conversion convert converted converts curious each equal equals equivalent evaluate exactly express expressed
    far fast favor favour figure find fit fits get give gives go goes got heavy help high hot instead kindly large
    let like make makes math maths mean meant mind need no number one oven out pay person problem put question quick
    quickly real recipe remind result roughly same share show solution solve sorry sum sums tall temperature thank
    thanks total translate turn up value wait want warm weigh weighs weight whats wide wonder wondering work working
    works yeah yes"""
)
BELOW_ZERO = re.compile(r"\bbelow(?: zero| 0)?\b(?! freezing)", re.IGNORECASE)
# The substance does not affect a conversion between two volumes or two masses: "a cup of milk in milliliters".
INGREDIENT_UNIT = re.compile(r"(?:spoon|cup|liter|pint|quart|gallon|gram|ounce|pound)$")
INGREDIENT = re.compile(r"(?<=[^\W\d]) of (?!an?\b)[^\W\d]+(?= (?:in|to|into|is|are)\b|\W*$)", re.IGNORECASE)
ELLIPSIS_OPENER = re.compile(r"(?:and )?(?:what|how) about\b", re.IGNORECASE)
OPERAND_PREPOSITION = re.compile(r"^(?:of|on|off|from|by|between|among|out of) ", re.IGNORECASE)
