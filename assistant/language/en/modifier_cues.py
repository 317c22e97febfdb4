"""English words that attach a modifier to a command: a delay, a condition, coordination or a previous value.

Patterns for `count_prefix_tokens` end in a space.
"""

import re
from collections.abc import Collection

from assistant.language.en.lexicon import make_word_set
from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import Tokens, detokenize, normalize_words

# Delays. A time that opens with one of these words is an argument of the verb or a noun, not the time of the action.
ARGUMENT_PREPOSITIONS = make_word_set("for from to until till before by due")
NOUN_PHRASE_OPENERS = make_word_set("the my a an about of since")
# "the timer I set at five", "the one that ends at five".
RELATIVE_CLAUSE_END = re.compile(r"\b(?:i|we|you|that|which)(?: just| \w+)? (?!it$|timer$|up$|down$|off$)\w+$")
# "wait five minutes and then lock the screen".
WAIT_VERB = re.compile(r"(?:wait|hold on|hold off|hang on) (?:for |until |till )?|give (?:it |(?:me|us) (?=.* then ))")
# The subject of a statement that precedes a command: "I have a call at three, so mute the sound".
STATEMENT_SUBJECT = re.compile(r"(?:i|i'm|i've|we|we're|we've|my|our|the|there's|it's|he|she|they|\w+ (?:is|are)) ")
RESULT_CONJUNCTION = "so"
TIME_ANAPHOR = re.compile(r"\b(?:then|that time)$")
IMMEDIACY = re.compile(r"\b(?:now|first|immediately|right away)\b")

# Conditions.
CONDITION_MARKER = re.compile(
    r"(?:(?:but|and) )?(?:(?:only|just|right) )?"
    r"(?:when(?:ever)?|if|unless|as soon as|(?:as|so) long as|provided|providing|assuming|in case|in the event"
    r"|(?:every|each|any|the next|next) time|the (?:moment|minute|second)(?= (?:the|my|i|it) )"
    r"|once(?= (?:the|my|i|i'm|i've|it|it's|this|that|that's|we|you|you're|everything|\w+ (?:is|has)) )"
    r"|(?P<temporal>after|at the end of)) "
)
# Clauses with a condition marker that restrict nothing: politeness, routine triggers, questions and sequencing.
INVERTED_QUESTION = re.compile(r"when (?:am|are|is|do|does|can|could|will|would|shall|should) ")  # Not a condition.
NON_CONDITION = re.compile(
    r"(?:\w+ ){1,3}?i say "
    r"|(?:if|when(?:ever)?|as soon as) (?:possible|you (?:can|could|would|will|please|like|don't mind|wouldn't mind)"
    r"|you (?:get|have) (?:a|the) (?:chance|moment|minute|sec|second)|you're (?:able|ready)"
    r"|(?:that's|it's) (?:okay|alright|all right|possible|not too much)|there (?:is|are) (?:one|any)) "
    r"|if (?:it's|it is|it isn't|it's not) (?:already )?(?:on|open|running|playing|muted|paused)(?: already)? $"
    r"|when (?:is|are|was|were|do|does|did|will|would|can|should|am) "
    r"|after (?:all|that) "
)
# After one of these words, a clause is the object of a preposition: "an alarm for when I leave".
CLAUSE_PREPOSITIONS = make_word_set("for about of until till from")
CLOCK_CONDITION = re.compile(r"(?:when|once|as soon as) (?:it's|it is|it gets to|it turns|the clock (?:hits|strikes)) ")
# A verb after one of these words belongs to the condition's own clause: "if I delete my alarms".
CLAUSE_INTERNAL_WORDS = make_word_set("i we you they he she to not don't can could would will should and or the my a")

# Coordination.
CONTRAST = "but"
CONJUNCTION = "and"
COMPLEMENT_OPENERS = make_word_set("to about that of")
COORDINATOR = re.compile(r"(?:and|then) (?:then )?(?:also |again )?")
# The words that can follow a bare number that is a time: "at six and seven to ...", but not "at six and two pints".
TIME_FOLLOWERS = make_word_set("and to about that for called named alarm alarms reminder reminders")
ONE_ANAPHOR = re.compile(r"one (?:for|at|on|today|tonight|tomorrow|every) ")  # "two alarms, one today and one ..."
REPETITION = re.compile(r"(?:and (?:then )?|then )(?:again|once more) ")  # "at ten and again at four"
RELATIVE_TO_PREVIOUS = "later"  # "and again ten minutes later"
ENUMERATION_OPENER = re.compile(r"(?:and )?(?:another one|the other one|the other|another|one) (?=(?:for|at|on|of) )")
RANGE_OPENERS = make_word_set("between")

# "from 70 down to 40".
PREVIOUS_VALUE = re.compile(r"from (?P<previous>(?:\S+ ){1,6}?)(?:(?:back )?(?:up|down|back) )?(?=to )")

# "at 8 am, not 7".
REJECTION_MARKER = re.compile(r"(?:(?:and )?not|rather than) (?:at |for |to )?")

# Sets and series.
SET_QUANTIFIERS = make_word_set("all every everything both each")
SINGLE_OCCURRENCE = re.compile(
    r"(?:but )?(?:(?:just|only) (?:for )?(?:this (?:once|time|one time)|once|the once|one time)"
    r"|(?:for )?this (?:once|one time|time)(?: only)?|for once|once only|one time only|as a one off) "
)
PERIOD_OPENER = re.compile(r"for (?:the (?:next|coming) )?")  # "for the next three days"
CURRENT_WEEK = re.compile(r"(?:but )?(?:(?:just|only) (?:for )?this week|(?:for )?this week only) ")
FOCUS_PARTICLE = re.compile(r"(?:but )?(?:just|only) ")  # "just for tomorrow", "tomorrow only"
_NEXT_OCCURRENCE = re.compile(r"\b(?:skip|next(?! (?:week|weekend|month|year|\w+day)\b)) ")


def is_single_occurrence(transcript: str) -> bool:
    """Return whether `transcript` refers to one occurrence of a series: "skip", "my next alarm", "just this once"."""
    text = normalize_words(transcript) + " "
    return bool(_NEXT_OCCURRENCE.search(text) or SINGLE_OCCURRENCE.search(text))


def get_time_preposition(is_delay: bool) -> Tokens:
    return tokenize("in " if is_delay else "at ")


def build_indefinite_phrase(plural_noun: str) -> Tokens:
    return tokenize(f"{'an' if plural_noun[0] in 'aeiou' else 'a'} {plural_noun.removesuffix('s')} ")


def build_replacement(command: Tokens, old_value: Tokens) -> Tokens:
    return tokenize(f"{detokenize(command)} instead of {detokenize(old_value)}")


def build_definite_phrase(noun: str) -> Tokens:
    return tokenize(f"the {noun} ")


def build_retractions(command: str, nouns: Collection[str]) -> list[str]:
    """Return the phrases that retract the imperative `command`, which each of `nouns` also names: "the shutdown"."""
    negations = [f"{negation} {command}" for negation in ("don't", "do not", "actually don't", "no don't")]
    return negations + [f"{verb} the {noun}" for verb in ("cancel", "abort", "call off") for noun in nouns]
