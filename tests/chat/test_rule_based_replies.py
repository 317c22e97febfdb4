"""Personas, small talk and scripted replies."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.chat import eliza
from assistant.chat.affect import AffectState
from assistant.events import Notice
from assistant.language.en.lexicon import swap_pronouns
from assistant.settings.schema import Settings


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Hey Harken!", "Hello"), ("Okay, thanks a lot.", "welcome"), ("And who are you exactly?", "I'm Harken")],
)
def test_small_talk_is_answered_without_llm(chat_driver, text, expected):
    assert expected in chat_driver(text)


@pytest.mark.parametrize("text", ["How do you say hello in French?", "Who are you voting for?", "Write a poem."])
def test_knowledge_request_requires_llm(chat_driver, text):
    assert "need a language model" in chat_driver(text)


def test_user_name_question_does_not_match_assistant_name_topic(chat_driver):
    assert "haven't told me" in chat_driver("What is my name?")


def test_custom_persona_is_selected_by_name(chat_driver):
    persona = {"name": "Pip", "voice": "cori", "exchanges": [{"heard": "Hello", "reply": "Ahoy!"}]}
    chat_driver.apply_settings(persona="pip", personas=[persona])
    assert (chat_driver("Hi there."), chat_driver.chat.voice) == ("Ahoy!", "cori")
    assert "I'm Pip" in chat_driver("What's your name?")
    chat_driver.apply_settings(persona="Nobody")
    assert "no persona called Nobody" in chat_driver.get_events(Notice)[0].text


def test_listener_persona_reflects_and_recalls_earlier_topic(llm_driver):
    llm_driver.apply_settings(persona="Listener")
    assert "your mother never listens to you" in llm_driver("My mother never listens to me.")
    assert "mentioned your mother" in llm_driver("Bananas.")


def test_highest_ranked_keyword_selects_rule():
    assert "dream" in eliza.generate_scripted_reply("I think my sister had a dream", "plain", (), 0)[0]


@given(
    st.lists(st.sampled_from(["i", "am", "my", "you", "feel", "can't", "{0}", "dad", ",", "want", "to"])).map(" ".join)
)
def test_script_replies_to_any_input(text):
    reply, queue = eliza.generate_scripted_reply(text, "plain", (), 0)
    assert reply.endswith((".", "?"))
    assert len(queue) <= 1


def test_pronouns_are_reflected():
    assert (
        swap_pronouns("I was sure you were in the US with my keys.") == "you were sure I was in the US with your keys"
    )


def test_affect_rises_on_cue_and_decays():
    affect = AffectState().apply_utterance("I'm so lonely")
    assert affect.tone == "gentle"
    assert affect.apply_utterance("hm").apply_utterance("hm").tone == "plain"
    assert AffectState().apply_utterance("I'm not worried").tone == "plain"
    assert AffectState().apply_utterance("I'm not happy").tone == "gentle"


def test_affect_changes_replies_only_after_turn_is_recorded(chat_driver):
    list(chat_driver.prefetch_reply("I feel sad."))
    assert "".join(chat_driver.prefetch_reply("Goodbye.")) == "Goodbye!"
    chat_driver("I feel sad.")
    assert "Take good care" in chat_driver("Goodbye.")


def test_self_harm_statement_returns_crisis_reply(chat_driver):
    assert "crisis line" in chat_driver("I want to end my life.")
    assert "crisis line" not in chat_driver("I don't want to live in Leeds.")


def test_history_replaces_amended_turn_and_omits_dictation(chat_driver):
    chat_driver.process_turn("set a timer for five minutes")
    chat_driver.process_turn("set a timer for five minutes and a half", amend=True)
    assert chat_driver.process_turn("type hunter2").intents == ("dictation.type",)
    assert [turn.utterance for turn in chat_driver.conversation.turns] == ["set a timer for five minutes and a half"]


def test_chat_state_size_is_bounded(chat_driver):
    def measure_state_bytes(turn_indices):
        for turn_index in turn_indices:
            chat_driver("Try again." if turn_index % 3 == 2 else "Hi.")
        return len(pickle.dumps((chat_driver.manager.state.chat, chat_driver.services.feedback._recent_exchanges)))

    chat_driver.services.apply_settings(Settings(privacy={"keep_history": False}))
    assert measure_state_bytes(range(300)) * 1.1 > measure_state_bytes(range(300, 600))
