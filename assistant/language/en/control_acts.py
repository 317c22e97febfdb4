"""Closed-class English patterns that identify the type of an utterance, independently of any intent."""

import re

from assistant.language.acts import ControlAct
from assistant.language.en.datetimes import MOMENT
from assistant.language.en.lexicon import THANKS, make_word_set
from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import Tokens, count_prefix_tokens, get_token_texts, join_normalized

_PRONOUN = r"(?: (?:it|that|this|that one|the last (?:one|thing|command|action|step|change)))"
_YES = (
    r"yes|yeah|yep|yup|yea|aye|sure|okay|alright|all right|right|correct|exactly|absolutely|definitely|certainly"
    r"|of course|please|please do|do (?:it|that|so)|go (?:ahead|for it|on)|i(?: am|'m) sure|i do|i did|confirm(?:ed)?"
    r"|that(?: is|'s) (?:it|the one|what i (?:want|meant|said))|why not|affirmative|indeed|proceed|uh huh|mm hmm|mhm"
    r"|(?:that(?: is|'s| would be|'d be) |(?:that )?sounds )?(?:right|correct|fine|good|great|perfect)"
    r"(?: (?:with|by|to) me)?|that works(?: for me)?|you(?:'ve)? got it"
)
_NO = (
    r"no|nope|nah|negative|not (?:now|yet|really|that|today|right now|at all)"
    r"|(?:please )?(?:don't|do not)(?: do (?:it|that))?"
    r"|(?:better|rather|i'd rather|absolutely|of course|definitely) not|no way|neither|none"
    r"|(?:neither|none) of (?:them|those)|(?:maybe )?later|i didn't|wrong"
    r"|that(?: is|'s) not (?:it|right|what i (?:want|wanted|meant|said|asked for))|not that one"
)
# The turn-taking cues share these two, so that the same words interrupt a response and dismiss a prompt.
SILENCE_REQUESTS = (
    r"stop(?: it| that| talking| speaking| there)?|(?:be )?quiet|shut up|shut it|silence|hush|shush|sh+"
    r"|(?:that(?: is|'s) )?enough|that(?:'ll| will) do"
)
HOLD_REQUESTS = "wait|hold on|hang on"
_ABANDONMENT = (
    r"never ?mind(?: that| then| about (?:it|that))?|nothing|leave it"
    r"|forget (?:about )?it|(?:it )?doesn't matter|don't (?:bother|worry(?: about it)?)|drop it|abort"
    r"|no need|i(?:'ve| have)? changed my mind|let's not|cancel"
)
_STOP = f"{SILENCE_REQUESTS}|{_ABANDONMENT}"
_CONTROL_ACT_EXPRESSIONS = {
    ControlAct.AFFIRM: rf"(?:{_YES})(?: (?:{_YES}|{THANKS}))*",
    ControlAct.DENY: rf"(?:{_NO})(?: (?:{_NO}|wait|{THANKS}))*",
    ControlAct.STOP: rf"(?:(?:{_NO}|wait) )*(?:{_STOP})(?: (?:{_STOP}|now))*",
    ControlAct.WAIT: rf"(?:(?:{HOLD_REQUESTS}|let me (?:think|see|check))(?: an? (?:sec|second|minute|moment))? ?)+"
    r"|(?:one|just a|give me a) (?:sec|moment)|just a (?:second|minute)",
    ControlAct.CANCEL: rf"(?:cancel|scratch|scrap|strike|delete|remove|get rid of){_PRONOUN}",
    ControlAct.UNDO: (
        rf"(?:undo|revert|reverse){_PRONOUN}?|undo what you (?:just )?did|i didn't (?:mean|want)(?: to do)? that"
        rf"|(?:take|put|change|bring|set|turn){_PRONOUN} back(?: (?:to )?(?:how|what|where|the way|as) it was)?"
        r"|that was a mistake"
    ),
    ControlAct.REPEAT: (
        rf"(?:say|read){_PRONOUN}? (?:again|once more|one more time)|what did you (?:just )?say"
        r"|what was that(?: again)?"
        rf"|repeat(?:{_PRONOUN}| yourself| what you (?:just )?said)?(?: again)?|come again|pardon(?: me)?|what|huh"
        r"|i (?:didn't|did not) (?:quite )?(?:hear|catch|get) (?:that|you|it)|i missed that|i beg your pardon"
    ),
    ControlAct.AGAIN: (
        r"(?:(?:and |just )?(?:a (?:little|bit|tad|touch|little bit)|even|some|bit|little) )?(?:more|further)"
        r"(?: still| than that)?|(?:do (?:it|that) |same |once )?again|once more|one more(?: time)?|another(?: one)?"
        r"|keep going"
    ),
    ControlAct.HELP: (
        r"help(?: me)?|what can i (?:say|ask(?: you)?(?: to do)?)|(?:tell|show) me what you can do"
        r"|what (?:else |all |(?:kinds?|sorts?) of (?:things|stuff) |things )?(?:can|do) you (?:do|help(?: me)? with)"
        r"|what are (?:you (?:able to do|capable of)|your (?:skills|commands|features|abilities|capabilities))"
        r"|(?:what|which) (?:commands|skills) (?:do you (?:know|have|understand)|are there)"
        r"|list your (?:skills|commands)|how can you help(?: me)?"
    ),
}
_CONTROL_ACT_PATTERNS = {act: re.compile(pattern) for act, pattern in _CONTROL_ACT_EXPRESSIONS.items()}

# These consist of affirmations but conventionally mean the opposite.
IRONIC_AFFIRMATION = re.compile(r"(?:oh )?(?:(?:yeah|yea|sure|uh huh) )+right|oh (?:yeah )?sure|(?:yeah |sure )?as if")
AFFIRMATION_PREFIX = re.compile(r"(?:(?:yes|yeah|yep|sure|okay|that(?: is|'s) (?:right|correct)) )+")
DENIAL_PREFIX = re.compile(
    r"(?:(?:no|nope|nah|wait|sorry|oops|whoops|not that(?: one)?|that's wrong|on second thoughts?) )+"
)
REPAIR_PREFIX = re.compile(
    rf"(?:(?:no|nope|nah|{HOLD_REQUESTS}|sorry|oops|whoops|actually|oh|on second thoughts?|scratch that|rather"
    r"|that's wrong|correction|never mind|forget (?:it|that)|my (?:mistake|bad)|not that one) )+"
)
RESTATEMENT_PREFIX = re.compile(r"(?:i (?:meant|mean|said|wanted|asked for)(?: to say| to)? )")
VALUE_CHANGE_PREFIX = re.compile(
    r"(?:(?:let's|better|can we|just) )?(?:(?:make|change|set|move|switch|put|do|push) "
    r"(?:it|that|this(?! \w+'s ))(?: one)?"
    r"(?: (?:to|for|at|on|into))? |(?:it|that) (?:should|was meant to|needs to) be |let's (?:say|do|go with) )"
)
# Applies only in answer to a prompt.
SKIP_REQUEST = re.compile(r"skip (?:it|that)|forget that|not important")
ELLIPSIS_PREFIX = re.compile(
    r"(?:(?:and|now|also|plus|then|oh|okay) )*(?:(?:what|how) about |(?:do )?(?:the )?same (?:thing )?(?:for|with) )"
    r"|(?:(?:oh|okay) )?(?:(?:and|also|plus) )+"
)
ADDITIONAL_COMMAND_PREFIX = re.compile(
    r"(?:(?:and|also|then|now|set|make|add|start) )*(?:another(?: one)?|one more|a second one|one) "
    r"(?=(?:for|at|in|to|on|called|tomorrow) )"
)
CONJUNCTION_PREFIX = re.compile(r"(?:(?:and|then|also|plus|after that|afterwards) )+")
_QUESTION = re.compile(
    r"(?:how|why|what|what's|whats|when|when's|where|where's|who|who's|whose|which|is|isn't|are|aren't|was|were|does"
    r"|doesn't|did|didn't|has|should|am i|have (?:i|you)|do (?:i|you|we|they"
    r"|people)|(?:can|could|will|would) (?:it|a|an"
    r"|the|my|he|she|they|that)|(?:tell|show|teach) me (?:how|why|about|whether|if)|explain|i wonder|any idea) "
)
_HOW_TO = re.compile(
    r"(?:how (?:do|does|can|could|would|should) (?:i|you|one|we|people)|how to|(?:tell|show|teach) me how to|why"
    r"|what (?:happens|would happen)|what (?:does|do) .* mean|do you know how to) "
)
# "When" is omitted, because it can also introduce the time of a reminder.
_RECALL_QUESTION = re.compile(
    r"remind (?:me|us) (?:again )?(?:of )?(?:who|whose|what|which|why|how|where|your)(?:'s)? "
)
_NEGATION = re.compile(
    r"(?:(?:i|you) )?(?:don't|do not|never|shouldn't|mustn't|no need to|didn't"
    r"|(?:there's|there is) no need to|i'd rather you didn't)"
    r"(?! (?:let me |want to )?forget)(?: (?:ever|want|need|ask|tell|you|to))* "
)
_NARRATIVE = re.compile(
    r"^(?:if|suppose|imagine|whenever)\b"
    r"|^(?:i|we) (?!(?:really |just |also |still |only )?(?:need|want|wanna"
    r"|would|have|must|got|gotta|should|don't|do|no"
    r"|can|can't|cannot|am|are|will|won't|require)\b)\w+"
    r"|\b(?:(?:he|she|they|someone|somebody|people|everyone|nobody) \w+"
    r"|(?:i|we|you|it) (?:just |always |never |often |usually |already |once |accidentally )?(?:was|were|had|did|didn't"
    r"|went|forgot|used to|wish|hate|love|think|thought|(?!need)\w{2,}ed|took|left"
    r"|made|said|told|slept|woke|bought|lost|set|put)"
    r"|i (?:always|never|often|usually)|(?<=. )(?:said|says|told me|tells me"
    r"|asked me)|(?:didn't|did not|never|wouldn't) \w+"
    r"|(?:went|was|were) \w+|keeps \w+ing)\b"
)
_REPORTED_SPEECH = re.compile(r"\b(?:say|says|said|tell|told|ask|asked|if|when|whenever|unless|mean|means|like)\b")
_CLAUSE_MARKER = re.compile(
    r"\b(?:i|i'm|i'll|i've|me|you|your|yours|yourself|we|he|she|they|it|it's"
    r"|that|that's|this|is|are|was|were|not|don't|so"
    r"|thanks?|then|now|what|why|how|really|sure|problem|worries|idea|way|good|great|please|something|anything|nothing"
    r"|everything|more|else|again|yet|here|there|later|goodbye|bye|goodnight|stop|go)\b"
    r"|^(?:tell|sing|order|give|show|call|play|send|email|text|book|make|let's|turn|set|open|close|write|read|find)\b"
)
_STATEMENT_OPENERS = frozenset(
    {"i", "i'm", "i've", "we", "we're", "it", "it's", "that", "that's", "this", "the", "my", "a", "an", "if", "when"}
    | {"whenever", "every", "on", "at", "in", "today", "tomorrow", "tonight", "there", "you"}
)
_NON_FINAL_WORDS = make_word_set(
    "a an and at because but by called for from if into my named of or so than the then to uh um with your"
)


def match_control_act(tokens: Tokens) -> ControlAct | None:
    """Return the control act whose pattern matches all of `tokens`, if any."""
    text = join_normalized(tokens)
    return next((act for act, pattern in _CONTROL_ACT_PATTERNS.items() if pattern.fullmatch(text)), None)


def is_question(tokens: Tokens) -> bool:
    return count_prefix_tokens(_QUESTION, tokens) > 0 and join_normalized(tokens[:2]) != "how to"


def is_how_to_question(tokens: Tokens) -> bool:
    """Return whether `tokens` ask how to give a command, or ask for a reason, instead of giving a command."""
    return count_prefix_tokens(_HOW_TO, tokens) > 0


def is_recall_question(tokens: Tokens) -> bool:
    """Return whether `tokens` are an indirect question that expects an answer now: "remind me who wrote Dracula"."""
    return count_prefix_tokens(_RECALL_QUESTION, tokens) > 0 and not MOMENT.find_spans(get_token_texts(tokens))


def extract_negated_command(tokens: Tokens) -> Tokens:
    """Return the tokens after a leading negation ("don't ..."), or an empty tuple if there is none."""
    prefix_length = count_prefix_tokens(_NEGATION, tokens)
    return tokens[prefix_length:] if prefix_length else ()


def is_narrative(tokens: Tokens) -> bool:
    return _NARRATIVE.search(join_normalized(tokens)) is not None


def is_reported_speech(preamble: Tokens) -> bool:
    """Return whether a command after `preamble` is only quoted or hypothetical: "she said, lock the screen"."""
    return _REPORTED_SPEECH.search(join_normalized(preamble)) is not None


def is_relative_change(tokens: Tokens) -> bool:
    return tokens[-1].text in ("later", "earlier", "sooner", "longer", "shorter", "more", "less")


def is_statement_opener(word: str) -> bool:
    """Return whether a sentence that starts with `word` is a statement."""
    return word in _STATEMENT_OPENERS


def is_clause(tokens: Tokens) -> bool:
    """Return whether `tokens` form a clause rather than a bare noun phrase, such as "London" in "and London?"."""
    return is_question(tokens) or _CLAUSE_MARKER.search(join_normalized(tokens)) is not None


def is_non_final_word(word: str) -> bool:
    """Return whether `word` cannot be the last word of a slot value."""
    return word in _NON_FINAL_WORDS


def is_redundant_affirmation(tokens: Tokens, request: str) -> bool:
    """Return whether `tokens`, which follow a yes, only emphasize or repeat `request`: "yes, delete them all"."""
    emphasis_words = {"it", "them", "all", "that", "of", "the", "now", "do", "go", "ahead", "i'm", "sure", "everything"}
    return set(get_token_texts(tokens)) <= emphasis_words | set(get_token_texts(tokenize(request)))
