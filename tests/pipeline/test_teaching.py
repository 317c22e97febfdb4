"""Teaching through corrections and through `LessonService`."""

import pytest

from assistant.errors import HarkenError
from assistant.events import Route
from assistant.settings.schema import Settings
from assistant.storage.collections import Store
from assistant.teaching import lesson_editing
from tests.support.dialogue_driver import DialogueDriver


def get_action_names(turn_result):
    return [action.name for action in turn_result.actions]


def get_lessons(driver):
    return [(lesson.phrase, lesson.meaning) for lesson in driver.services.lessons.list_lessons()]


@pytest.fixture
def teach_phrase(driver):
    return driver.services.lessons.teach_phrase


@pytest.mark.parametrize(
    "prefix",
    [
        "No, I meant",
        "I mean",
        "no that means",
        "What I meant was,",
        "That's not what I meant. I wanted you to",
        "Um, no, I was asking you to",
        "By that I mean",
        "When I say that, I mean",
        "When I say my ears are bleeding, I mean",
    ],
)
def test_correction_runs_command_and_teaches_phrase(driver, prefix):
    assert driver("my ears are bleeding").route is Route.CHAT
    turn_plan = driver.plan_turn(f"{prefix} turn the volume down")
    assert get_lessons(driver) == []
    result = driver.commit_turn(turn_plan)
    assert (
        get_action_names(result) == ["volume.change"]
        and "I've learned" in result.reply
        and result.reply == turn_plan.reply
    )
    assert driver("Uh, my ears are BLEEDING, please!").actions == result.actions


def test_correction_undoes_wrong_action(driver):
    volume = driver.desktop.volume()
    assert get_action_names(driver("ease it down a bit")) == ["volume.change"]
    result = driver("no, I meant pause the music")
    assert (result.undone, result.intents, driver.desktop.volume()) == (("volume.change",), ("media.pause",), volume)
    assert driver("ease it down a bit").intents == ("media.pause",)


def test_correction_undoes_only_last_turn(driver):
    driver("set a timer for five minutes")
    driver("my ears are bleeding")
    assert driver("no, I meant mute the sound").undone == () and len(driver.services.scheduler.get_agenda()) == 1


@pytest.mark.parametrize(
    "utterance", ["That wasn't a command.", "I wasn't talking to you!", "I was talking to my sister"]
)
def test_false_activation_is_undone_and_then_routed_to_chat(driver, utterance):
    driver("ease it down a bit")
    assert driver(utterance).undone == ("volume.change",)
    assert driver("Ease it down a bit.").route is Route.CHAT
    assert get_action_names(driver("the music is too loud")) == ["volume.change"]


@pytest.mark.parametrize("utterance", ["That wasn't a command.", "Not a request."])
def test_false_activation_with_free_text_is_learned(driver, utterance):
    assert driver("remind me of my grandmother").intents == ("reminder.set",)
    driver(utterance)
    assert driver("remind me of my grandmother").route is Route.CHAT
    assert get_action_names(driver("remind me to call my grandmother at five")) == ["reminder.set"]


def test_overriding_exact_command_requires_confirmation(driver):
    driver("mute the sound")
    result = driver("that wasn't a command")
    assert (result.undone, result.route, get_lessons(driver)) == (("volume.mute",), Route.ASK, [])
    driver("yes")
    assert driver("mute the sound").route is Route.CHAT


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("set a timer for five minutes", "no, I meant ten minutes"),
        ("set a timer for five minutes", "what I meant was ten minutes"),
        ("set a timer for five minutes", "no, I meant set a timer for ten minutes"),
        ("set a timer for five minutes", "no, I meant set an alarm for five"),
        ("set a timer for five minutes", "I wasn't talking to you"),
        ("could you put the sound down a bit", "no, I meant dim the screen"),
        ("turn the volume up", "no, I meant turn the volume down"),
        ("add milk to my list", "no, I meant the packing list"),
        ("add milk to my list", "no, I said silk"),
    ],
)
def test_changed_request_is_corrected_without_lesson(driver, first, second):
    action_names = get_action_names(driver(first))
    assert driver(second).undone == tuple(action_names) and get_lessons(driver) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tell me a joke", "no, I meant mute the sound"),
        ("What's the capital of France?", "no, I meant what time is it in France"),
        ("I've had a long day", "I mean, set a timer for two minutes"),
        ("No, garlic bread.", "I said, cancel the garlic bread timer"),
        ("cancel the timer", "no, I meant cancel the alarm"),
        ("set a timer", "I mean set a timer for five minutes"),
    ],
)
def test_reliably_parsed_phrase_is_not_redefined(driver, first, second):
    driver(first)
    assert driver(second).actions and get_lessons(driver) == []


def test_follow_up_phrase_is_not_redefined(driver):
    driver("set a timer for five minutes")
    driver("add two minutes to it")
    assert driver("no, I meant mute the sound").undone == ("timer.adjust",) and get_lessons(driver) == []


def test_expired_correction_stores_no_lesson(driver):
    driver("my ears are bleeding")
    driver.advance_clock(minutes=5)
    assert get_action_names(driver("I meant mute the sound")) == ["volume.mute"] and get_lessons(driver) == []


def test_reliably_parsed_phrase_is_redefined_on_request(driver):
    driver("could you put the sound down a bit")
    assert "learn that" in driver("no, I meant dim the screen").reply
    driver("learn that")
    assert get_action_names(driver("could you put the sound down a bit")) == ["brightness.change"]
    assert get_action_names(driver("turn the sound down a bit")) == ["volume.change"]

    assert driver("when I say pause the music I mean mute the sound").route is Route.ASK
    driver("no")
    assert driver("pause the music").intents == ("media.pause",)
    driver("when I say pause the music I mean mute the sound")
    driver("yes")
    assert (driver("pause the music").intents, driver("pause the song").intents) == (("volume.mute",), ("media.pause",))


def test_lesson_does_not_bypass_confirmation(driver):
    driver("that's a wrap for today")
    result = driver("no, I meant shut down the computer")
    assert result.options == ("Yes", "No") and result.reply.startswith("I've learned")
    driver("no")
    for utterance in ("that's a wrap for today", "it's a wrap for today"):
        result = driver(utterance)
        assert (result.intents, result.actions, result.route) == (("system.shutdown",), (), Route.ASK)
        driver("no")


@pytest.mark.parametrize("utterance", ["undo", "forget that lesson", "just this once", "forget that", "unlearn that"])
def test_lesson_can_be_retracted(driver, utterance):
    driver("my ears are bleeding")
    driver("no, I meant turn the volume down")
    driver(utterance)
    assert get_lessons(driver) == [] and driver("my ears are bleeding").route is Route.CHAT


def test_amendment_or_second_correction_replaces_lesson(driver):
    driver("power nap")
    driver("no, I meant set a timer for twenty minutes")
    driver("no, I meant set a timer for twenty minutes and ten seconds", amend=True)
    assert get_lessons(driver) == [("power nap", "set a timer for twenty minutes and ten seconds")]
    driver("no, I meant mute the sound")
    assert get_lessons(driver) == [("power nap", "mute the sound")] and driver.services.scheduler.get_agenda() == []


def test_lesson_storage_failure_is_reported(driver, monkeypatch):
    monkeypatch.setattr(lesson_editing, "MAX_LESSONS", 0)
    driver("my ears are bleeding")
    result = driver("no, I meant mute the sound")
    assert (
        get_action_names(result) == ["volume.mute"]
        and "couldn't learn" in result.reply
        and "I've learned" not in result.reply
    )


def test_lessons_are_listed_and_removed_by_voice(driver, teach_phrase):
    for phrase in ("zip it", "power nap", "coffee run"):
        teach_phrase(phrase, "mute the sound")
    assert "3 lessons: “coffee run” means “mute the sound”" in driver("what have I taught you?").reply
    driver("forget the second one")
    driver("forget the lesson about zip it")
    assert get_lessons(driver) == [("coffee run", "mute the sound")]
    assert driver("forget all your lessons").route is Route.ASK
    driver("yes")
    assert get_lessons(driver) == []


def test_lesson_matches_paraphrases_but_not_contradictions(driver, teach_phrase):
    teach_phrase("the baby is asleep", "mute the sound")
    for utterance in ("the baby's sleeping", "the baby has fallen asleep"):
        assert driver.manager.preview_utterance(utterance).intents == ("volume.mute",)
    for utterance in (
        "the baby is awake",
        "the baby isn't asleep",
        "how long should a baby sleep",
        "the cat is hungry",
    ):
        assert driver(utterance).route is Route.CHAT


def test_lesson_generalizes_to_other_slot_values(driver, teach_phrase):
    teach_phrase("chuck bananas in the trolley", "add bananas to the shopping list")
    teach_phrase("give me ten on the egg", "set a timer for ten minutes")
    assert driver("Chuck rice and lentils in the trolley.").actions[0].slots["items"] == ["rice", "lentils"]
    assert driver("throw coffee in the trolley").actions[0].slots["items"] == ["coffee"]
    assert driver("give me 6 on the egg").actions[0].slots == {"duration": 360}


def test_lesson_matches_coordinated_clause_but_not_prompt_answer(driver, teach_phrase):
    teach_phrase("power nap", "set a timer for twenty minutes")
    assert get_action_names(driver("power nap and mute the sound")) == ["timer.start", "volume.mute"]
    driver("remind me at five")
    assert driver("power nap").actions[0].slots["text"] == "power nap"


@pytest.mark.parametrize("utterance", ["Nap-time!", "naptime", "Okay, nap time, please."])
def test_lesson_match_ignores_spelling(driver, teach_phrase, utterance):
    teach_phrase("nap time", "mute the sound")
    assert get_action_names(driver(utterance)) == ["volume.mute"]


def test_lesson_matches_homophones_only(driver, teach_phrase):
    teach_phrase("make it cosy", "mute the sound")
    assert (get_action_names(driver("Make it cozy.")), get_action_names(driver("Make it crazy."))) == (
        ["volume.mute"],
        [],
    )


@pytest.mark.parametrize(
    ("misheard_name", "correction", "name"),
    [
        ("Shivon", "No, I said Siobhan.", "Siobhan"),
        ("shove on", "No, I said Siobhan.", "Siobhan"),
        ("Shivon", "No, I said remind me to call Siobhan at five.", "Siobhan"),
        ("Keeva", "No, it's spelled C-A-O-I-M-H-E.", "Caoimhe"),
    ],
)
def test_corrected_name_is_applied_hinted_and_reused(driver, misheard_name, correction, name):
    driver(f"Remind me to call {misheard_name} at five.")
    driver(correction)
    assert [entry.label for entry in driver.services.scheduler.get_agenda()] == [f"call {name}"]
    assert name in driver.services.get_asr_hints()
    assert driver(f"Add {misheard_name} to my guest list.").actions[0].slots["items"] == [name]


@pytest.mark.parametrize(("misheard_name", "name"), [("John", "Joan"), ("New York", "Newark")])
def test_name_correction_does_not_replace_valid_name(driver, misheard_name, name):
    driver(f"Add {misheard_name} to my list.")
    driver(f"No, I said {name}.")
    assert name in driver.services.get_asr_hints()
    assert driver(f"Add {misheard_name} to my other list.").actions[0].slots["items"] == [misheard_name]


def test_name_correction_replaces_two_word_span(driver):
    driver("Add Joke went to my guest list.")
    assert driver("No, I said Joaquin.").actions[0].slots["items"] == ["Joaquin"]


def test_lesson_that_differs_in_name_teaches_name(driver, teach_phrase):
    teach_phrase("open a session", "open Obsidian")
    teach_phrase("Shivon", "Siobhan")
    assert {"Obsidian", "Siobhan"} <= set(driver.services.get_asr_hints())
    assert driver("note that Shivonne's train is late").actions[0].slots["text"] == "Siobhan's train is late"


@pytest.mark.parametrize(
    ("phrase", "meaning", "reason"),
    [
        ("yes", "shut down the computer", "for myself"),
        ("forget that lesson", "mute the sound", "for myself"),
        ("...", "mute the sound", "needs a phrase"),
        ("so " + "very " * 40, "mute the sound", "at most"),
        ("blast off", "fly to the moon", "don't know how"),
        ("blast off", "", "don't know how"),
        ("Mute the sound!", "mute the sound", "already"),
    ],
)
def test_invalid_lesson_is_rejected_with_reason(driver, teach_phrase, phrase, meaning, reason):
    with pytest.raises(HarkenError, match=reason):
        teach_phrase(phrase, meaning)
    assert get_lessons(driver) == []


@pytest.mark.parametrize(
    "utterance", ["bonjour means hello", "if I say I'm fine I mean it", "note that red means mute the sound"]
)
def test_statement_about_meaning_stores_no_lesson(driver, utterance):
    driver(utterance)
    assert get_lessons(driver) == []


def test_routine_replaces_lesson_with_same_phrase(driver, teach_phrase):
    teach_phrase("power nap", "mute the sound")
    assert "lesson for “power nap”. Replace it?" in driver("when I say power nap, lock the screen").reply
    driver("yes")
    assert get_lessons(driver) == [] and driver.manager.preview_utterance("power nap").intents == (
        "routine.run",
        "system.lock",
    )
    driver("undo")
    assert get_action_names(driver("power nap")) == ["volume.mute"]


def test_disabled_skill_neither_stores_nor_applies_lessons(driver, teach_phrase):
    teach_phrase("power nap", "mute the sound")
    driver.services.apply_settings(Settings(skills={"lesson": {"enabled": False}}))
    assert get_action_names(driver("power nap")) == []
    driver("no, I meant lock the screen")
    assert get_lessons(driver) == [("power nap", "mute the sound")]


def test_lesson_is_shared_between_stores_and_erased_from_disk(tmp_path):
    driver, other_driver = (DialogueDriver(store=Store(tmp_path / "harken.db")) for _ in range(2))
    assert driver("zanzibar protocol").route is Route.CHAT
    lesson = other_driver.services.lessons.teach_phrase("zanzibar protocol", "mute the sound")
    assert get_action_names(driver("zanzibar protocol")) == ["volume.mute"]
    other_driver.services.lessons.delete_lesson(lesson.id)
    assert driver("zanzibar protocol").route is Route.CHAT
    assert not any(b"zanzibar" in file.read_bytes() for file in tmp_path.iterdir())


def test_suggestions_are_novel_and_preserve_slot_values(driver, teach_phrase):
    lesson_service = driver.services.lessons
    seed = lesson_service.get_seed_phrases("timer.start")[0]
    assert seed == "Set a timer for ten minutes"
    valid_paraphrase = "Ten minutes is how long the hourglass must run"
    paraphrases = [
        "Start a timer for ten minutes",  # Already parses as the command.
        "Fifty minutes is how long the hourglass must run",
        valid_paraphrase,
        valid_paraphrase + " now",
        "Don't set a timer for ten minutes",
        "What a lovely day",
        "Yes",
    ]
    (suggestion,) = lesson_service.filter_paraphrases("timer.start", paraphrases)
    teach_phrase(suggestion.phrase, suggestion.meaning)
    assert suggestion.phrase == valid_paraphrase and driver(valid_paraphrase.replace("Ten", "Nine")).actions[
        0
    ].slots == {"duration": 540}
    with pytest.raises(HarkenError, match="The skills are"):
        lesson_service.get_seed_phrases("juggling")
