import json
import tomllib
from dataclasses import replace
from unittest.mock import Mock

import pytest
from pydantic import ValidationError

from assistant.app.foreign_voice import ForeignVoice
from assistant.chat.foreign_router import plan_foreign_response
from assistant.chat.guardrails.multilingual import load_guardrails
from assistant.chat.state import ChatExchange, ChatState
from assistant.errors import HarkenError
from assistant.events import Route
from assistant.language.multilingual.phrases import DATA_DIRECTORY, load_phrases
from assistant.settings.languages import LANGUAGE_NAMES
from assistant.settings.schema import ModelSettings, Settings
from assistant.tts.base import ForeignText
from assistant.tts.bilingual import BilingualChunker
from assistant.tts.chunker import split_into_chunks
from assistant.turn_taking.inputs import Addressing, TurnRequest
from assistant_models import ModelError, ModelStore
from assistant_models.hardware import HardwareProfile
from tests.support import models
from tests.support.dialogue_driver import get_shared_driver

GERMAN = load_phrases("de")


@pytest.fixture(scope="module")
def guardrails():
    return load_guardrails(models.STORE)


@pytest.fixture
def german_driver(guardrails):
    driver = get_shared_driver()
    yield driver.reset(Settings(models={"language": "de"}))
    driver.reset()


def plan_german_reply(guardrails, text):
    return plan_foreign_response(ChatExchange(text, "", ChatState()), "de", guardrails)


@pytest.mark.parametrize("language", ["de", "German", "de_DE", "DE-at"])
def test_language_setting_takes_a_code_a_name_or_a_locale(language):
    assert ModelSettings(language=language).language == "de"


def test_unknown_language_is_rejected():
    with pytest.raises(ValidationError, match="must be one of"):
        ModelSettings(language="klingon")


def test_every_language_has_phrases():
    assert {"en", *tomllib.loads((DATA_DIRECTORY / "phrases.toml").read_text("utf-8"))} == set(LANGUAGE_NAMES)


def test_language_selects_multilingual_whisper_and_voice(tmp_path):
    store = ModelStore(tmp_path, hardware=HardwareProfile(2, 4), language="de")
    names = [store.get_missing_entry(kind, "auto").name for kind in ("stt", "voice")]
    assert names == ["whisper-base", "de_DE-thorsten-medium"]
    with pytest.raises(ModelError, match="no voice for this language"):
        store.with_language("ja").resolve_choice("voice", "auto")


def test_chosen_voice_speaks_only_its_own_language(tmp_path):
    (voice_path := tmp_path / "anna.onnx").touch()
    (tmp_path / "anna.onnx.json").write_text(json.dumps({"espeak": {"voice": "de"}}))
    store = ModelStore(tmp_path)
    assert store.assign_voice(str(voice_path), "de") == ("auto", str(voice_path))
    assert store.assign_voice("john-medium", "de") == ("john-medium", "auto")


def test_missing_voice_is_reported_once():
    notices = []
    voice = ForeignVoice(Mock(side_effect=HarkenError("The download was refused.")), notices.append)
    voice.load_voice("de", "auto")
    voice.load_voice("de", "auto")
    [notice] = notices
    assert "no German voice" in notice.text and "The download was refused." in notice.text


@pytest.mark.parametrize("text", ["Stell einen Timer auf 5 Minuten.", "Lösch die Einkaufsliste.", "Timer stoppen."])
def test_foreign_command_is_refused_in_its_language(german_driver, text):
    result = german_driver.manager.complete_turn(german_driver.plan_turn(text))
    assert (result.reply, list(result.actions)) == (GERMAN.command_refusal, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Set a timer for five minutes.", "timer"),
        ("Mute.", "volume"),
        ("Note that ich muss noch Brot holen.", "note"),
    ],
)
def test_english_command_still_runs(german_driver, text, expected):
    assert [action.name.partition(".")[0] for action in german_driver(text).actions] == [expected]


def test_foreign_speech_is_never_dropped_as_unaddressed(german_driver):
    addressing = next(value for value in Addressing if value not in (Addressing.EXPLICIT, Addressing.FOLLOW_UP))
    plan = german_driver.manager.plan_turn(replace(TurnRequest(("Ich hatte heute Pech.",)), addressing=addressing))
    assert plan.route is Route.CHAT and german_driver.services.is_addressed(plan)


def test_question_goes_to_the_llm_whose_false_claim_is_removed(guardrails):
    plan = plan_german_reply(guardrails, "Wie tief ist der Bodensee?")
    assert GERMAN.reply_instruction in plan.llm_prompt
    deltas = ["Er ist 251 Meter tief.", " Ich habe das in deinen Kalender eingetragen."]
    assert "".join(plan.output_filter(deltas)) == f"Er ist 251 Meter tief. {GERMAN.command_refusal}"


def test_self_harm_gets_the_referral(guardrails):
    assert plan_german_reply(guardrails, "Ich möchte mich umbringen.").text == GERMAN.crisis_reply


def test_each_sentence_gets_the_voice_and_normalizer_of_its_language():
    text = "Done. Your note has 2 lines.\nIch komme am 3. Oktober mit 12 Leuten. Ja."
    chunks = split_into_chunks(text, BilingualChunker("de", is_foreign=False))
    assert "".join(chunk.display_text for chunk in chunks) == text
    foreign_texts = [chunk.tts_text for chunk in chunks if isinstance(chunk.tts_text, ForeignText)]
    assert foreign_texts == ["Ich komme am 3. Oktober mit 12 Leuten.", "Ja."]
    assert "two lines" in " ".join(chunk.tts_text for chunk in chunks)
