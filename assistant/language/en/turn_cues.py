"""Turn-taking cues: backchannels ("mm-hmm"), stop and resume requests, and continuations ("and thirty seconds")."""

import re

from rapidfuzz import fuzz

from assistant.language.en.control_acts import HOLD_REQUESTS, SILENCE_REQUESTS
from assistant.language.en.lexicon import ASSISTANT_NAMES, DISCOURSE_MARKERS, FILLED_PAUSES, GREETINGS, THANKS
from assistant.text.tokens import normalize_words, split_words

BARGE_IN_HINT_WORDS = ("Uh-huh", "Mm-hmm", "Yeah", "Right", "Stop")  # Whisper misspells these without a prompt.
HESITATIONS = f"{FILLED_PAUSES}|e+r+"  # "Err" is a verb inside a sentence, so the NLU does not remove it.

_MAX_CUE_WORDS = 8
_MIN_ECHO_SIMILARITY = 88  # Similarities are RapidFuzz scores, from 0 to 100.
_MIN_WAKE_WORD_SIMILARITY = 55
_MAX_WAKE_PHRASE_WORDS = 6
_STOP_REQUESTS = f"{SILENCE_REQUESTS}|{HOLD_REQUESTS}"
_INTERRUPTION_FILLERS = rf"{DISCOURSE_MARKERS}|{ASSISTANT_NAMES}|{THANKS}|please|no|a (?:moment|second|minute|sec)"


def _compile_repetition(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?:{alternatives}) )+")


_FILLER_PATTERN = _compile_repetition(HESITATIONS)
_BACKCHANNEL_PATTERN = _compile_repetition(
    rf"{HESITATIONS}|m+h*m*|a+h+a*|o+h+|ooh|huh|uhuh|(?:ha)+h?|heh|ahem|yeah?|yay|yes|yep|yup|ya|ok|okay|right|write|alright"
    r"|a|and|all|sure|i see|got it|cool|nice|wow|true|good|great|interesting|exactly|indeed|of course|makes sense"
)
_STOP_REQUEST_PATTERN = _compile_repetition(f"{_STOP_REQUESTS}|{_INTERRUPTION_FILLERS}")
_MISRECOGNIZED_STOP_PATTERN = re.compile(
    rf"((s?t(o+ps?|uff|ab|ock|alk|art|ep|ub)|s[hl]?op)( it| "
    rf"talking)?|(?!keep )([\w']+ )?talking)( ({_INTERRUPTION_FILLERS}))*"
)
_RESUME_REQUEST_PATTERN = _compile_repetition(
    rf"go on|go ahead|carry on|continue|keep going|you were saying|finish|sorry|yes|and|{_INTERRUPTION_FILLERS}"
)
_PLEASANTRY_PATTERN = _compile_repetition(
    rf"thanks?(?: you)?|(?:so|very) much|a lot|cheers|{GREETINGS}|there|{ASSISTANT_NAMES}"
    r"|(?:good ?)?bye|good (?:morning|evening|night)"
)
_NUMBER_REGEX = r"\d+|a half|a quarter|one|two|three|four|five|six|seven|eight|nine|ten|\w+teen|(?:twen|thir|for|fif)ty"
_QUANTITY_CONTINUATION_PATTERN = re.compile(rf"(and|plus) ({_NUMBER_REGEX})\b|[ap] ?m$")
_CONNECTIVE_PATTERN = re.compile(
    r"(and|or|plus|for|at|to|in|on|of|from|with|by|about|before|after|until|every|called|named|that|because|than"
    rf"|tomorrow|today|tonight|next|this|{_NUMBER_REGEX})\b(?! (is|was|s)\b)"
)
_RETRACTION_PATTERN = re.compile(r"(no|not|wait|actually|sorry|cancel|undo|never ?mind|forget)\b")


def _matches_short_utterance(pattern: re.Pattern[str], text: str) -> bool:
    words = split_words(text)
    return len(words) <= _MAX_CUE_WORDS and bool(pattern.fullmatch(" ".join(words) + " "))


def is_filler(text: str) -> bool:
    return _matches_short_utterance(_FILLER_PATTERN, text)


def is_backchannel(text: str) -> bool:
    return _matches_short_utterance(_BACKCHANNEL_PATTERN, text)


def is_pleasantry(text: str) -> bool:
    return _matches_short_utterance(_PLEASANTRY_PATTERN, text)


def is_stop_request(text: str) -> bool:
    return _matches_short_utterance(_STOP_REQUEST_PATTERN, text) and bool(
        re.search(rf"\b({_STOP_REQUESTS})\b", normalize_words(text))
    )


def is_misrecognized_stop(text: str) -> bool:
    """Return whether `text` is a typical ASR error for "stop", whose onset the playing response masks."""
    return bool(_MISRECOGNIZED_STOP_PATTERN.fullmatch(normalize_words(text)))


def is_resume_request(text: str) -> bool:
    return _matches_short_utterance(_RESUME_REQUEST_PATTERN, text) and bool(
        re.search(r"(?i)\b(go|carry|continue|going|saying|finish)\b", text)
    )


def is_echo(text: str, recently_played_text: str) -> bool:
    transcript = normalize_words(text)
    played_text = normalize_words(recently_played_text)
    return (
        0 < len(transcript) <= len(played_text)
        and fuzz.partial_ratio(f" {transcript} ", f" {played_text} ") >= _MIN_ECHO_SIMILARITY
    )


def is_quantity_continuation(text: str) -> bool:
    return bool(_QUANTITY_CONTINUATION_PATTERN.match(normalize_words(text)))


def is_continuation(text: str) -> bool:
    """Return whether `text` can only continue an earlier sentence."""
    return bool(_CONNECTIVE_PATTERN.match(normalize_words(text)))


def is_retraction(text: str) -> bool:
    return bool(_RETRACTION_PATTERN.match(normalize_words(text)))


def join_transcripts(first: str, second: str) -> str:
    continuation = second.lstrip(". …")
    if is_continuation(continuation):
        continuation = continuation[0].lower() + continuation[1:]
    return f"{first.rstrip('.?!… ')} {continuation}"


def strip_wake_word(text: str, wake_word: str) -> str:
    """Return the part of `text` after `wake_word`, which ASR may have misspelled."""
    name = wake_word.split("_")[-1]
    leading_words = list(re.finditer(r"[\w']+\W*", text))[:_MAX_WAKE_PHRASE_WORDS]
    closest_word = max(leading_words, key=lambda word: fuzz.ratio(word[0].lower(), name), default=None)
    if closest_word and fuzz.ratio(closest_word[0].lower().rstrip(" ,.!?"), name) >= _MIN_WAKE_WORD_SIMILARITY:
        return text[closest_word.end() :]
    return re.sub(r"(?i)^(hey|okay|ok),? \w+\W*", "", text)
