"""Splits a generated reply into chunks that are spoken and displayed, followed by chunks that are only displayed."""

from collections.abc import Iterable, Iterator

from assistant.chat.spoken_form import UnspokenDelta, get_screen_notice
from assistant.tts.chunker import Chunker, TextChunk, TextChunker

_MIN_UNSPOKEN_CHUNK_CHARS = 40  # Each chunk makes the window render the reply again.


def chunk_reply(deltas: Iterable[str], chunker: Chunker | None = None) -> Iterator[TextChunk]:
    deltas, chunker, opening = iter(deltas), chunker or TextChunker(), ""
    for delta in deltas:
        if isinstance(delta, UnspokenDelta):
            yield from chunker.flush()
            yield TextChunk("", get_screen_notice(opening))
            yield from _chunk_unspoken_text(delta, deltas)
            return
        opening += delta
        yield from chunker.feed_delta(delta)
    yield from chunker.flush()


def _chunk_unspoken_text(pending_text: str, deltas: Iterable[str]) -> Iterator[TextChunk]:
    for delta in deltas:
        pending_text += delta
        if len(pending_text) >= _MIN_UNSPOKEN_CHUNK_CHARS:
            yield TextChunk(pending_text, tts_text="")
            pending_text = ""
    yield TextChunk(pending_text, tts_text="")
