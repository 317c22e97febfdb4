"""Playback control of the running music or video player."""

import re

from assistant.desktop import MediaAction, Track
from assistant.language.en.device_cues import NON_MEDIA_OBJECT, PLAYBACK_POSITION
from assistant.language.en.lexicon import make_word_set
from assistant.skills.api import Context, HarkenError, NoSettings, NotMine, Number, Plan, Skill
from assistant.skills.examples import load_examples

skill = Skill(
    "media",
    NoSettings,
    description="Pauses, resumes and skips in the player that is running.",
    examples=load_examples("media"),
)

_MAX_SKIP_COUNT = 20
_PLAY_REQUEST = re.compile(r"\b(?:play|put on|listen to|hear|queue up|shuffle)\s+(.+)", re.IGNORECASE)
_OTHER_TRACK = re.compile(r"\b(?:next|previous|before|after|earlier|last)\b", re.IGNORECASE)
_GENERIC_PLAYBACK_WORDS = make_word_set(
    """
    a again album already an and any anything audio audiobook back before bit button can could current earlier episode
    film for from had i in it just last left listening little me media more movie music my now of off on once paused
    playback player playing playlist please podcast rest show some something song songs spotify stopped thank thanks
    that the this to track tune tunes up video vlc was watching we were what whatever where would you
    """
)


@skill.command(
    "play", requires=r"play|resum|unpaus|music|song|track|tune|video|podcast|episode|audiobook|film|movie|listen|put on"
)
def resume_playback(ctx: Context[NoSettings]) -> Plan:
    """Resume the music."""
    request_match = _PLAY_REQUEST.search(ctx.heard)
    if request_match and not set(re.findall(r"\w+", request_match[1].lower())) <= _GENERIC_PLAYBACK_WORDS:
        raise NotMine("I can't choose what plays. I can resume, pause and skip in your player.")
    return _plan_media_action(ctx, "play", "Playing.", undo_action=None if _get_current_track(ctx).playing else "pause")


@skill.command(
    "pause", requires=r"paus|play|music|song|track|tune|video|podcast|episode|audiobook|film|movie|show|radio|spotify"
)
def pause_playback(ctx: Context[NoSettings]) -> Plan:
    """Pause the music."""
    if _get_current_track(ctx).playing:
        return _plan_media_action(ctx, "pause", "Paused.", undo_action="play")
    return Plan("Nothing is playing.")


@skill.command("next", repeatable=True, requires=r"next|skip|song|track|tune|play|episode")
def skip_to_next_track(ctx: Context[NoSettings], count: Number | None = None) -> Plan:
    """Skip to the next track."""
    skip_count = _resolve_skip_count(ctx, count)
    reply = "Next track." if skip_count == 1 else f"Skipping {skip_count} tracks."
    return _plan_media_action(ctx, "next", reply, undo_action="previous", repeat_count=skip_count)


@skill.command(
    "previous",
    repeatable=True,
    requires=r"(previous|back|last|earlier|prior|rewind)\b.*\b(song|track|tune|episode|video|one)"
    r"|(song|track|one) before",
)
def skip_to_previous_track(ctx: Context[NoSettings], count: Number | None = None) -> Plan:
    """Go back a track."""
    skip_count = _resolve_skip_count(ctx, count)
    reply = "Going back." if skip_count == 1 else f"Going back {skip_count} tracks."
    return _plan_media_action(ctx, "previous", reply, undo_action="next", repeat_count=skip_count)


@skill.command("now_playing", read_only=True, requires=r"this|playing|singing|current|listening|paused|now|on\b|that")
def describe_current_track(ctx: Context[NoSettings]) -> str:
    """Hear what is playing."""
    if _OTHER_TRACK.search(ctx.heard):
        raise NotMine("The player only tells me what is playing now.")
    track = _get_current_track(ctx)
    if not track.title:
        return "The player doesn't say what it's playing." if track.playing else "Nothing is playing."
    name = f"{track.title}, by {track.artist}" if track.artist else track.title
    return f"This is {name}." if track.playing else f"It's paused on {name}."


def _resolve_skip_count(ctx: Context[NoSettings], count: float | None) -> int:
    if PLAYBACK_POSITION.search(ctx.heard):
        raise NotMine("I can only skip whole tracks, forward or back.")
    if count is not None and count not in range(1, _MAX_SKIP_COUNT + 1):
        raise HarkenError(f"I can skip from 1 to {_MAX_SKIP_COUNT} tracks at a time.")
    return int(count or 1)


def _get_current_track(ctx: Context[NoSettings]) -> Track:
    if (track := ctx.desktop.now_playing()) is None:
        raise HarkenError("No music player is running.")
    return track


def _plan_media_action(
    ctx: Context[NoSettings], action: MediaAction, reply: str, undo_action: MediaAction | None, repeat_count: int = 1
) -> Plan:
    if NON_MEDIA_OBJECT.search(ctx.heard):
        raise NotMine

    def send_action(media_action: MediaAction) -> None:
        for _ in range(repeat_count):
            ctx.desktop.control_media(media_action)

    return Plan(
        reply,
        do=lambda: send_action(action),
        undo=(lambda: send_action(undo_action)) if undo_action else None,
        harmless=True,
    )
