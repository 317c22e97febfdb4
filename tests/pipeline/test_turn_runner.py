"""The turn runner over the real dialogue manager, without audio."""

import queue
from dataclasses import replace
from unittest.mock import Mock

import pytest

from assistant.events import TurnFinished
from assistant.pipeline.turn_runner import TurnRunner
from assistant.runtime.threads import SerialExecutor
from assistant.tts.chunker import TextChunker
from assistant.turn_taking import inputs


def wait_for_input(input_queue, input_type):
    while not isinstance(turn_input := input_queue.get(timeout=60), input_type):
        pass
    return turn_input


@pytest.mark.parametrize(("is_typed", "expected"), [(False, "One."), (True, "One. Two.")])
def test_chat_context_gets_only_played_text_unless_turn_was_typed(driver, is_typed, expected):
    input_queue, events, executor = queue.SimpleQueue(), [], SerialExecutor()
    runner = TurnRunner(
        audio_client=Mock(is_output_available=False),
        speech=Mock(synthesize_chunk=Mock(return_value=None), create_chunker=lambda prompt: TextChunker()),
        streamer=Mock(),
        dialogue_executor=executor,
        get_services=lambda: driver.services,
        wait_for_llm=lambda: None,
        on_turn_executed=lambda: None,
        post_input=input_queue.put,
        emit=events.append,
    )
    runner.plan_turn(1, inputs.TurnRequest(("Hello.",)))
    runner.commit_turn(1, is_typed)
    result = wait_for_input(input_queue, inputs.TurnExecuted).outcome
    wait_for_input(input_queue, inputs.SynthesisFinished)
    runner.finish_turn(TurnFinished(1, replace(result, reply="One. Two."), True, unspoken="Two."))
    executor.close()
    assert (driver.manager.state.chat.last_exchange.reply, events[0].outcome.reply) == (expected, "One. Two.")
