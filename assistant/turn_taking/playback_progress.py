"""The synthesis and playback progress of one response."""

import re
from dataclasses import dataclass, field, replace

from assistant.audio.messages import PlaybackControl, PlaybackProgressed
from assistant.events import Route, TurnResult
from assistant.turn_taking.inputs import ChunkSynthesized, SynthesisFinished, TurnExecuted

_ECHO_WINDOW_SECONDS = 4.0  # Speech played this recently may still be captured as echo.

type ResponseProgress = TurnExecuted | ChunkSynthesized | SynthesisFinished | PlaybackProgressed


@dataclass
class AssistantResponse:
    turn: int
    is_announcement: bool = False
    is_typed: bool = False  # The request was typed or clicked, not spoken.
    outcome: TurnResult | None = None  # None until `TurnExecuted`.
    chunks: list[ChunkSynthesized] = field(default_factory=list)
    released_chunk_count: int = 0  # Chunks sent to the playback queue.
    is_synthesis_finished: bool = False
    played_seconds: float = 0.0
    playback: PlaybackControl = PlaybackControl.RESTORE

    @property
    def text(self) -> str:
        return "".join(chunk.display_text for chunk in self.chunks)

    @property
    def full_text(self) -> str:
        """All text generated so far. A command's reply is complete before its chunks are synthesized."""
        command_reply = self.outcome.reply if self.outcome and not self.outcome.prompt else ""
        return command_reply if command_reply.startswith(self.text) else self.text

    @property
    def accepts_barge_in(self) -> bool:
        """False while a typed request may be awaiting an answer, which ambient speech must not supply."""
        return not self.is_typed or (self.outcome is not None and self.outcome.route is not Route.ASK)

    @property
    def is_playable(self) -> bool:
        """Whether playback may start. A turn's commands must have run first."""
        return self.is_announcement or self.outcome is not None

    @property
    def is_finished(self) -> bool:
        return (
            self.is_playable
            and self.is_synthesis_finished
            and self.played_seconds >= sum(chunk.seconds for chunk in self.chunks) - 1e-3
        )

    @property
    def expects_answer(self) -> bool:
        """Whether a "yeah" at this point is an answer rather than a backchannel."""
        if self.outcome and self.outcome.route is Route.ASK:
            return True
        return self.is_synthesis_finished and self.get_played_text(self.played_seconds + 1).rstrip().endswith("?")

    @property
    def recently_played_text(self) -> str:
        start = len(self.get_played_text(self.played_seconds - _ECHO_WINDOW_SECONDS))
        return self.get_played_text(self.played_seconds + 0.5)[start:]

    def apply_progress(self, event: ResponseProgress) -> bool:
        """Apply `event` if it belongs to this response, and return whether it does."""
        if event.turn != self.turn:
            return False
        match event:
            case TurnExecuted(outcome=outcome):
                self.outcome = outcome
            case ChunkSynthesized():
                self.chunks.append(event)
            case SynthesisFinished():
                self.is_synthesis_finished = True
            case PlaybackProgressed(seconds=seconds):
                self.played_seconds = max(self.played_seconds, seconds)
        return True

    def release_chunks(self) -> list[ChunkSynthesized]:
        """Return the audible chunks that have not been released for playback, and mark all chunks as released."""
        pending_chunks, self.released_chunk_count = self.chunks[self.released_chunk_count :], len(self.chunks)
        return [chunk for chunk in pending_chunks if chunk.seconds]

    def get_played_text(self, seconds: float) -> str:
        """Return the whole words in the first `seconds`, assuming a constant character rate within each chunk."""
        played_text = ""
        for chunk in self.chunks[: self.released_chunk_count]:
            if seconds < chunk.seconds - 1e-3:
                character_count = int(len(chunk.display_text) * max(seconds, 0) / (chunk.seconds or 1))
                return played_text + chunk.display_text[: character_count + 1].rpartition(" ")[0]
            played_text += chunk.display_text
            seconds -= chunk.seconds
        return played_text

    def build_partial_result(self, text: str) -> TurnResult | None:
        return self.outcome and replace(self.outcome, reply=text.strip())

    def get_resume_text(self) -> str:
        """Return the text from the start of the interrupted sentence to the end of the last complete sentence."""
        sentence_ends = [0, *(match.end() for match in re.finditer(r"[.!?]\W*\s", self.text + " "))]
        start = max(end for end in sentence_ends if end <= len(self.get_played_text(self.played_seconds)))
        return self.text[start : None if self.is_synthesis_finished else sentence_ends[-1]].strip()
