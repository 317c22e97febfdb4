"""Harken's own controls: its microphone, quiet periods, speaking rate and voice."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated

from assistant.entities.dates import UnclearTimeError
from assistant.language.en import assistant_cues as cues
from assistant.language.en.formatting import format_duration, format_moment, format_time
from assistant.skills.api import (
    Choice,
    Context,
    Duration,
    HarkenError,
    Keywords,
    Missing,
    Name,
    NoSettings,
    NotMine,
    Percent,
    Plan,
    Skill,
    When,
    listing,
    storing,
)
from assistant.skills.controls import Voice, edit_quiet_end, get_quiet_end
from assistant.skills.examples import load_examples
from assistant_models.catalog import format_size

skill = Skill(
    "assistant",
    NoSettings,
    title="Voice and microphone",
    description="Stops listening, keeps quiet for a while, and changes how I speak.",
    examples=load_examples("assistant"),
)

DEFAULT_QUIET_DURATION = timedelta(hours=1)
MAX_QUIET_DURATION = timedelta(days=7)
MIN_RATE_PERCENT, MAX_RATE_PERCENT = 50, 200  # The limits of `ModelSettings.speed`.
_RATE_STEP_PERCENT = 15
_VOICE_LOAD_TIMEOUT_SECONDS = 15.0

Direction = Annotated[str, Keywords(normal=cues.NORMAL_RATE, slower=cues.SLOWER, faster=cues.FASTER)]
Gender = Annotated[str, Keywords(female=cues.FEMALE, male=cues.MALE)]
Accent = Annotated[str, Keywords(British=cues.BRITISH, American=cues.AMERICAN)]


@skill.command("mute", requires=cues.MICROPHONE)
def mute_microphone(ctx: Context[NoSettings], duration: Duration | None = None) -> Plan:
    """Make me stop listening."""
    _reject_other_microphones(ctx)
    if duration:
        _check_duration(duration)
    was_muted = ctx.controls.is_muted()
    period = f" for {format_duration(duration)}" if duration else ""
    caveat = ", but other apps can still hear you" if cues.MICROPHONE_NOUN.search(ctx.heard) else ""
    return Plan(
        f"I've stopped listening{period}{caveat}. "
        "To start again, click the microphone in my window, or type “listen again”.",
        do=lambda: ctx.controls.set_muted(True, duration.total_seconds() if duration else None),
        undo=lambda: ctx.controls.set_muted(was_muted),
    )


@skill.command("unmute", requires=cues.LISTEN_AGAIN)
def unmute_microphone(ctx: Context[NoSettings]) -> Plan:
    """Make me listen again."""
    _reject_other_microphones(ctx)
    was_muted = ctx.controls.is_muted()
    return Plan(
        "I'm listening.", do=lambda: ctx.controls.set_muted(False), undo=lambda: ctx.controls.set_muted(was_muted)
    )


@skill.command("quiet", requires=cues.QUIET)
def start_quiet_period(ctx: Context[NoSettings], duration: Duration | None = None, until: When | None = None) -> Plan:
    """Keep me quiet for a while."""
    end = _resolve_quiet_end(ctx, duration, until)
    _check_duration(end - ctx.now)
    end_text = format_time(end) if end.date() == ctx.now.date() else format_moment(end, ctx.now)
    return storing(
        edit_quiet_end(ctx.store, end),
        f"I'll keep quiet until {end_text}, or until you say “you can talk again”. "
        "Alarms, timers and reminders will still ring.",
        slots={"duration": round(end.timestamp() - ctx.now.timestamp()), "until": end.isoformat(timespec="minutes")},
    )


@skill.command("speak", requires=cues.QUIET_END)
def end_quiet_period(ctx: Context[NoSettings]) -> Plan | str:
    """Let me speak again."""
    if not get_quiet_end(ctx.store, ctx.now):
        return "I wasn't keeping quiet."
    return storing(edit_quiet_end(ctx.store, None), "I'm speaking again.")


@skill.command("rate", repeatable=True, requires=cues.RATE)
def change_rate(ctx: Context[NoSettings], by: Percent | None = None, direction: Direction | None = None) -> Plan | str:
    """Change how fast I speak."""
    if direction is None:
        raise Missing("direction", "Faster or slower?")
    previous_speed = ctx.controls.get_speed()
    previous_percent, step = round(previous_speed * 100), by or _RATE_STEP_PERCENT
    percent = {"normal": 100, "slower": previous_percent - step, "faster": previous_percent + step}[direction]
    percent = min(MAX_RATE_PERCENT, max(MIN_RATE_PERCENT, percent))
    if percent == previous_percent:
        return "This is my normal speed." if direction == "normal" else f"I can't speak any {direction}."
    return Plan(
        "Back to my normal speed." if direction == "normal" else f"Okay, I'll speak {direction}, like this.",
        do=lambda: ctx.controls.set_speed(percent / 100),
        undo=lambda: ctx.controls.set_speed(previous_speed),
        slots={"by": percent - previous_percent},
    )


@skill.command("voice", repeatable=True, requires=cues.VOICE)
def change_voice(
    ctx: Context[NoSettings], name: Name | None = None, gender: Gender | None = None, accent: Accent | None = None
) -> Plan | str:
    """Change my voice."""
    voices, previous_name = ctx.controls.list_voices(), ctx.controls.get_voice()
    candidates = [voice for voice in voices if gender in (None, voice.gender) and (accent or "") in voice.title]
    if name and not (gender or accent or cues.ANY_VOICE.fullmatch(name)):
        candidates = ctx.matching([Choice(voice, _get_speaker_name(voice)) for voice in voices], name)
    if not candidates:
        raise HarkenError(f"I don't have that voice. I have {listing([voice.title for voice in voices])}.")
    if not (voice := _select_next_voice(voices, candidates, previous_name)):
        return "That's the voice I'm using."
    speaker_name = _get_speaker_name(voice)
    download_question = f"The voice {speaker_name} is a download of {format_size(voice.download_bytes)}. Get it?"
    return Plan(
        f"This is the voice {speaker_name}.",
        do=lambda: ctx.controls.set_voice(voice.name),
        undo=lambda: ctx.controls.set_voice(previous_name),
        confirm=download_question if voice.download_bytes else None,
        slots={"name": speaker_name},
        timeout_seconds=0 if voice.download_bytes else _VOICE_LOAD_TIMEOUT_SECONDS,
    )


def _reject_other_microphones(ctx: Context[NoSettings]) -> None:
    """Raise NotMine for "mute my mic in Zoom": a user must never believe that a call cannot hear them."""
    if cues.OTHER_MICROPHONE.search(ctx.heard):
        raise NotMine("I can't mute you for other apps. To make me stop listening, say “stop listening”.")


def _check_duration(duration: timedelta) -> None:
    if not timedelta(0) < duration <= MAX_QUIET_DURATION:
        raise HarkenError(f"I can do that for up to {format_duration(MAX_QUIET_DURATION)}.")


def _resolve_quiet_end(ctx: Context[NoSettings], duration: timedelta | None, until: When | None) -> datetime:
    if until and not duration:
        try:
            return until.resolve(ctx.now)
        except UnclearTimeError as error:
            raise Missing("until", str(error)) from error
    if not duration and cues.REST_OF_DAY.search(ctx.heard):
        return (ctx.now + timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0)
    return datetime.fromtimestamp(
        ctx.now.timestamp() + (duration or DEFAULT_QUIET_DURATION).total_seconds(), ctx.now.tzinfo
    )


def _select_next_voice(voices: Sequence[Voice], candidates: Sequence[Voice], current_name: str) -> Voice | None:
    """Return the candidate that follows `current_name` in `voices`, cyclically. Installed voices come first."""
    index = next((index for index, voice in enumerate(voices) if voice.name == current_name), -1)
    following_voices = [voice for voice in (*voices[index + 1 :], *voices[: max(index, 0)]) if voice in candidates]
    return min(following_voices, key=lambda voice: voice.download_bytes > 0, default=None)


def _get_speaker_name(voice: Voice) -> str:
    return voice.title.partition(" (")[0]
