"""A chat reply that is started from an interim transcript, before the user has finished speaking."""

import itertools
import threading
from collections.abc import Iterator

from assistant.chat.response import ReplyStream
from assistant.chat.state import ChatState


class SpeculativeReply:
    """Buffers the deltas of `stream`, so that each iteration, on any thread, starts from the first delta."""

    def __init__(self, transcript: str, chat_state: ChatState, stream: ReplyStream) -> None:
        self.transcript = transcript
        self.chat_state = chat_state  # The state from which the reply was planned.
        self.stream = stream
        self._source = iter(stream)
        self._deltas: list[str] = []
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[str]:
        for index in itertools.count():
            if index == len(self._deltas):
                with self._lock:
                    if index == len(self._deltas):
                        self._deltas += itertools.islice(self._source, 1)
            if index == len(self._deltas):
                return
            yield self._deltas[index]
