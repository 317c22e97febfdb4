from contextlib import closing

import pytest

from assistant.storage.collections import Store
from tests.fault_injection.app_process import HeadlessAssistantProcess
from tests.support.dialogue_driver import NOW


@pytest.fixture(scope="package")
def _shared_process(tmp_path_factory):
    with closing(HeadlessAssistantProcess(tmp_path_factory.mktemp("running"))) as process:
        yield process


@pytest.fixture
def assistant_process(_shared_process):
    """The shared process, reset to an empty store and to `NOW` (14:00, America/New_York)."""
    with closing(Store(_shared_process.database_path)) as store:
        store.erase()
    _shared_process.set_timezone(NOW.tzinfo.key)
    _shared_process.set_clock(NOW, during_suspend=True)
    _shared_process("what time is it")
    _shared_process.output_lines.clear()
    yield _shared_process
    print(*_shared_process.output_lines)
