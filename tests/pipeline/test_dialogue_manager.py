import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.errors import HarkenError
from assistant.events import Call, Completeness, Route
from assistant.settings.chat_schema import ChatSettings
from assistant.settings.schema import Settings
from assistant.text.limits import MAX_TEXT_CHARS
from assistant.turn_taking.inputs import DictateRequest, RegenerateRequest, TurnRequest
from tests.support.dialogue_driver import get_shared_driver


def get_seconds_left(driver):
    return [entry.seconds_left for entry in driver.services.scheduler.get_agenda()]


def test_planning_has_no_side_effects_and_predicts_reply(driver):
    volume = driver.desktop.volume()
    for text in ("set an alarm", "turn the volume up", "start dictation"):
        driver.plan_turn(text)
    turn_plan = driver.plan_turn("remind me to stretch in an hour")
    assert (driver.services.scheduler.get_agenda(), driver.desktop.volume()) == ([], volume)
    assert not driver.expects_answer and not driver.manager.is_capturing
    assert driver.commit_turn(turn_plan).reply == turn_plan.reply != ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Set a timer for five minutes.", Completeness.COMPLETE),
        ("What time is it?", Completeness.COMPLETE),
        ("What's my alarm set for?", Completeness.COMPLETE),
        ("Turn the sound back on.", Completeness.COMPLETE),
        ("Remind me to call Mum at five.", Completeness.COMPLETE),
        ("Set a timer for ten", Completeness.OPEN_ENDED),
        ("Remind me at five to call", Completeness.OPEN_ENDED),
        ("Note that the key is", Completeness.OPEN_ENDED),
        ("Why is the sky blue?", Completeness.OPEN_ENDED),
        ("Set a timer for", Completeness.MISSING_SLOT),
        ("Set a time before.", Completeness.MISSING_SLOT),
        ("Wake me up.", Completeness.MISSING_SLOT),
        ("Remind me to.", Completeness.MISSING_SLOT),
    ],
)
def test_plan_reports_completeness(driver, text, expected):
    assert driver.plan_turn(text).completeness is expected


def test_confirmation_of_shutdown_is_complete_and_irreversible(driver):
    assert driver("shut down the computer").options == ("Yes", "No")
    turn_plan = driver.plan_turn("yes")
    assert turn_plan.completeness is Completeness.COMPLETE and turn_plan.is_irreversible


@pytest.mark.parametrize("text", ["Stop.", "Be quiet!", "Never mind.", "Shut up", "Okay, stop."])
def test_stop_request_has_no_effect_or_reply(driver, text):
    driver("set a timer for five minutes")
    result = driver(text)
    assert (result.route, result.reply, get_seconds_left(driver)) == (Route.COMMAND, "", [300])


@pytest.mark.parametrize("text", ["", "Um.", "..."])
def test_empty_utterance_is_ignored_and_keeps_prompt(driver, text):
    driver("set a timer")
    assert driver(text).route is Route.IGNORED and driver.expects_answer


def test_amendment_replaces_action(driver):
    driver("set a timer for five minutes")
    result = driver("set a timer for five minutes and thirty seconds", amend=True)
    assert (result.undone, get_seconds_left(driver)) == (("timer.start",), [330])


def test_amended_answer_is_parsed_against_original_prompt(driver):
    driver("set a timer")
    driver("five minutes")
    driver("five minutes and ten seconds", amend=True)
    assert get_seconds_left(driver) == [310]


def test_amending_correction_to_chat_restores_original_action(driver):
    driver("set a timer for five minutes")
    driver("no, ten")
    assert driver("no, ten people are coming to dinner", amend=True).route is Route.CHAT
    assert get_seconds_left(driver) == [300]


def test_amendment_does_not_repeat_irreversible_action(driver, monkeypatch):
    locks = []
    monkeypatch.setattr(driver.desktop, "power", locks.append)
    driver("lock the screen")
    driver("lock the screen and mute the sound", amend=True)
    assert len(locks) == 1 and driver.desktop.muted()


def test_undoing_correction_restores_original_value(driver):
    driver("set a timer for five minutes")
    driver("make it ten")
    driver("undo")
    assert get_seconds_left(driver) == [300]


def test_failed_correction_keeps_original_action(driver):
    driver("set a timer for five minutes")
    assert not driver("no, make it two years").actions[0].ok
    assert get_seconds_left(driver) == [300]


def test_undo_stops_at_irreversible_action(driver):
    driver("set a timer for five minutes")
    driver("lock the screen")
    assert (driver("undo that").reply, get_seconds_left(driver)) == ("That can't be undone.", [300])


def test_undo_token_reverts_its_turn_once(driver):
    token = driver("set a timer for five minutes").undo_token
    driver("set a timer for one minute")
    assert driver.undo_turn(token).undone == ("timer.start",)
    assert driver.undo_turn(token).undone == ()
    assert get_seconds_left(driver) == [60]


def test_prompt_and_context_expire(driver):
    driver("shut down the computer")
    driver.advance_clock(minutes=3)
    assert not driver.expects_answer and driver("yes").actions == ()
    driver("set a timer for an hour")
    driver.advance_clock(minutes=11)
    assert driver("no, make it ten").actions == () and driver("undo").undone == ()


def test_prompt_is_reissued_after_digression(driver):
    driver("set a timer")
    assert driver("what time is it").reply == "It's 2 PM. Now, you wanted to start a timer. For how long?"


def test_repeat_returns_last_chat_reply(driver):
    turn = driver.manager.commit_turn(driver.plan_turn("why is the sky blue"))
    driver.manager.finish_turn(turn, "Air scatters blue light.")
    assert driver("say that again").reply == "Air scatters blue light."


def test_n_best_rescoring_fixes_misrecognition_but_keeps_negation(driver):
    assert driver.plan_turn("Said a diner for five minutes.", "Set a timer for five minutes.").transcript[:3] == "Set"
    assert driver.commit_turn(driver.plan_turn("Don't lock the screen.", "Lock the screen.")).actions == ()


def test_calls_use_dialogue_policy(driver):
    def commit_call(name, **slots):
        return driver.run_action(Call(name, slots))

    assert commit_call("timer.start", duration="soon").reply == "I didn't catch that. For how long?"
    commit_call("timer.start", duration="2 minutes")
    commit_call("timer.start", duration="3 minutes")
    commit_call("timer.cancel", label=f"#{driver.services.scheduler.get_agenda()[0].id}")
    assert get_seconds_left(driver) == [180]


def test_amendment_rolls_back_actions_and_chat_context_together(driver):
    driver.manager.complete_turn(driver.plan_turn("set a timer for five minutes"))
    driver.manager.complete_turn(driver.plan_turn("set a timer for five minutes and thirty seconds", amend=True))
    assert get_seconds_left(driver) == [330]
    assert [turn.utterance for turn in driver.manager.state.chat.conversation.turns] == [
        "set a timer for five minutes and thirty seconds"
    ]


def test_turn_that_finishes_after_its_amendment_is_not_recorded(driver):
    amended_turn = driver.manager.commit_turn(driver.plan_turn("set a timer for five minutes"))
    driver("set a timer for five minutes and thirty seconds", amend=True)
    driver.manager.finish_turn(amended_turn, amended_turn.result.reply)
    assert driver.manager.state.chat.conversation.turns == ()


def test_amendment_does_not_restore_deleted_text_to_chat_context(driver):
    for text in ("note: the safe code is zebra stripes", "delete my last note"):
        driver.manager.complete_turn(driver.plan_turn(text))
    driver.manager.complete_turn(driver.plan_turn("delete my last note please", amend=True))
    assert "zebra" not in str(driver.manager.state.chat.conversation)


def test_regenerate_request_does_not_parse_its_label(driver):
    first_reply = driver.manager.complete_turn(driver.plan_turn("Thanks a lot.")).reply
    plan = driver.manager.plan_turn(TurnRequest(("Lock the screen",), RegenerateRequest()))
    result = driver.manager.complete_turn(plan)
    assert (result.route, result.actions) == (Route.CHAT, ())
    assert driver.manager.state.chat.last_exchange.previous_attempts == (first_reply,)


def test_dictate_request_types_a_command_instead_of_running_it(driver):
    assert driver.run_action(DictateRequest(), "Lock the screen").intents == ("dictation.type",)


def test_feedback_leaves_the_dialogue_state_unchanged(driver):
    driver.manager.complete_turn(driver.plan_turn("Hello"))
    dialogue_state = driver.manager.state.dialogue
    assert driver.manager.complete_turn(driver.plan_turn("Good answer")).intents == ("feedback.rate",)
    assert driver.manager.state.dialogue == dialogue_state


def test_preview_does_not_change_dialogue_state(driver):
    driver("set an alarm")
    assert driver.manager.preview_utterance("set a timer for a minute").intents == ("timer.start",)
    assert driver.expects_answer and driver.services.scheduler.get_agenda() == []


def test_asr_hints_include_prompt_options_and_entity_names(driver):
    driver("set a gnocchi timer for two minutes")
    driver("restart the computer")
    assert driver.services.get_asr_hints()[:2] == ["Yes", "No"] and "gnocchi timer" in driver.services.get_asr_hints()


def test_asr_hints_include_dictation_exit_phrase(driver):
    driver("start dictation")
    assert driver(driver.services.get_asr_hints()[0]).intents == ("dictation.stop",)


def test_schemas_exclude_disabled_and_unknown_commands(driver):
    schemas = driver.services.skills.get_command_schemas(["timer.start", "weather.get", "nonsense"])
    assert {name: list(schema["properties"]) for name, schema in schemas.items()} == {
        "timer.start": ["duration", "label"]
    }


@pytest.mark.parametrize(
    ("skill_settings", "expected_reason"),
    [({"enabled": False}, "switched off"), ({"snooze": 0}, "snooze is wrong"), ({"snoze": 5}, "no such setting")],
)
def test_unavailable_skill_reports_reason(driver, skill_settings, expected_reason):
    driver.services.apply_settings(Settings(skills={"alarm": skill_settings}))
    result = driver("set an alarm for seven")
    assert (
        expected_reason in result.reply and "Settings" in result.reply and driver.services.scheduler.get_agenda() == []
    )


def test_overlong_text_is_rejected_and_long_note_is_not_truncated(driver):
    with pytest.raises(HarkenError, match="too long"):
        driver("note " + "x" * MAX_TEXT_CHARS)
    text = " ".join(f"Word{number}," for number in range(1000)) + " the end"
    assert driver(f"Take a note: {text}").actions[0].slots["text"] == text


UTTERANCE_FRAGMENTS = [
    "set", "a", "timer", "alarm", "for", "five", "minutes", "no", "sorry", "and", "remind me", "to", "at", "7:30",
    "pm", "cancel", "it", "the second one", "add", "milk", "my list", "yes", "undo", "make it", "tomorrow", ",", ".",
    "?", "um", "not", "please", "I mean", "every day", "note", "all", "-", "0", "then", "what about", "another",
    "but", "call it", "no, I meant", "when I say", "that means", "I said", "Siobhan", "learn that",
    "forget that lesson", "I wasn't talking to you",
]  # fmt: skip


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from(UTTERANCE_FRAGMENTS), max_size=7).map(" ".join), st.booleans()), max_size=5
    )
)
def test_random_conversation_never_crashes_and_can_be_cancelled(turns):
    driver = get_shared_driver()
    for text, amend in turns:
        assert "skill failed" not in driver(text, amend).reply
    driver("never mind")
    assert not driver.expects_answer


def test_harmless_command_is_not_irreversible(driver):
    assert not driver.plan_turn("Open the browser.").is_irreversible


def test_add_misrecognized_as_at_is_executed(driver):
    driver("Set a timer for five minutes.")
    assert driver("At 10 minutes to my timer.").actions[0].slots["by"] == 600
    assert driver("At butter to the shopping list.").actions[0].slots["items"] == ["butter"]


def test_type_as_noun_does_not_type_text(driver):
    assert driver("Type 2 diabetes runs in my family.").actions == ()
    assert driver("Type I am on my way.").actions[0].name == "dictation.type"


def test_note_query_without_match_routes_to_document_chat(driver, tmp_path):
    driver.services.apply_settings(Settings(chat=ChatSettings(folders=(tmp_path,))))
    assert driver("What do my notes say about the boiler?").route is Route.CHAT


def test_search_engine_mention_does_not_search(driver):
    assert driver("What a good year it has been for Google.").actions == ()
    assert driver("Google the tide times.").actions[0].name == "web.search"
