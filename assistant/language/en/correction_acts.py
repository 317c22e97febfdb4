"""Teaching acts: utterances that correct the assistant or define a phrase."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from assistant.language.en.fillers import remove_fillers, strip_politeness
from assistant.language.en.tokenizer import tokenize
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize, get_token_texts, join_normalized

_MAX_UTTERANCE_TOKENS = 90

_OBJECTION = (
    r"(?:(?:no|nope|nah|wait|hey|oh|okay|well|sorry|oops|whoops|actually|stop|harken|but|not that|wrong(?: one| thing)?"
    r"|(?:that's|that is|that was|thats) (?:wrong|not (?:right|it|what i (?:meant|wanted|said|asked(?: for)?)))"
    r"|you (?:misunderstood|misheard)(?: me)?|you got (?:it|that|me) wrong|i didn't (?:mean|say|want) that"
    r"|undo(?: that)?|my (?:mistake|bad)) )*"
)
_USER_ERROR_MARKER = re.compile(r"\b(?:sorry|oops|whoops|actually|my mistake|my bad|to say)\b")
_COMPLEMENTIZER = r"(?:(?:for )?you (?:to|should) |that you should |to say |to )?"
_RESTATEMENT_PREFIX = re.compile(
    rf"{_OBJECTION}(?:what i (?:really |actually )?(?:meant|mean|wanted|want)(?: to say| you to do)? (?:was|is)"
    r"|i (?:really |actually )?(?:meant|mean|wanted|asked(?: for)?|was (?:asking(?: for)?|telling|trying))"
    rf"|you (?:should have|should've|were (?:supposed|meant))|(?:it|that) should have been) {_COMPLEMENTIZER}"
)
_ASR_CORRECTION_PREFIX = re.compile(
    rf"{_OBJECTION}(?:i said|what i said was|(?:it's|it is|that's) spel(?:led|t)"
    r"|(?:the|her|his|their) name(?: is|'s)(?: spel(?:led|t))?) "
)
_PERMANENT_RESTATEMENT_PREFIX = re.compile(
    rf"{_OBJECTION}(?:(?:that|it|this|which) (?:always |just )?(?:means|meant|should mean)|by that i (?:mean|meant)"
    r"|(?:when|whenever|next time|if) i say (?:that|this|it)(?: i mean| it means| i want)?"
    rf"|that(?:'s| is) (?:my way of saying|how i say)|take that (?:to mean|as)) {_COMPLEMENTIZER}"
)
_COMMAND_NOUN = r"(?:command|request|order|instruction)"
_NOT_A_COMMAND = (
    r"(?:(?:wasn't|was not|isn't|is not|is no|was no|not) (?:meant (?:as|to be) )?(?:an? )?"
    rf"{_COMMAND_NOUN}|(?:wasn't|was not|isn't|is not|not) (?:meant )?for you)"
)
_FALSE_ACTIVATION = re.compile(
    rf"{_OBJECTION}(?:(?:(?:that|this|it|that's|it's) )?{_NOT_A_COMMAND}"
    r"|(?:i|we) (?:wasn't|was not|weren't) (?:talking|speaking) (?:to|with) you"
    r"|i(?:'m| am) not (?:talking|speaking) to you|i was (?:just|only) (?:chatting|talking|saying)"
    r"|(?:i|we) (?:was|were) (?:just )?(?:talking|speaking) to (?!you\b)\w+(?: \w+){0,2}"
    rf"|i (?:didn't|did not) mean (?:that|it) as an? {_COMMAND_NOUN}|not you"
    r"|i (?:wasn't asking|didn't ask) you(?: to do (?:anything|that))?) "
)
_ALWAYS = re.compile(
    r"(?:yes |and )?(?:(?:learn|remember|keep) (?:that|it|this)(?: for next time)?"
    r"|always(?: do that)?|do that (?:every time|from now on))"
)
_ONCE = re.compile(
    rf"{_OBJECTION}(?:(?:forget|unlearn|(?:don't|do not) (?:learn|remember|keep)) (?:that|it|this)"
    r"|(?:just |only )?this (?:once|time)(?: only)?) "
)
_FROM_NOW_ON = r"(?:(?:from now on|in (?:the )?future|remember(?: that)?|learn that) )?"
_WHEN_I_SAY = re.compile(rf"{_OBJECTION}{_FROM_NOW_ON}(?:(?:when|whenever|if|every time|next time) i (?:say|said)|by) ")
_I_MEAN = re.compile(rf"(?:what i mean is|i (?:really |actually )?(?:mean|meant)|(?:it|that) means) {_COMPLEMENTIZER}")
_DEFINITION_PREFIX = re.compile(rf"{_OBJECTION}{_FROM_NOW_ON}")
_X_MEANS = re.compile(rf"(?:means|should mean) {_COMPLEMENTIZER}")
_NOT_A_COMMAND_SUFFIX = re.compile(rf"(?:(?:that|it|that's|it's) )?{_NOT_A_COMMAND} $|i(?:'m| am) not talking to you $")


@dataclass(frozen=True)
class RestatementAct:
    """A restatement of the previous turn: "no, I meant ..."."""

    tokens: Tokens
    is_asr_error: bool = False  # "I said ..."
    is_user_error: bool = False  # "sorry, I meant ..."
    is_discourse_marker: bool = False  # "I mean, ...", which may be only a filler.
    is_permanent: bool = False  # "that means ..."


@dataclass(frozen=True)
class DefinitionAct:
    """A phrase definition: "when I say X, I mean Y"."""

    phrase: str
    meaning: str | None
    is_explicit: bool  # Unambiguously a teaching request, unlike "red means stop".


class TeachingControlAct(Enum):
    NOT_A_COMMAND = auto()  # "that wasn't a command"
    NOT_ADDRESSED = auto()  # "I wasn't talking to you"
    ALWAYS = auto()  # "learn that"
    ONCE = auto()  # "just this once"


type TeachingAct = RestatementAct | DefinitionAct | TeachingControlAct


def parse_teaching_act(text: str) -> TeachingAct | None:
    tokens = remove_fillers(tokenize(text))
    if not tokens or len(tokens) > _MAX_UTTERANCE_TOKENS:
        return None
    content_text = join_normalized(strip_politeness(tokens))
    if _ALWAYS.fullmatch(content_text):
        return TeachingControlAct.ALWAYS
    if _ONCE.fullmatch(content_text + " "):
        return TeachingControlAct.ONCE
    if _FALSE_ACTIVATION.fullmatch(content_text + " "):
        return (
            TeachingControlAct.NOT_A_COMMAND
            if re.search(_COMMAND_NOUN, content_text)
            else TeachingControlAct.NOT_ADDRESSED
        )
    return _parse_restatement(tokens) or _parse_definition(tokens)


def _parse_restatement(tokens: Tokens) -> RestatementAct | None:
    if prefix_length := count_prefix_tokens(_PERMANENT_RESTATEMENT_PREFIX, tokens[:-1]):
        return RestatementAct(tokens[prefix_length:], is_permanent=True)
    if prefix_length := count_prefix_tokens(_ASR_CORRECTION_PREFIX, tokens[:-1]):
        return RestatementAct(_join_spelled_letters(tokens[prefix_length:]), is_asr_error=True)
    if prefix_length := count_prefix_tokens(_RESTATEMENT_PREFIX, tokens[:-1]):
        prefix = join_normalized(tokens[:prefix_length])
        is_discourse_marker = (
            re.fullmatch(r"(?:(?:well|okay|oh|but) )*i mean", prefix) is not None
            and tokens[prefix_length - 1].has_pause
        )
        return RestatementAct(
            tokens[prefix_length:],
            is_user_error=_USER_ERROR_MARKER.search(prefix) is not None,
            is_discourse_marker=is_discourse_marker,
        )
    return None


def _parse_definition(tokens: Tokens) -> DefinitionAct | None:
    when_prefix_length = count_prefix_tokens(_WHEN_I_SAY, tokens)
    start = when_prefix_length or count_prefix_tokens(_DEFINITION_PREFIX, tokens)
    for index in range(start + 1, len(tokens)):
        phrase = _strip_quotes(tokens[start:index])
        if when_prefix_length and count_prefix_tokens(_NOT_A_COMMAND_SUFFIX, tokens[index:]):
            return DefinitionAct(phrase, None, is_explicit=True)
        if marker_length := count_prefix_tokens(_I_MEAN if when_prefix_length else _X_MEANS, tokens[index:-1]):
            is_explicit = "i say" in join_normalized(tokens[:when_prefix_length]) and tokens[0].text != "if"
            return DefinitionAct(phrase, _strip_quotes(tokens[index + marker_length :]), is_explicit)
    return None


def _strip_quotes(tokens: Tokens) -> str:
    return detokenize(tokens).strip('"')


def _join_spelled_letters(tokens: Tokens) -> Tokens:
    """Join three or more trailing single letters into a word: "Siobhan, S-I-O-B-H-A-N"."""
    token_texts = get_token_texts(tokens)
    start = next(
        (
            index + 1
            for index in reversed(range(len(token_texts)))
            if len(token_texts[index]) > 1 or not token_texts[index].isalpha()
        ),
        0,
    )
    return tokenize("".join(token_texts[start:]).capitalize()) if len(token_texts) - start > 2 else tokens
