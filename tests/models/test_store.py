import os
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from assistant_models import AUTO, CatalogEntry, ModelError, ModelStore, download
from assistant_models.hardware import HardwareProfile
from tests.support import models
from tests.support.fake_model_hub import FakeModelHub

WEIGHTS = random.Random(0).randbytes(400_000)
BIG = CatalogEntry("big", "llm", "Big", len(WEIGHTS), "MIT", "a/big", ["m.gguf"], main="m.gguf", suits=[{"memory": 8}])
SMALL = CatalogEntry("small", "llm", "Small", 0, "MIT", "a/small", ["c.json", "q/m.gguf"], main="m.gguf", fallback=True)


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(download, "RETRY_DELAYS_SECONDS", (0, 0))
    with FakeModelHub() as hub:
        hub.files = {"a/big/m.gguf": WEIGHTS, "a/small/c.json": b"{}", "a/small/q/m.gguf": b"small"}
        yield hub


@pytest.fixture
def store(hub, tmp_path):
    return ModelStore(tmp_path / "models", [BIG, SMALL], hub.endpoint, HardwareProfile(cores=4, memory=16))


def test_download_reports_progress_and_is_cached(hub, store):
    assert (store.find_model("llm", AUTO), store.get_missing_entry("llm", AUTO), hub.request_count) == (None, BIG, 0)
    reports = []
    path = store.fetch_model("llm", AUTO, lambda *report: reports.append(report))
    assert path.read_bytes() == WEIGHTS
    assert reports == sorted(reports) and reports[-1] == ("big", len(WEIGHTS), len(WEIGHTS))
    hub.request_count = 0
    assert store.find_model("llm", AUTO) == store.fetch_model("llm", "BIG") == path
    assert (store.get_missing_entry("llm", AUTO), hub.request_count) == (None, 0)


def test_download_completes_despite_repeated_disconnects(hub, store):
    hub.max_response_bytes = 30_000
    assert store.fetch_model("llm", "big").read_bytes() == WEIGHTS
    assert hub.sent_bytes == len(WEIGHTS)


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_interrupted_download_installs_nothing_and_resumes(hub, store, honours_ranges):
    hub.max_file_offset = 150_000
    with pytest.raises(ModelError, match="go on from where it stopped"):
        store.fetch_model("llm", "big")
    assert store.find_model("llm", "big") is None and not store.invalidate_if_corrupt(BIG)
    hub.max_file_offset, hub.sent_bytes, hub.supports_ranges = None, 0, honours_ranges
    assert store.fetch_model("llm", "big").read_bytes() == WEIGHTS
    assert hub.sent_bytes == (250_000 if honours_ranges else 400_000)


def test_download_fails_when_retries_make_no_progress(hub, store):
    hub.max_file_offset, hub.supports_ranges = 150_000, False
    with pytest.raises(ModelError, match="could not be downloaded"):
        store.fetch_model("llm", "big")


def test_download_restarts_when_remote_file_changes(hub, store):
    hub.max_file_offset = 150_000
    with pytest.raises(ModelError):
        store.fetch_model("llm", "big")
    hub.max_file_offset, hub.files["a/big/m.gguf"] = None, WEIGHTS[::-1]
    assert store.fetch_model("llm", "big").read_bytes() == WEIGHTS[::-1]


@pytest.mark.parametrize("name", ["big", "small"])
def test_corrupt_download_is_not_installed(hub, store, name):
    hub.corrupts_content = True
    with pytest.raises(ModelError, match="arrived damaged"):
        store.fetch_model("llm", name)
    assert store.find_model("llm", name) is None
    hub.corrupts_content = False
    assert store.fetch_model("llm", name).exists()


def test_exception_in_progress_callback_cancels_download(store):
    def cancel_download(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.fetch_model("llm", "big", cancel_download)
    assert store.find_model("llm", "big") is None
    assert store.fetch_model("llm", "big").read_bytes() == WEIGHTS


def test_download_lock_is_released_when_owner_is_killed(hub, store):
    hub.response_gate.clear()
    script = f"""
from pathlib import Path
from assistant_models import CatalogEntry, ModelStore
store = ModelStore(Path({str(store.root)!r}), [{BIG!r}], {hub.endpoint!r})
store.fetch_model("llm", "big", lambda *_: print(flush=True))"""
    waiting = threading.Event()
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as owner_process,
    ):
        try:
            owner_process.stdout.readline()
            with pytest.raises(ModelError, match="being downloaded"):
                store.remove("big")
            waiting_fetch = pool.submit(store.fetch_model, "llm", "big", lambda *_: waiting.set())
            assert waiting.wait(60)
            assert hub.sent_bytes == len(WEIGHTS) and store.find_model("llm", "big") is None
        finally:
            owner_process.kill()
            hub.response_gate.set()
    assert waiting_fetch.result().read_bytes() == WEIGHTS


def test_concurrent_fetches_download_once(hub, store):
    with ThreadPoolExecutor() as pool:
        paths = set(pool.map(lambda _: store.fetch_model("llm", AUTO), range(4)))
    assert [path.read_bytes() for path in paths] == [WEIGHTS]
    assert hub.sent_bytes == len(WEIGHTS)


def test_refused_download_selects_and_persists_fallback(hub, store):
    del hub.files["a/big/m.gguf"]
    notices = []
    path = store.fetch_model("llm", AUTO, on_notice=notices.append)
    assert path.read_bytes() == b"small"
    assert notices == ["The download of Big was refused (HTTP 403). Harken will use Small instead."]
    hub.request_count = 0
    assert (store.fetch_model("llm", AUTO), hub.request_count) == (path, 0)

    hub.files["a/big/m.gguf"] = WEIGHTS
    assert store.fetch_model("llm", "big") == store.find_model("llm", AUTO)


def test_named_model_has_no_fallback(hub, store):
    del hub.files["a/big/m.gguf"]
    with pytest.raises(ModelError, match="refused"):
        store.fetch_model("llm", "big")


def test_offline_fallback_is_not_persisted(hub, store):
    hub.is_down = True
    with pytest.raises(ModelError, match="Check the connection"):
        store.fetch_model("llm", AUTO)
    hub.is_down = False
    small = store.fetch_model("llm", "small")
    hub.is_down = True
    assert store.fetch_model("llm", AUTO) == small
    assert store.get_missing_entry("llm", AUTO) == BIG


def test_fetching_oversized_model_does_not_change_auto_choice(hub, tmp_path):
    store = ModelStore(tmp_path, [BIG, SMALL], hub.endpoint, HardwareProfile(cores=2, memory=4))
    store.fetch_model("llm", "big")
    assert store.get_missing_entry("llm", AUTO) == SMALL


@pytest.mark.parametrize(
    "corrupt_model",
    [
        lambda path: path.write_bytes(WEIGHTS[:1000]),
        lambda path: (path.write_bytes(WEIGHTS[::-1]), os.utime(path, (1, 1))),
        lambda path: path.unlink(),
        lambda path: path.with_name("manifest.json").write_text("[]"),
    ],
    ids=["truncated", "overwritten", "deleted", "invalid manifest"],
)
def test_corrupt_model_is_detected_and_refetched(store, corrupt_model):
    corrupt_model(store.fetch_model("llm", AUTO))
    assert store.find_model("llm", AUTO) is None and store.invalidate_if_corrupt(BIG)
    notices = []
    assert store.fetch_model("llm", AUTO, on_notice=notices.append).read_bytes() == WEIGHTS
    assert "damaged" in notices[0]


def test_full_checksum_detects_corruption_with_unchanged_mtime(store):
    path = store.fetch_model("llm", "big")
    original_stat = path.stat()
    path.write_bytes(WEIGHTS[::-1])
    os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    assert store.invalidate_if_corrupt(BIG)
    assert store.get_missing_entry("llm", "big") == BIG


def test_copied_store_passes_verification(store, tmp_path):
    store.fetch_model("llm", AUTO)
    copy = shutil.copytree(store.root, tmp_path / "copy", copy_function=shutil.copyfile)
    assert ModelStore(copy, [BIG, SMALL]).find_model("llm", AUTO).read_bytes() == WEIGHTS


def test_insufficient_disk_space_fails_before_download(hub, store, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(ModelError, match="disk space"):
        store.fetch_model("llm", AUTO)
    assert hub.sent_bytes == 0


def test_unwritable_store_error_names_path(store):
    store.root.touch()
    with pytest.raises(ModelError, match="Cannot write Big in"):
        store.fetch_model("llm", "big")


def test_remove_deletes_all_model_data(store):
    store.fetch_model("llm", AUTO)
    assert store.remove("big") and not store.remove("big")
    assert not any(file.stat().st_size for file in store.root.rglob("*") if file.is_file())


def test_find_model_imports_no_heavy_modules():
    script = """
import sys
from tests.support.models import STORE
assert STORE.find_model("encoder", "auto")
print(*{"numpy", "psutil", "filelock", "huggingface_hub", "httpx2"} & set(sys.modules))"""
    models.fetch_encoder()
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize(
    ("hardware", "served_names", "expected"),
    [
        (HardwareProfile(8, 16), ["SmolLM2-1.7B-Instruct", models.LLM], "SmolLM2-1.7B-Instruct"),
        (HardwareProfile(2, 7.6), ["SmolLM2-1.7B-Instruct", models.LLM], "SmolLM2-1.7B-Instruct"),
        (HardwareProfile(2, 7.6), [models.LLM], models.LLM),
        (HardwareProfile(2, 3.7), ["SmolLM2-1.7B-Instruct", models.LLM], models.LLM),
        (HardwareProfile(8, 3.7, "RTX 4060", 8, 8), ["SmolLM2-1.7B-Instruct", models.LLM], models.LLM),
    ],
)
def test_auto_falls_back_to_the_best_available_model_for_the_hardware(hub, tmp_path, hardware, served_names, expected):
    entries = [
        replace(entry, files=["m.gguf"], main="m.gguf", convert="") for entry in models.STORE.list_entries("llm")
    ]
    hub.files = {f"{entry.source}/m.gguf": entry.name.encode() for entry in entries if entry.name in served_names}
    store, notices = ModelStore(tmp_path, entries, hub.endpoint, hardware), []
    assert store.fetch_model("llm", AUTO, on_notice=notices.append).read_text() == expected
    assert store.resolve_choice("llm", AUTO).name == expected
    if expected != models.LLM:
        assert "SmolLM2 1.7B Instruct instead, a download of 3.4 GB." in notices[0]


def test_timeout_variables_beyond_the_socket_limit_do_not_break_downloads(store, monkeypatch):
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        monkeypatch.setattr(download.constants, name, 1_500_000_000)
    assert store.fetch_model("llm", "big").read_bytes() == WEIGHTS
