"""English that aims a desktop command at something other than this computer as a whole."""

import re

_OTHER_DEVICES = (
    r"i?phone|mobile|tablet|ipad|tv|television|watch|kindle|router|printer|server|car|keyboard|mouse|controller"
    r"|(?:usb|sd|external|flash|thumb|google) (?:drive|card|disk|stick)|(?:second|other|external|left|right) "
    r"(?:monitor|screen|display|speaker)|(?:kitchen|bedroom|living room|bathroom) speakers?"
)
# "I'm on the phone" is the reason for a command, not its target.
OTHER_DEVICE = re.compile(rf"(?<!m on the )(?<!m on my )\b(?:{_OTHER_DEVICES})\b", re.IGNORECASE)
HEADSET = re.compile(r"\b(?:head(?:phone|set)|ear(?:bud|phone)|airpod)s?\b", re.IGNORECASE)
OTHER_AUDIO_CHANNEL = re.compile(
    r"\b(?:mic|microphone|myself|notifications?|tab|bass|treble|ringer|ringtone|me o(?:n|ff) mute|alarm volume)\b"
    r"|mute (?:me|zoom|teams|(?:the|this) (?:call|meeting))\b",
    re.IGNORECASE,
)
APP_PART = re.compile(r"\b(?<!alt )(?<!alt-)(?:tabs?|dialog|pop-?up|sidebar|panel)\b(?! (?:over |back )?to\b)", re.I)
NON_MEDIA_OBJECT = re.compile(
    r"\b(?:next|previous|last|skip|pause|resume|back|forward)(?: (?:the|this|that|my|an?|one))? "
    r"(?:tab|page|slide|window|photo|picture|download|upload|update|backup|sync|question|step|ad|advert|intro)s?\b",
    re.IGNORECASE,
)
PLAYBACK_POSITION = re.compile(
    r"(?:\d|\b(?:ten|fifteen|twenty|thirty|five|two|few)) (?:second|minute)s?\b|\b(?:track|song|episode|number) \d"
    r"|\bto the (?:end|chorus|middle)\b",
    re.IGNORECASE,
)
