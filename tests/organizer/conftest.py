from contextlib import closing

import pytest

from assistant.organizer.repositories import Organizer
from assistant.storage.collections import Store
from tests.support.dialogue_driver import NOW


@pytest.fixture
def store():
    with closing(Store.open_default()) as store:
        yield store


@pytest.fixture
def organizer(store):
    return Organizer(store, lambda: NOW)
