"""The English words that may be a command or a self-correction in dictation. Trained models decide whether they are."""

import re

from assistant.language.en.lexicon import make_word_set

BULLET = "\n- "
# A leading or trailing space is kept. On a side without one, the mark attaches to the adjacent word.
_NAMES_BY_MARK = {
    ", ": "comma|kama|komma|kommer",  # Includes the ASR misspellings.
    ". ": "period|full stop",
    "? ": "question mark",
    "! ": "exclamation mark|exclamation point",
    "; ": "semicolon|semi colon",
    ": ": "colon",
    "... ": "ellipsis|dot dot dot",
    "-": "hyphen",
    " – ": "dash",
    "_": "underscore",
    "/": "forward slash",
    "\\": "backslash",
    "@": "at sign",
    " & ": "ampersand",
    " * ": "asterisk",
    ' "': "open quote|open quotes|begin quote",
    '" ': "close quote|close quotes|end quote|unquote",
    " (": "open bracket|open parenthesis|open parentheses|open paren",
    ") ": "close bracket|close parenthesis|close parentheses|close paren",
    "\n": "new line|newline",
    "\n\n": "new paragraph",
    BULLET: "bullet point|new bullet point|new bullet|next bullet",
}
MARKS_BY_NAME = {name: mark for mark, names in _NAMES_BY_MARK.items() for name in names.split("|")}

# Patterns that end in a space match lowercase words, each followed by one space.
MARK_NAME = re.compile(f"(?:{'|'.join(sorted(MARKS_BY_NAME, key=len, reverse=True))}) ")
RETRACTION = re.compile(r"(?:scratch|strike) that ")
DELETION = re.compile(
    r"(?:delete|remove|erase) (?:(?:the )?(?:last|previous)|that) "
    r"(?:(?P<count>\d\d?|two|three|four|five|six|seven|eight|nine|ten) )?(?P<unit>word|sentence|line|paragraph)s? "
)
# These are commands only as a whole phrase.
WHOLE_PHRASE_RETRACTION = re.compile(r"(?:(?:no|oh|oops) )?(?:scratch|strike|delete|erase) that ")
SUBSTITUTION = re.compile(
    r"(?:(?P<replace>replace)|change|correct),? (?:the words? )?(?P<old>.+?),? (?(replace)(?:with|by)|to),? "
    r"(?:the words? )?(?P<new>.+?)[.!?]?",
    re.IGNORECASE,
)
SNIPPET_PREFIX = re.compile(r"insert (?:snippet )?", re.IGNORECASE)
_LETTER = r"(?:(?:capital|double) )?[^\W\d_]\b(?!['’])"
# "Spell K-A-T-E" types the word. "Spell that K-A-T-E" and "Cate, spelled K-A-T-E" replace the word before.
SPELLING = re.compile(
    rf"\b(?:(?P<respell>spell that|(?:that's )?spel(?:led|t))|spell)[,:.]? "
    rf"(?P<letters>{_LETTER}(?:[-,. ]+{_LETTER})+|(?-i:[A-Z]{{2,}})\b)",
    re.IGNORECASE,
)
SPELLED_LETTER = re.compile(r"(?:(?P<capital>capital) |(?P<double>double) )?(?P<letter>[^\W\d_])", re.IGNORECASE)

FILLED_PAUSE = re.compile(r"[Uu](?:h+m*|m+)|[Ee]r+m+|er")  # "ER" and "UM" are abbreviations.
EDITING_TERM = re.compile(
    r"(?:(?:or|oh|well) )*(?:(?:"
    r"u+h+m*|u+m+|er+m*|ah|hm+|oops|whoops|no weight|no|nope|wait|sorry|actually|rather|instead|correction|like"
    r"|i meant?(?: to say)?|i should say|(?:scratch|strike) that|make (?:that|it)|my (?:bad|mistake)|you know"
    r"|(?:hold|hang) on|(?:excuse|pardon) me|never mind|let me rephrase"
    r") (?:(?:or|oh|well) (?=no |rather |actually |wait |sorry |i mean))?)+"
)
AMBIGUOUS_FILLERS = make_word_set("like rather wait")
NEGATIVE_DETERMINER = "no"
UNREPEATABLE_WORDS = make_word_set("an the my our your their i we he she they and but")  # Unlike "that" and "had".

VALUE_CLASSES = ("day", "month", "number", "name")
# A repair usually starts with a word of the same class as the first word that it replaces.
WORD_CLASSES = {
    word: name
    for name, words in {
        "day": "monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight yesterday",
        "month": "january february march april may june july august september october november december",
        "number": "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred noon half "
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "question": "what when where which who whom whose why how",
        "determiner": "a an the my your his her our their its this that these those some next last",
        "preposition": "to at on in by for from with of about before after until into over under",
        "pronoun": "i you he she it we they i'm i'll it's we're let's there",
        "auxiliary": "is are was were am do does did can could will would should have has had",
        "conjunction": "and but or so because if than",
    }.items()
    for word in make_word_set(words)
}
