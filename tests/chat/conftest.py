import contextlib

import pytest

from tests.support import models
from tests.support.chat_driver import ChatDriver


@pytest.fixture
def create_chat_driver():
    """A factory of independent `ChatDriver` instances, which are closed at teardown."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(contextlib.closing(ChatDriver(**options)))


@pytest.fixture(scope="package")
def _shared_llm_driver():
    with contextlib.closing(ChatDriver(models.fetch_llm())) as driver:
        yield driver


@pytest.fixture(scope="package")
def _shared_chat_driver():
    with contextlib.closing(ChatDriver()) as driver:
        yield driver


@pytest.fixture
def llm_driver(_shared_llm_driver):
    """A reset `ChatDriver` with the real small LLM loaded."""
    return _shared_llm_driver.reset()


@pytest.fixture
def chat_driver(_shared_chat_driver):
    """A reset `ChatDriver` without an LLM."""
    return _shared_chat_driver.reset()
