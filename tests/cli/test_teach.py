import json

import pytest
from typer.testing import CliRunner

from assistant.app.teaching import TeachingController
from assistant.cli.commands import app
from assistant.errors import HarkenError
from assistant.teaching.paraphrases import Suggestion


def run_harken(*arguments, stdin=None):
    return CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)


def test_added_lesson_applies_until_removed():
    added = json.loads(run_harken("teach", "add", "beer o'clock", "what time is it", "--json").stdout)
    assert json.loads(run_harken("teach", "list", "--json").stdout) == [added]
    assert json.loads(run_harken("ask", "Beer o'clock?", "--json", "--llm", "none").stdout)["intents"] == ["clock.time"]
    with pytest.raises(HarkenError, match="no lesson 'tea time'"):
        run_harken("teach", "remove", str(added["id"]), "tea time")
    assert "Erased" in run_harken("teach", "remove", "Beer o'clock").stdout
    assert "no lessons" in run_harken("teach", "list").stdout


def test_overriding_existing_command_phrase_prints_warning():
    assert "Until now that was media.pause" in run_harken("teach", "add", "pause the music", "--no-command").stderr
    with pytest.raises(HarkenError, match="either"):
        run_harken("teach", "add", "pause the music")


def test_only_accepted_suggestions_are_taught(monkeypatch):
    suggestions = [Suggestion(phrase, "mute the sound") for phrase in ("zip it", "button it")]
    monkeypatch.setattr(TeachingController, "suggest_phrases", lambda *_: suggestions)
    run_harken("teach", "suggest", "volume.mute", stdin="n\ny\n")
    assert [lesson["phrase"] for lesson in json.loads(run_harken("teach", "list", "--json").stdout)] == ["button it"]
