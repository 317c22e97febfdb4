"""English words that modify, join or abbreviate commands."""

import re

from assistant.language.en.lexicon import DETERMINERS
from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import Tokens, join_normalized

# Modifiers of a destructive command.
EXCEPTION_MARKER = re.compile(
    r"(?:except(?: for)?|apart from|aside from|other than|besides|excluding|save for|bar|with the exception of"
    r"|(?:that|which) (?:isn't|aren't|is not|are not)"
    r"|(?:(?:but|and) )?(?:just |only )?(?:keep|keeping|leave|leaving|not)|but(?: for)?) "
)
# Opens an exception that precedes its command: "keep the gym alarm and delete the rest".
KEEP_VERB = re.compile(r"(?:i (?:want|need) to |i'd like to )?(?:just |only )?(?:keep|leave)(?: just| only)? ")
FRONTED_EXCEPTION_MARKER = re.compile(
    rf"{KEEP_VERB.pattern}|(?:except(?: for)?|apart from|aside from|other than|besides|with the exception of) "
)
KEPT_STATE = re.compile(r"(?:running|going|alone|on|set|as it is) $")  # "leave the tea timer running"
CLAUSE_CONJUNCTION = re.compile(r"(?:and|but) (?:then )?")
# The complement of an exception, with its noun if it has one: "the rest", "all the other alarms".
COMPLEMENT_SET = re.compile(
    r"(?:(?:everything|all) else|(?:all (?:of )?)?(?:the |my )?"
    r"(?:others|(?:rest|remainder)(?: of them)?(?! of)"
    r"|(?:other|remaining|rest of (?:the|my))(?: ones?| (?P<noun>\w+))?)) "
)
SOURCE_PHRASE = re.compile(r"(?:on|in) (?=(?:my|the) )")  # "the milk on my shopping list"
PERMANENCE = re.compile(r"(?:for good|permanently|for ?ever) ")
ANAPHORIC_NOUN = "one"
QUANTIFIERS = ("all", "everything")
SOURCE_PREPOSITIONS = ("from", "off", "on")

# Segmentation and rewriting.
REASON_CONJUNCTIONS = ("because", "cause", "cos")
ALTERNATIVE_OPENERS = ("just", "only", "instead")  # After a negated clause: "don't skip it, just pause".
OBJECT_OPENERS = DETERMINERS | {"another"}
DEFINITE_NOUN_PHRASE = re.compile(r"\b(?:the|my|our) ((?:(?!(?:the|my|our) )\S+ ?){2,4})")
FRONTED_ADVERBIAL = re.compile(r"(?:over )?(?:in|at|on|for|from|to|every|tomorrow|tonight|next) ")
OBJECT_PRONOUNS = {"it", "them"}

# Ellipsis.
ADDITIVE_ENDINGS = ("too", "well")  # "eggs too", "eggs as well"
FOLLOW_UP_PREPOSITIONS = ("in", "for", "on")  # "in London?"

# Example sentences.
NON_IMPERATIVE_OPENERS = {"any", "do", "how", "i", "is", "what's", "when", "when's", "where"}
_CONTRACTION = re.compile(r"\b(what|when|where|how|that|it|there|who)(?:'s| is)\b")


def expand_contractions(template: str) -> str:
    """Make the example `template` match both forms of a contraction: "what's" becomes "{what's|what is}"."""
    return _CONTRACTION.sub(r"{\1's|\1 is}", template)


def replace_pronoun(tokens: Tokens, noun: str) -> Tokens | None:
    """Replace the first non-initial "it", "that" or "that one" with "the `noun`". Return None if there is none."""
    index = next((index for index in range(1, len(tokens)) if tokens[index].text in ("it", "that")), None)
    if index is None:
        return None
    end = index + 2 if join_normalized(tokens[index + 1 : index + 2]) == "one" else index + 1
    return tokens[:index] + tokenize(f"the {noun} ") + tokens[end:]


def build_bulk_command(verb: Tokens, noun: str) -> Tokens:
    """Apply `verb` to every instance of `noun`: "delete all my alarms"."""
    return tokenize(f"{join_normalized(verb)} all my {noun.removesuffix('s')}s")


def build_clear_command(verb: Tokens, source: Tokens) -> Tokens:
    """Apply `verb` to all of `source`: "remove everything from my list"."""
    return tokenize(f"{join_normalized(verb)} everything from {join_normalized(source)}")


def build_bulk_follow_ups(verb: Tokens) -> list[Tokens]:
    """Apply `verb` to every record of the focus skill: "delete all of them"."""
    return [tokenize(f"{join_normalized(verb)} {pronoun}") for pronoun in ("all of them", "everything")]


def find_addressed_skill(tokens: Tokens) -> str | None:
    """Return the first word of the name in "tell Home Assistant to ...", which may be that of a skill."""
    match = re.match(r"(?:ask|tell) (\w+)(?: \w+)? to ", join_normalized(tokens))
    return match[1] if match else None
