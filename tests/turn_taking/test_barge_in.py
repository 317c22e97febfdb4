import pytest

from assistant.events import Route, TurnResult
from assistant.turn_taking.barge_in import OverlapType, classify_overlap
from assistant.turn_taking.inputs import ChunkSynthesized
from assistant.turn_taking.playback_progress import AssistantResponse


@pytest.mark.parametrize(
    ("transcript", "asr_confidence", "route", "expected"),
    [
        ("What time is it?", 0.9, Route.CHAT, OverlapType.INTERRUPTION),
        ("Yeah.", 0.9, Route.CHAT, OverlapType.BACKCHANNEL),
        ("Yeah.", 0.9, Route.ASK, OverlapType.INTERRUPTION),
        ("It is built on", 0.9, Route.CHAT, OverlapType.ECHO),
        ("Bye.", 0.3, Route.CHAT, OverlapType.NOISE),
        ("No.", 0.3, Route.CHAT, OverlapType.INTERRUPTION),
    ],
)
def test_overlapping_speech_is_classified(transcript, asr_confidence, route, expected):
    chunk = ChunkSynthesized(1, "It is built on seven steep hills.", seconds=2)
    response = AssistantResponse(
        1, outcome=TurnResult("Tell me.", route), chunks=[chunk], released_chunk_count=1, played_seconds=1.5
    )
    assert classify_overlap(transcript, asr_confidence, response) is expected
