from dataclasses import replace

import pytest

from assistant.errors import HarkenError
from assistant.events import Notice
from assistant.llm.base import GenerationRequest, Message, ModelUnavailableError
from assistant.llm.fallback import FallbackModel
from assistant.runtime.job import Job

REQUEST = GenerationRequest((Message("system", ""), Message("user", "Hi")), max_tokens=9)
LOCAL_ONLY_REQUEST = replace(REQUEST, local_only=True)


class FakeModel:
    """A `LanguageModel` that yields `deltas`, then fails if `error_message` is set."""

    def __init__(self, *deltas, error_message="", is_ready=True):
        self.is_ready = is_ready
        self.jobs = []
        self._messages = [("item", delta) for delta in deltas] + [("error" if error_message else "done", error_message)]

    def generate_text(self, request):
        self.jobs.append(job := Job(send_cancel=lambda: None))
        for message in self._messages:
            job.deliver_message(message)
        return job


def test_remote_model_is_preferred():
    model = FallbackModel(FakeModel("re", "mote"), FakeModel("local"), [].append)
    assert list(model.generate_text(REQUEST)) == ["re", "mote"]


def test_remote_failure_falls_back_and_starts_cooldown():
    remote, events = FakeModel(error_message="Down."), []
    model = FallbackModel(remote, FakeModel("local"), events.append)
    assert [list(model.generate_text(REQUEST)) for _ in range(2)] == [["local"], ["local"]]
    assert len(remote.jobs) == 1
    assert events == [Notice("Down. The local model answers for now.", "warning")]


@pytest.mark.parametrize(("remote_deltas", "is_local_ready"), [(["partial"], True), ([], False)])
def test_remote_failure_propagates_after_first_delta_or_without_local_model(remote_deltas, is_local_ready):
    local = FakeModel("local", is_ready=is_local_ready)
    model = FallbackModel(FakeModel(*remote_deltas, error_message="Down."), local, [].append)
    with pytest.raises(HarkenError, match="Down"):
        list(model.generate_text(REQUEST))
    assert local.jobs == []


def test_cancel_reaches_fallback_stream():
    local = FakeModel("lo", "cal")
    stream = FallbackModel(FakeModel(error_message="Down."), local, [].append).generate_text(REQUEST)
    deltas = iter(stream)
    assert next(deltas) == "lo"
    stream.cancel()
    assert list(deltas) == []
    assert local.jobs[0].cancelled


def test_local_only_request_never_reaches_remote_model():
    remote, local = FakeModel("remote"), FakeModel("local")
    model = FallbackModel(remote, local, [].append)
    assert list(model.generate_text(LOCAL_ONLY_REQUEST)) == ["local"]
    local.is_ready = False
    with pytest.raises(ModelUnavailableError) as error_info:
        model.generate_text(LOCAL_ONLY_REQUEST)
    assert error_info.value.status == "local_only"
    assert remote.jobs == []
