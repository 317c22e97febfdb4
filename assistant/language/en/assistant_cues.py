"""English that is about Harken's own listening and speaking."""

import re

MICROPHONE = r"listen(?:ing)?\b(?! to (?!me|us|every))|mic\b|microphone|ears\b|hear(?:ing)? (?:me|us)|eavesdrop"
MICROPHONE_NOUN = re.compile(r"\b(?:mic|microphone)\b", re.IGNORECASE)
OTHER_MICROPHONE = re.compile(
    r"\b(?:zoom|teams|slack|discord|skype)\b|\b(?:in|on) (?:the|this) (?:call|meeting)\b",
    re.IGNORECASE,
)
LISTEN_AGAIN = rf"^(?=.*\b(?:again|start|resume|back|on|unmute|can)\b).*\b(?:{MICROPHONE})"
# Without a period, "be quiet" only stops the current reply.
QUIET = (
    r"^(?=.*\b(?:for|until|till|mode|minutes?|hours?|today|tonight)\b)"
    r".*\b(?:quiet\b|silent|silence\b|hush|shush|shut up|zip it|keep it down"
    r"|talk|speak|disturb|bother|interrupt|say|alone|yourself)"
)
QUIET_END = r"(?:talk|speak)(?:ing)?\b|quiet\b|silent|disturb|yourself|your voice"
REST_OF_DAY = re.compile(r"\b(?:rest of (?:the day|today|the (?:evening|night))|all day|today|tonight)\b", re.I)

RATE = (
    r"^(?!.*\b(?:video|song|music|podcast|playback|computer|internet|mouse|typing|down (?:on|with|at))\b)"
    r"(?=.*\b(?:speak|talk|speech|voice|read|say|you|slow down|speed up))"
    r".*\b(?:slow|fast|quick|speed|rate|pace|rapid)"
)
_EXCESS = r"(?:too|so|that|less|very|really)"
NORMAL_RATE = r"normal(?:ly)?|default|usual|regular|original|reset"
SLOWER = rf"{_EXCESS} (?:fast|quick(?:ly)?)|(?<!too )(?<!so )(?<!less )slow(?:er|ly)?|lower|decrease|reduce|down"
FASTER = rf"{_EXCESS} slow(?:ly)?|fast(?:er)?|quick(?:er|ly)?|speed(?: it)? up|hurry|increase|raise|up"

VOICE = r"voices?\b(?! (?:typing|memo|note|mail|message|down))|accent|sound (?:like|different)"
FEMALE = r"female|woman(?:'s)?|lady(?:'s)?|feminine"
MALE = r"male|man(?:'s)?|guy(?:'s)?|masculine"
BRITISH = r"british|english|uk"
AMERICAN = r"american"
ANY_VOICE = re.compile(r"(?:(?:an?|the|some|your) )?(?:other|another|different|new|next|else)(?: one)?", re.IGNORECASE)
