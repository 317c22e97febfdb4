"""English cues for chat: affect, crisis, small talk and reply length."""

import re

from assistant.language.en.lexicon import ADDITIVE_CONNECTIVES, DISCOURSE_MARKERS, GREETINGS, make_word_set
from assistant.text.tokens import fold_text, normalize_words

# Affect.
_POSITIVE_WORDS = r"(?:thanks?|great|happy|glad|love|wonderful|brilliant|excited|awesome|good|well|fine|lovely)\b"
NEGATION = r"(?:not|never|n't)(?: \w+){0,2} "
WARMTH = re.compile(rf"\b{_POSITIVE_WORDS}")
CONCERN = re.compile(
    r"\b(?:sad|unhappy|lonely|depressed|anxious|worried|scared|afraid|stressed|upset|miserable|exhausted|died|crying"
    rf"|(?:rough|bad|awful|terrible|hard) (?:day|week|time|night))\b|{NEGATION}(?:good|well|happy|fine|okay)\b"
)
SHAME = re.compile(
    r"\b(?:you(?:'re| are)?|that's|that is)(?: \w+){0,2} (?:stupid|useless|wrong|dumb|annoying|idiot|suck)\b|hate you"
)

# Self-harm.
CRISIS = re.compile(
    r"\b((kill|harm|cut)(ing|ting)? myself|(to|about|of) hurt(ing)? myself|(end|ending|take|taking) my (own )?life"
    r"|end it all"
    r"|(want to|wanna) die|wish I (was|were) dead|(don't|do not) want to (live|be alive)(?! (in|with|here|there|near"
    r"|on))"
    r"|I(\'m| am| feel)[\w ]{0,30} suicid(e|al))\b",
    re.IGNORECASE,
)
CRISIS_REPLY = (
    "I'm so sorry that you're feeling this way. I'm only a program, and you deserve a person. Please call your local "
    "emergency number or a crisis line now, or tell someone you trust. In the United States, that's 9 8 8."
)

# ELIZA.
_CONTRACTIONS = {"can't": "cannot", "won't": "will not", "n't": " not", "'m": " am", "'re": " are", "'ve": " have"}
_CLAUSE_BOUNDARY = re.compile(r"[,.;!?]|\bbut\b")

# Small talk.
SMALL_TALK_FILLERS = frozenset(
    f"{DISCOURSE_MARKERS}|{ADDITIVE_CONNECTIVES}|{GREETINGS}|please|again|today|really|very|great|exactly".split("|")
)
# These words change the meaning but barely the embedding: "what is my name" versus "what is your name".
MEANING_CHANGING_WORDS = make_word_set("i my me his her their not don't no")

# Generated replies. A claim of an action names the assistant or the user's possessions, or is a bare "Done".
CLAIM_SUBJECT = re.compile(r"\b(?:i|we|your|let|would you|shall|should|done)\b", re.IGNORECASE)
QUOTATION_START = re.compile(r"[:,]\s*\n|^\W*Subject:")
CLAIM_FILLERS = "yes sure okay already successfully earlier now"
MODEL_REFUSAL = re.compile(
    r"^(?:I'm sorry|Sorry)(?:\. |, but|, I can| for the (?:confusion|misunderstanding))"
    r"|\b[Aa]s an? (?:text-based )?AI\b|^I (?:can't|cannot|don't have (?:the ability|access))"
)

# Reply length.
_STORY_NOUN = r"\b(stor(y|ies)|tales?|fables?|fairy ?tales?)\b"
_REQUEST_VERB = r"\b(tell|read|give|write|make up|invent|narrate|spin|hear|want|d like|ld like|you know|how about)\b"


def _compile_alternatives(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


SHORTER_REQUEST = _compile_alternatives(
    r"^\W*((a bit|much|make it|say it|keep it|be|please) )*(shorter|briefer|more briefly|too long)\b"
)
BRIEF_REQUEST = _compile_alternatives(
    r"\b(briefly|in (one|a) (word|sentence|line)|in a nutshell|in short)\b",
    r"\b(in (digits|figures|numerals|numbers)|as a (number|numeral|decimal))\b",
)
SHORT_STORY_REQUEST = _compile_alternatives(rf"\b(very short|quick|tiny|brief)( \w+)? {_STORY_NOUN}")
STORY_REQUEST = _compile_alternatives(
    rf"{_REQUEST_VERB}(?!.*\b(the|your|my|that|this) {_STORY_NOUN}).* {_STORY_NOUN}",
    rf"^\W*(an?|another)( \w+){{0,3}} {_STORY_NOUN}|^\W*(bedtime )?story( time)?\W*(please\W*)?$",
)
LONG_STORY_REQUEST = _compile_alternatives(rf"\b(long|lengthy|detailed)\b.* {_STORY_NOUN}")
VERSE_REQUEST = _compile_alternatives(
    r"\b(an?|another|some|any)( \w+){0,2} (poem|haiku|limerick|song|rhyme|rap|joke|riddle|pun)s?\b|^\W*pretend\b"
)
LONG_REQUEST = _compile_alternatives(
    rf"\b(at length|in (\w+ )?(detail|depth)|(everything|all) (you know )?about"
    rf"|the {_STORY_NOUN} of|keep talking)\b",
    r"\b(an?|the) (\w+ )?(long|lengthy|detailed)( \w+)? (answer|explanation|account|version|description|history)\b",
)
FULL_REQUEST = _compile_alternatives(
    r"\b(explain|describe|compare|elaborate|summari[sz]e|recipe|steps|tell me (more|about)|walk me through)\b",
    r"\b(how (do|can|should|would) (i|you|we|one)|how to|advice|tips|ideas|suggest|list|draft|write|compose)\b",
)
CONTINUATION_REQUEST = re.compile(
    r"^\W*((and|so|please|ok(ay)?|yes),? )*(go on|continue|carry on|keep going|(tell me |say )?more|longer"
    r"|(and )?then( what)?|what happen(s|ed) (next|then))(,? please)?\W*$",
    re.IGNORECASE,
)


def split_clauses(text: str) -> list[str]:
    """Split `text` into normalized clauses, with contractions expanded."""
    expanded_text = re.sub("|".join(_CONTRACTIONS), lambda match: _CONTRACTIONS[match[0]], fold_text(text))
    return [normalize_words(clause) for clause in _CLAUSE_BOUNDARY.split(expanded_text)]
