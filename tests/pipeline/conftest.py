import pytest

from tests.support.dialogue_driver import get_shared_driver


@pytest.fixture
def driver():
    return get_shared_driver()
