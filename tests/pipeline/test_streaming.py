"""The work done during speech, over the real dialogue manager, with scripted transcripts and a mock LLM."""

import math
import queue
import time
from unittest.mock import MagicMock, Mock

import pytest

from assistant.asr.base import Transcript
from assistant.audio.messages import SpeechStarted
from assistant.events import InterimTranscript, TurnFinished
from assistant.llm.llama_client import LocalModel
from assistant.pipeline import streaming
from assistant.pipeline.turn_runner import TurnRunner
from assistant.runtime.job import Job
from assistant.runtime.threads import SerialExecutor
from assistant.tts.chunker import TextChunker
from assistant.turn_taking import inputs
from assistant.turn_taking.utterance_progress import UtteranceProgress
from tests.support.virtual_sound_card import wait_until
from tests.turn_taking.simulator import TurnSimulator

QUESTION = "What is the capital of Portugal?"


class StreamingHarness:
    def __init__(self, driver, monkeypatch):
        self.level, self.events, self.input_queue = "reply", [], queue.SimpleQueue()
        self.executor, self._transcription_jobs = SerialExecutor(), queue.SimpleQueue()
        self.llm_stream = MagicMock(__iter__=lambda _: iter(["Lisbon", " is", " the", " capital", "."]))
        self.llm = Mock(generate_text=Mock(return_value=self.llm_stream))
        self.speech = Mock(submit_interim_transcription=self._create_job, synthesize_chunk=Mock(return_value=None))
        self.speech.create_chunker = lambda prompt="": TextChunker()
        monkeypatch.setattr(streaming, "INTERIM_INTERVAL_SECONDS", 0)
        monkeypatch.setattr(LocalModel, "is_ready", True)
        monkeypatch.setattr(LocalModel, "generate_text", self.llm.generate_text)
        monkeypatch.setattr(LocalModel, "prefill_prompt", self.llm.prefill_prompt)
        self.streamer = streaming.UtteranceStreamer(
            Mock(), self.speech, self.executor, lambda: driver.services, lambda: self.level, self.events.append
        )
        self.runner = TurnRunner(
            audio_client=Mock(),
            speech=self.speech,
            streamer=self.streamer,
            dialogue_executor=self.executor,
            get_services=lambda: driver.services,
            wait_for_llm=lambda: None,
            on_turn_executed=lambda: None,
            post_input=self.input_queue.put,
            emit=self.events.append,
        )

    def send_interim_transcripts(self, *texts, **progress_fields):
        """Return the pending transcription job after the one for the last of `texts`."""
        self.streamer.follow_utterance(
            UtteranceProgress(time.monotonic() - 1, ((0, math.inf),), is_speaking=True, **progress_fields)
        )
        for text in texts:
            job = self._transcription_jobs.get(timeout=60)
            job.deliver_message(("item", Transcript((text,), 0.9)))
            job.deliver_message(("done", None))
        return self._transcription_jobs.get(timeout=60)

    def speculate_reply(self, *texts):
        pending_job = self.send_interim_transcripts(*texts)
        assert wait_until(lambda: self.speech.synthesize_chunk.called)
        return pending_job

    def prefetch_reply(self, transcript):
        self.streamer.cancel_interim_jobs()
        self.runner.plan_turn(1, inputs.TurnRequest((transcript,)))
        self.input_queue.get(timeout=60)
        self.runner.prefetch_response(1)
        chunks = iter(lambda: self.input_queue.get(timeout=60), inputs.SynthesisFinished(1))
        return "".join(chunk.display_text for chunk in chunks)

    def _create_job(self, _audio):
        self._transcription_jobs.put(job := Job(lambda: None))
        return job


@pytest.fixture
def harness(driver, monkeypatch):
    harness = StreamingHarness(driver, monkeypatch)
    yield harness
    harness.streamer.follow_utterance(None)
    harness.executor.close()


def test_interim_transcripts_are_displayed_and_stable_prefix_is_prefilled(harness):
    harness.send_interim_transcripts(
        "Hey Jarvis, why do leaves chain", "Hey Jarvis, why do leaves change", wake_word="hey_jarvis"
    )
    assert [event.text.lower() for event in harness.events] == ["why do leaves chain", "why do leaves change"]
    assert harness.llm.prefill_prompt.call_args.args[0][-1].content.lower().endswith("why do leaves")
    harness.llm.generate_text.assert_not_called()


def test_reply_to_matching_interim_transcript_is_reused(harness):
    harness.speculate_reply(QUESTION)
    assert harness.prefetch_reply(QUESTION) == "Lisbon is the capital."
    assert [name for name, *_ in harness.llm.method_calls] == ["prefill_prompt", "generate_text"]


def test_reply_to_different_interim_transcript_is_cancelled(harness):
    harness.speculate_reply("What is the capital of Poland?")
    harness.prefetch_reply(QUESTION)
    assert harness.llm.generate_text.call_count == 2
    assert QUESTION in harness.llm.generate_text.call_args.args[0].messages[-1].content


def test_reply_is_not_reused_after_conversation_changes(harness, driver):
    harness.speculate_reply(QUESTION)
    driver.manager.reset()
    harness.prefetch_reply(QUESTION)
    assert harness.llm.generate_text.call_count == 2


def test_abandoned_utterance_cancels_jobs_and_clears_transcript(harness):
    pending_job = harness.speculate_reply(QUESTION)
    harness.streamer.follow_utterance(None)
    assert wait_until(lambda: pending_job.cancelled)
    assert harness.llm_stream.cancel.called and harness.events[-1] == InterimTranscript("")


def test_command_is_neither_planned_nor_sent_to_llm(harness, driver, monkeypatch):
    monkeypatch.setattr(driver.manager, "_predict_result", predict_result := Mock())
    harness.send_interim_transcripts("Set a timer for five minutes.", "Set a timer for five minutes.")
    assert (harness.llm.mock_calls, predict_result.mock_calls) == ([], [])


def test_command_enters_llm_prompt_before_its_reply_has_played(harness, driver):
    harness.runner.plan_turn(1, inputs.TurnRequest(("set a timer for five minutes",)))
    harness.input_queue.get(timeout=60)
    harness.runner.commit_turn(1, is_typed=False)
    executed, *_ = iter(lambda: harness.input_queue.get(timeout=60), inputs.SynthesisFinished(1))
    early_messages = harness.llm.prefill_prompt.call_args.args[0]
    harness.runner.finish_turn(TurnFinished(1, executed.outcome))
    assert "five minutes" in early_messages[-1].content
    assert [call.args[0] for call in harness.llm.prefill_prompt.call_args_list] == [early_messages] * 2


def test_unfinished_speech_is_not_sent_to_remote_model(harness, driver, monkeypatch):
    monkeypatch.setattr(driver.services.language_models, "model", remote_model := Mock())
    harness.send_interim_transcripts(QUESTION, QUESTION)
    harness.runner.plan_turn(1, inputs.TurnRequest((QUESTION,)))
    harness.input_queue.get(timeout=60)
    harness.runner.prefetch_response(1)
    assert not harness.runner._active_contexts[1].is_generating
    assert (harness.events, remote_model.mock_calls) == ([InterimTranscript(QUESTION)], [])


@pytest.mark.parametrize(("level", "expected_calls"), [("transcript", []), ("prompt", ["prefill_prompt"])])
def test_level_limits_llm_work(harness, level, expected_calls):
    harness.level = level
    harness.send_interim_transcripts(QUESTION, QUESTION)
    assert [name for name, *_ in harness.llm.mock_calls] == expected_calls


@pytest.mark.parametrize(("mode", "is_streamed"), [("open-microphone", True), ("wake-word", False)])
def test_only_speech_that_harken_listens_to_is_streamed(mode, is_streamed):
    simulator = TurnSimulator(mode=mode, wake_word="hey harken")
    simulator.send_input(SpeechStarted(simulator.now))
    progress = simulator.machine.utterance_progress
    assert bool(progress and progress.is_speaking) == is_streamed
