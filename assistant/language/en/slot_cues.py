"""English words that delimit slot values."""

import re

from assistant.language.en.lexicon import DETERMINERS

# Short answers and replacement values.
ANSWER_PREFIX = re.compile(
    r"(?:(?:let's |just )?(?:call|name|label) it |let's (?:say|go with) |it's (?:about|for|to) |(?:to|about|that) )"
)
NAME_PREFIX = re.compile(r"(?:(?:call|name|label) (?:it|that) |(?:in|for|at|on|to) )?(?:(?:the|my) )?")
TOPIC_PREPOSITIONS = ("to", "about")  # "remind me ... to call Ann"
ITEM_BOUNDARY = re.compile(r",| and ")
ONE_ANAPHORA = re.compile(r"the \w+ one")

# The boundaries of free text.
LEADING_CONNECTIVES = frozenset({"to", "that", "about", "for", "of", "called", "named"})
TRAILING_FUNCTION_WORDS = frozenset({"and", "at", "for", "to", "the", "my", "a", "an", "from"})
DANGLING_WORDS = TRAILING_FUNCTION_WORDS | {"in", "of", "with", "about"}  # An object is still to come.
# The first word can end a command ("type out", "type this"), but here it opens a phrase with the second word.
BOUND_BIGRAM = re.compile(
    r"(?:out|up) (?:of|to|for|until|till|at|on|in|and|now|next|soon|sick|late|early)"
    r"|in (?:case|front|fact|order|short|addition|progress|response|reply|general|other|summary|conclusion|stock)"
    r"|(?:this|following) (?:is|was|isn't|wasn't|will|won't|would|has|should|can|could|might|must|does|doesn't|one"
    r"|looks|seems|sounds|works|needs|means|morning|afternoon|evening|week|weekend|month|year|time)"
)
NUMERIC_IDIOM = re.compile(r"(?:one|1) on (?:one|1)")  # Its first word is no number or time.
PARTICLES = frozenset({"down", "up", "out", "online"})  # "write the code down"
SCHEDULE_VERB = re.compile(r"is|are|was|it's|starts|begins|ends|opens|closes|leaves|arrives|due")
PLACEHOLDER = re.compile(
    r"(?:do )?(?:something|(?:an?|one|another|some|several|a few|a couple(?: of)?)(?: more)? (?:things?|items?|stuff))"
    r"(?: else)?"
    r"|(?:this|these|(?:the )?current) (?:e?mail|word|number|page|text|message|address|thing|item|song|date)s?",
    re.IGNORECASE,
)
DEMONSTRATIVES = ("this", "these")
# Stands for text that follows the command: "search for this: banana bread".
INLINE_TEXT_PLACEHOLDER = re.compile(r"(?:(?:this|these|the following)(?: text| items| things| words)?|it|that) ")
COMPLEMENT_PREPOSITIONS = ("for", "from", "to", "until", "till", "through")  # "book a table for Friday"
BOUND_PREPOSITIONS = ("until", "till", "through")
NOUN_PHRASE_OPENERS = ("about", "of", "the", "my")  # "ask about Friday"
TIME_ADVERBIAL_OPENERS = ("at", "in", "every", "tomorrow", "on")

# Names and list items.
NON_NAME_WORDS = DETERMINERS | {"i", "you"}
NOT_A_NAME = re.compile(
    r"^(?:i|you|we|was)\b|\b(?:he|she|they|is|are|don't|not|didn't|what|how|why|if|when|because|so)\b"
    r"| and (?:a|an|the|another|one)\b"
)
INDIRECT_OBJECTS = ("me", "us", "ME")  # Surface forms, because "US" is a name.
RELATIVE_CLAUSE = re.compile(r"\b(?:that|which) (?:is|are|has)\b")
