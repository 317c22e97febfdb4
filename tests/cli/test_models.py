import json
from pathlib import Path

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from assistant.cli.models import app
from assistant.settings import toml_file
from assistant_models import ModelError
from tests.support import models
from tests.support.fake_model_hub import FakeModelHub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty model store and a fake hub that serves one voice."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    voice = models.STORE.get_entry("john-medium")
    with FakeModelHub() as hub:
        hub.files = {f"{voice.source}/{name}": name.encode() for name in voice.files}
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield hub


def run_models_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def get_active_models(*arguments):
    rows = json.loads(run_models_command("list", "--json", *arguments).stdout)
    return {row["kind"]: (row["name"], row["path"]) for row in rows if row["active"]}


def test_list_reflects_download_and_removal(hub):
    toml_file.get_path().write_text('[models]\nvoice = "john-medium"\n')
    assert get_active_models()["voice"] == ("en_US-john-medium", None) and hub.request_count == 0
    get_result = run_models_command("get", "john-medium")
    assert get_result.stderr == "Downloading en_US-john-medium.\n"
    assert get_active_models()["voice"] == ("en_US-john-medium", get_result.stdout.strip())
    assert "in use" in run_models_command("list").stdout
    assert run_models_command("remove", "john-medium").stdout == "Removed en_US-john-medium.\n"
    assert not Path(get_result.stdout.strip()).exists()
    assert "not installed" in run_models_command("remove", "john-medium").stdout


def test_unknown_name_aborts_before_any_download(hub):
    with pytest.raises(ModelError, match='no model called "jon"'):
        run_models_command("get", "john-medium", "jon")
    assert hub.request_count == 0


def test_list_shows_custom_models_and_tolerates_invalid_choice(hub, tmp_path):
    model_path = str(tmp_path / "mine.gguf")
    Path(model_path).write_bytes(b"GGUF")
    assert get_active_models("--llm", model_path)["llm"] == (model_path, model_path)
    assert get_active_models("--llm", "none", "--stt", "nonsense").keys() == {"encoder", "voice"}
