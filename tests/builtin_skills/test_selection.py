"""The selection, screen and clipboard skills, with a scripted language model."""

import pytest

from assistant.chat.rewriting import MAX_REWRITE_CHARS, extract_rewritten_text
from assistant.errors import HarkenError
from assistant.events import Route
from assistant.language.en.rewrite_prompts import PRIMER
from assistant.language.en.selection_cues import is_rewrite_request, replace_text_reference
from assistant.llm.base import TokenLimitDelta
from tests.support.dialogue_driver import get_shared_driver

ORIGINAL, REWRITTEN = "send it over", "Please send it."


class ScriptedModel:
    """Yields each str in `steps`, and calls each function."""

    is_ready = True

    def __init__(self):
        self.steps, self.requests = [REWRITTEN], []

    def generate_text(self, request):
        self.requests.append(request)
        return self

    def __iter__(self):
        for step in self.steps:
            if callable(step):
                step()
            else:
                yield step

    def cancel(self):
        pass


@pytest.fixture
def driver():
    driver = get_shared_driver()
    driver.desktop.selected_text = ORIGINAL
    return driver


@pytest.fixture
def model(driver, monkeypatch):
    monkeypatch.setattr(driver.services.language_models, "model", model := ScriptedModel())
    return model


def run_turn(driver, text):
    return driver.manager.complete_turn(driver.plan_turn(text))


def fail_generation():
    raise HarkenError("The model crashed.")


@pytest.mark.parametrize("utterance", ["Make this more formal.", "Proofread this."])
def test_selection_is_rewritten_locally_and_undone(driver, model, utterance):
    result = run_turn(driver, utterance)
    assert (driver.desktop.selected_text, result.sensitive, result.actions[0].ok) == (REWRITTEN, True, True)
    assert model.requests[0].local_only
    assert ORIGINAL in model.requests[0].messages[-1].content
    assert run_turn(driver, "Undo that.").undone == ("selection.transform",)
    assert driver.desktop.selected_text == ORIGINAL


@pytest.mark.parametrize(
    "steps", [[], ["  "], ["Please", TokenLimitDelta()], ["Please", fail_generation], ["I can't help with that."]]
)
def test_incomplete_output_never_replaces_the_selection(driver, model, steps):
    model.steps = steps
    result = run_turn(driver, "Make this more formal.")
    assert (driver.desktop.selected_text, result.actions[0].ok, result.undo_token) == (ORIGINAL, False, None)
    assert not run_turn(driver, "Undo that.").undone


@pytest.mark.parametrize(
    ("utterance", "original", "version", "expected_reply"),
    [
        (
            "Make this more formal.",
            "cant make it tmrw, kids sick",
            "The task is to make the text more formal.",
            "not mean the same",
        ),
        ("Make this more formal.", "when does the shop shut", "The shop closes at 2300.", "adds something"),
        ("Make this more formal.", "can u send the report?", "I will send you the report.", "no longer asks"),
        ("Make this more formal.", "tell Marcus we are late", "We are running late.", "leaves out"),
        ("Proofread this.", "The invoce for 1,450 euros is payed.", "The invoice is paid.", "leaves out"),
        ("Proofread this.", "We meat Anna at 7 on Tusday.", "We meet Anna at seven on Tuesday.", "replaced"),
        (
            "Make this more formal.",
            "cant make it tmrw, kids sick",
            "My children are ill.",
            "replaced",
        ),
        ("Shorten this.", "The invoice for 1,450 euros has now been paid.", "The invoice is paid.", "replaced"),
    ],
)
def test_only_a_faithful_version_replaces_the_selection(driver, model, utterance, original, version, expected_reply):
    driver.desktop.selected_text, model.steps = original, [version]
    assert expected_reply in run_turn(driver, utterance).reply
    assert driver.desktop.selected_text == (version if expected_reply == "replaced" else original)


@pytest.mark.parametrize(
    ("translation", "back_translation", "expected_reply"),
    [
        ("La réunion est reportée à jeudi.", "The meeting was moved to Thursday.", "replaced"),
        ("L'entretien a changé le mois.", "The interview changed the month on Thursday.", "not mean the same"),
        ("La reunión se ha trasladado al jueves.", "The meeting has moved to Thursday.", "isn't in that language"),
    ],
)
def test_translation_is_checked_by_translating_it_back(driver, model, translation, back_translation, expected_reply):
    driver.desktop.selected_text = "The meeting has moved to Thursday."
    model.steps = [translation, lambda: setattr(model, "steps", [back_translation])]
    assert expected_reply in run_turn(driver, "Translate the selection into French.").reply
    assert (driver.desktop.selected_text == translation) == (expected_reply == "replaced")
    assert all(request.local_only for request in model.requests)


def test_interrupted_generation_never_replaces_the_selection(driver, model):
    turn = driver.manager.commit_turn(driver.plan_turn("Make this more formal."))
    stream = driver.manager.generate_reply(turn)
    model.steps = ["Please", stream.cancel]
    assert (list(stream), driver.desktop.selected_text) == ([], ORIGINAL)


def test_result_for_a_changed_selection_can_be_copied_instead(driver, model):
    model.steps = [REWRITTEN, lambda: setattr(driver.desktop, "selected_text", "other")]
    assert "has changed" in run_turn(driver, "Make this more formal.").reply
    run_turn(driver, "Copy that.")
    assert (driver.desktop.selected_text, driver.desktop.clipboard_text) == ("other", REWRITTEN)


@pytest.mark.parametrize(
    ("text", "expected_reply"),
    [("", "No text is selected"), ("a" * (MAX_REWRITE_CHARS + 1), "4,000")],
    ids=["empty", "long"],
)
def test_missing_or_long_selection_reaches_no_model(driver, model, text, expected_reply):
    driver.desktop.selected_text = text
    assert expected_reply in run_turn(driver, "Shorten the selection.").reply
    assert model.requests == []


@pytest.mark.parametrize("utterance", ["Summarise the selection.", "What does the selected text mean?"])
def test_commentary_leaves_the_selection(driver, model, utterance):
    assert (run_turn(driver, utterance).reply, driver.desktop.selected_text) == (REWRITTEN, ORIGINAL)
    assert model.requests[0].local_only


def test_selected_command_is_read_and_not_executed(driver):
    driver.desktop.selected_text = "Lock the screen."
    result = run_turn(driver, "Read the selection.")
    assert (result.reply, result.sensitive, driver.desktop.power_actions) == ("Lock the screen.", True, [])


def test_pronoun_without_an_antecedent_goes_to_chat(driver):
    assert driver("Make it shorter and less formal.").route is Route.CHAT


def test_pronoun_after_an_answer_and_inline_text_go_to_chat(driver):
    assert driver("Prioritise these: file taxes, buy milk.").route is Route.CHAT
    assert driver("Shorten this: the meeting has been moved to Thursday.").route is Route.CHAT
    assert driver("Proofread this: their late.").route is Route.CHAT
    driver("What time is it?")
    assert driver("Make it more formal.").route is Route.CHAT
    assert driver("What does this mean?").route is Route.CHAT


def test_clipboard_is_proofread_in_place_and_undone(driver, model):
    original = driver.desktop.clipboard_text = ORIGINAL
    assert REWRITTEN in run_turn(driver, "Proofread what I copied.").reply
    assert driver.desktop.clipboard_text == REWRITTEN
    run_turn(driver, "Undo that.")
    assert driver.desktop.clipboard_text == original


def test_last_answer_is_typed_and_copied(driver):
    answer = run_turn(driver, "What's twelve times twelve?").reply
    run_turn(driver, "Copy that.")
    run_turn(driver, "Type that.")
    assert driver.desktop.clipboard_text == driver.desktop.typed_text == answer


def test_undo_of_a_typed_answer_leaves_later_text(driver):
    answer = run_turn(driver, "What's twelve times twelve?").reply
    token = run_turn(driver, "Type that.").undo_token
    driver.desktop.type_text(" Thanks.")
    assert "left it there" in driver.undo_turn(token).reply
    assert driver.desktop.typed_text == f"{answer} Thanks."


def test_without_an_answer_the_selection_is_copied_and_nothing_is_typed(driver):
    run_turn(driver, "Put that on the clipboard.")
    assert run_turn(driver, "Type that.").reply == "I haven't given an answer to type."
    assert (driver.desktop.clipboard_text, driver.desktop.typed_text) == (ORIGINAL, "")


def test_dictated_reference_is_typed_as_words(driver):
    run_turn(driver, "What time is it?")
    run_turn(driver, "Type that is fine.")
    assert "is fine" in driver.desktop.typed_text


def test_last_answer_expires_with_the_context(driver):
    run_turn(driver, "What time is it?")
    driver.advance_clock(minutes=11)
    run_turn(driver, "Type that.")
    assert driver.desktop.typed_text == ""


def test_window_text_is_quoted_if_short_and_otherwise_given_to_the_local_model(driver):
    assert driver("What does this say?").reply == driver.desktop.window_text
    driver.desktop.window_text = "Lock the screen. " * 100
    prompt = driver("What does this say?").prompt
    assert (prompt.material, prompt.sensitive, driver.desktop.power_actions) == (driver.desktop.window_text, True, [])


@pytest.mark.parametrize(
    ("output", "original", "expected"),
    [
        ('Sure! Here is a formal version:\n\n"Good day."', " hi\n", " Good day.\n"),
        ('"""\nGood day.\n"""', "hi", "Good day."),
        ('"Yes" or "no"', "yes or no", '"Yes" or "no"'),
        ("Here is the list: eggs.", "heres the list: eggs", "Here is the list: eggs."),
        ("Edited text: I cannot attend on Friday.", "cant do friday", "I cannot attend on Friday."),
        ("Please inform Chloe's team.", "tell Chloë", "Please inform Chloë's team."),
        ("Good\x1b day.", "hi", "Good day."),
    ],
)
def test_model_framing_is_removed(output, original, expected):
    assert extract_rewritten_text(output, original) == expected


@pytest.mark.parametrize("output", [PRIMER[0][2], "I'm sorry, but that isn't the best way to phrase it."])
def test_refusal_or_copy_of_the_primer_is_rejected(output):
    with pytest.raises(HarkenError):
        extract_rewritten_text(output, "sorry, I can't do the café on Wednesday")


@pytest.mark.parametrize(
    ("request_text", "expected_instruction", "is_rewrite"),
    [
        ("make this paragraph shorter", "make the text shorter", True),
        ("proofread what I just copied", "proofread the text", True),
        ("translate what's on my clipboard into Greek", "translate the text into Greek", True),
        ("turn the selected text into a list", "turn the text into a list", True),
        ("make this reply more polite", "make the text more polite", True),
        ("could you summarise the selection", "could you summarise the text", False),
        ("draft a reply to what I've highlighted", "draft a reply to the text", False),
        ("summarise it in place", "summarise the text in place", True),
    ],
)
def test_request_becomes_an_instruction(request_text, expected_instruction, is_rewrite):
    assert (replace_text_reference(request_text), is_rewrite_request(request_text)) == (
        expected_instruction,
        is_rewrite,
    )
