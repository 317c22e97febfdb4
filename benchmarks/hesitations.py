"""The clips of the pause benchmarks: callers' turns with natural pauses, and 100 utterances split at a hesitation.

70 are model-written, after the end-of-turn model was last tuned, and synthesized with three voices.
30 are human recordings, split at Whisper's timestamp for the last word that leaves the sentence incomplete.
"""

import itertools
import json
from collections import defaultdict

import numpy as np
from faster_whisper import WhisperModel

from assistant.audio.files import read_audio_file
from assistant.audio.frames import SAMPLE_RATE
from benchmarks.common import DATA_DIRECTORY
from benchmarks.speech import Clip, load_clips
from tests.support import models
from tests.support.speech_fixtures import synthesize_speech
from tests.support.virtual_sound_card import generate_silence, trim_silence

SYNTHETIC_UTTERANCES = """
Set a timer for|twelve minutes.
Set a timer for, um|twenty-five minutes.
Can you start a|ten-minute timer?
Give me a timer for the|pasta, nine minutes.
How much time is left on|the egg timer?
Cancel the|laundry timer.
Add another|five minutes to the timer.
I need a timer for an hour and|fifteen minutes.
Wake me up at|quarter to seven.
Set an alarm for, uh|six thirty tomorrow.
Could you change my alarm to|eight o'clock?
Please turn off my|seven o'clock alarm.
Remind me to|take the bins out tonight.
Remind me at five to|call the pharmacy.
Remind me tomorrow morning that|the plumber is coming.
Remind me to pick up the, um|dry cleaning at four.
Can you remind me about|the school concert on Friday?
Don't let me forget to|water the tomatoes this evening.
Set a reminder for|noon to move the car.
In twenty minutes, remind me|to check the oven.
Every Monday at nine|remind me to send my timesheet.
Remind me to ring Jo and|ask about the tickets at six.
Add|paper towels to the grocery list.
Put rice and|black beans on the shopping list.
Add olive oil to my|shopping list.
Could you put some|washing-up liquid on the list?
Take the|bananas off the shopping list.
What's on my|to-do list?
Add, uh|light bulbs to the hardware list.
Make a new list called|camping gear.
Move the batteries from|the shopping list to the hardware list.
We need onions, garlic and|ginger on the shopping list.
What's the weather like in|Edinburgh?
Is it going to|rain this afternoon?
Will I need an|umbrella tomorrow?
How cold will it|get tonight?
What's the forecast for, um|Saturday?
Tell me the temperature in|Chicago.
Do you know if|it will snow this weekend?
What time does the sun|set today?
What's fifteen percent of|eighty?
What is twelve times|thirty-seven?
Two hundred divided by|sixteen.
What's the square root of|one hundred and forty-four?
How much is ninety plus, uh|forty-six?
Convert five miles to|kilometres.
How many ounces are in|a pound?
What's three hundred and fifty Fahrenheit in|Celsius?
Split eighty-four dollars between|six people.
What's a thousand minus|two hundred and twelve?
What's the capital of|Mongolia?
Who wrote|Pride and Prejudice?
How tall is|Mount Kilimanjaro?
When did the|Berlin Wall fall?
Who was the first|woman in space?
How far is it from London to|Paris?
What's the difference between a frog and|a toad?
How do you spell|necessary?
What does the word, um|ubiquitous mean?
Tell me about|the Roman Empire.
I was wondering whether|penguins can fly.
Which planet has the most|moons?
How many days are there until|Christmas?
What's the time in|Tokyo?
How do you say thank you in|Portuguese?
Turn the volume down to|thirty percent.
Make a note that|the spare key is in the drawer.
Schedule a meeting with|Priya tomorrow at ten.
Send an email to Tom saying|I'll be late.
Could you please|tell me today's date?
"""
CONTINUATION_WORDS = set(
    "a an the and but or of to with for in that my his her some lots bit was had is i".split()  # noqa: SIM905
)
PAUSE_SECONDS = 1.5
RECORDED_CLIP_COUNT = 30
RESERVED_ORDER_COUNT = 24  # The first coffee orders, which the end-of-turn model is not trained on.
MAX_CALLER_MILLISECONDS = 7000
VALIDATION_CALLER_TURN_COUNT = 50  # The timeouts are tuned on these turns, so the benchmark starts after them.
CALLER_DIRECTORY = DATA_DIRECTORY / "audio" / "caller_turns"
HELD_OUT_CALLERS = frozenset(range(0, 61, 5))  # Ten of the 45 speakers have these IDs.


def join_halves(name, first_half, second_half):
    audio = np.concatenate([trim_silence(first_half), generate_silence(PAUSE_SECONDS), trim_silence(second_half)])
    return Clip(name, audio)


def load_hesitations():
    """Yield the 100 clips, each with a pause of `PAUSE_SECONDS` at its split point."""
    voices = itertools.cycle(models.fetch_voice(name) for name in ("ljspeech-medium", "john-medium", "cori-high"))
    for line, voice in zip(SYNTHETIC_UTTERANCES.strip().splitlines(), voices, strict=False):
        yield join_halves(line, *(synthesize_speech(half, voice) for half in line.split("|")))
    yield from itertools.starmap(join_halves, itertools.islice(_split_recordings(), RECORDED_CLIP_COUNT))


def _split_recordings():
    whisper = WhisperModel(str(models.fetch_stt()), "cpu", compute_type="int8")
    read_speech_clips = [clip for clip in load_clips("audio/librispeech") if clip.seconds < 6]
    for clip in itertools.chain.from_iterable(
        zip(load_clips("audio/coffee_orders")[:RESERVED_ORDER_COUNT], read_speech_clips, strict=False)
    ):
        segments, _ = whisper.transcribe(clip.audio, beam_size=1, word_timestamps=True)
        words = [word for segment in segments for word in segment.words]
        if split_candidates := [word for word in words[2:-2] if word.word.strip().lower() in CONTINUATION_WORDS]:
            word = split_candidates[-1]
            split_index = int(word.end * SAMPLE_RATE)
            yield f"{clip.name[:16]}, after “{word.word.strip()}”", clip.audio[:split_index], clip.audio[split_index:]


def load_caller_turns(is_held_out):
    turns = map(json.loads, (CALLER_DIRECTORY / "turns.jsonl").read_text(encoding="utf-8").splitlines())
    return [turn for turn in turns if (turn["speaker"] in HELD_OUT_CALLERS) == is_held_out]


def read_caller_audio(turn):
    """Return the audio of `turn` up to 0.2 s after its labelled end, which is approximate."""
    return read_audio_file(CALLER_DIRECTORY / f"{turn['id']}.ogg")[: (turn["end_ms"] + 200) * SAMPLE_RATE // 1000]


def select_caller_turns():
    """Return the short turns that hold a pause, taken from each held-out speaker in rotation."""
    turns_by_speaker = defaultdict(list)
    for turn in load_caller_turns(is_held_out=True):
        if turn["pauses_ms"] and turn["end_ms"] <= MAX_CALLER_MILLISECONDS:
            turns_by_speaker[turn["speaker"]].append(turn)
    rounds = itertools.zip_longest(*turns_by_speaker.values())
    return list(filter(None, itertools.chain.from_iterable(rounds)))


def load_caller_clips(count):
    return [
        Clip(turn["id"], read_caller_audio(turn))
        for turn in select_caller_turns()[VALIDATION_CALLER_TURN_COUNT:][:count]
    ]
