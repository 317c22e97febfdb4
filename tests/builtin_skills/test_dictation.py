"""From dictated phrases to the typed text, with the trained models."""

from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.builtin_skills.dictation.cleanup import remove_disfluencies
from assistant.builtin_skills.dictation.composer import Composer, Draft
from assistant.builtin_skills.dictation.settings import Settings
from assistant.builtin_skills.dictation.words import find_words
from assistant.errors import HarkenError
from assistant.events import Action
from assistant.settings import schema
from assistant.turn_taking.inputs import DictateRequest
from tests.support.dialogue_driver import get_shared_driver, load_encoder


def compose_text(phrases, vocabulary=(), **options):
    """Return the text after dictating `phrases`, which are separated by "|"."""
    composer, draft = Composer(load_encoder(), Settings(**options), vocabulary), Draft()
    for phrase in phrases.split("|"):
        draft = composer.apply_phrase(draft, phrase)
    return draft.text


@pytest.fixture
def driver():
    compose_text("One comma two, no, three.")  # Load the models outside the planning timeout.
    return get_shared_driver()


def dictate_phrase(driver, transcript):
    return driver.run_action(DictateRequest(), transcript)


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        ("hello comma world period", "hello, world."),
        ("Hello, comma, world. Period.", "Hello, world."),
        ("Are you there question mark call me exclamation point", "Are you there? Call me!"),
        ("Thanks. New paragraph. see you", "Thanks.\n\nSee you"),
        ("Hi Sam, new line, all good", "Hi Sam,\nAll good"),
        ("She said open quote no close quote full stop", 'She said "no".'),
        ("a well hyphen known bug open bracket sadly close bracket here", "a well-known bug (sadly) here"),
        ("Done period iPhone next", "Done. iPhone next"),
        ("Meet at 10 colon 30.", "Meet at 10:30."),
        ("Bullet point, buy milk, bullet point, call the bank.", "- Buy milk\n- Call the bank."),
        ("Agenda colon.|Bullet point.|Budget.", "Agenda:\n- Budget."),
        ("Dear Sam.|Comma.|Thanks for the note.", "Dear Sam, thanks for the note."),
        ("Are you there.|Question mark.", "Are you there?"),
    ],
)
def test_spoken_punctuation_is_converted_to_marks(phrases, expected):
    assert compose_text(phrases) == expected


@pytest.mark.parametrize(
    "text",
    [
        "During that period, sales fell.",
        "His colon was inflamed.",
        "The figures underscore our concern.",
        "We made a mad dash to finish.",
        "They announced two new line managers.",
        "Add a comma after the trial period.",
        "No, I don't think so.",
        "I actually like it.",
        "Sorry for the delay.",
        "Two coffees, no milk, and a tea.",
        "Tom said yes. Mary said no. Ann said maybe.",
        "I saw the film. I mean, the acting was great.",
        "Uh-huh, the commander costs 3.50.",
        "Please don't scratch that car.",
        "I asked him to delete the last sentence of his essay.",
        "Replace the battery with a new one.",
        "My name is spelled K-A-T-E.",
        "The code is 4 4 7 7.",
        "Some like tea and others prefer coffee.",
    ],
)
def test_ordinary_words_are_unchanged(text):
    assert compose_text(text) == text


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        ("Tuesday, no wait, Wednesday.", "Wednesday."),
        ("Send it to John, sorry, to Mary by five.", "Send it to Mary by five."),
        ("See you on Tuesday, scratch that, Wednesday.", "See you on Wednesday."),
        ("Um, we should, uh, leave.", "We should leave."),
        ("I think we we should go.", "I think we should go."),
        ("Let's meet on Tuesday.|No wait, Wednesday.", "Let's meet on Wednesday."),
        ("Let's meet on Tuesday, no wait.|Wednesday.", "Let's meet on Wednesday."),
        ("It is done.|Um.|Call me.", "It is done. Call me."),
        ("Please send me the.|Report by Friday.", "Please send me the report by Friday."),
        ("Can you come?|No, I am busy.", "Can you come? No, I am busy."),
    ],
)
def test_cleanup_resolves_disfluencies(phrases, expected):
    assert compose_text(phrases) == expected


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        ("Hello.|I am late. I am sorry.|Scratch that.", "Hello."),
        ("Hello.|I am late.|Call me.|Scratch that.|Scratch that.|Goodbye.", "Hello. Goodbye."),
        ("Hello. I will be late. Scratch that. I am on time.", "Hello. I am on time."),
        ("Bring the red box.|Delete the last word.|Book.", "Bring the red book."),
        ("Bring the red box.|Delete the last two words.", "Bring the"),
        ("Ask Dr. Lee. See Dr. Wu today.|Delete the last sentence.", "Ask Dr. Lee."),
        ("Hello. New line. Goodbye.|Delete the last line.", "Hello.\n"),
        ("Tea is at four. Bring tea.|Replace tea with coffee.", "Tea is at four. Bring coffee."),
        ("Tea is at four.|Change tea to lunch.", "Lunch is at four."),
        ("Tea is at four.|Change tea to lunch.|Scratch that.", "Tea is at four."),
        ("Ask Catherine.|spell that K A-T-H-R-Y-N.", "Ask Kathryn."),
        ("Ask Anna, spelled A-N-A, to call.", "Ask Ana, to call."),
        ("Ask Kate.|Replace Kate with spell C-A-I-T.", "Ask Cait."),
        ("Spell M, double A, R, I, T.", "Maarit."),
    ],
)
def test_spoken_edits_are_applied(phrases, expected):
    assert compose_text(phrases) == expected


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("spoken_punctuation", "one comma two"),
        ("clean_up", "Um, Tuesday, no wait, Wednesday."),
        ("voice_editing", "Delete the last word."),
    ],
)
def test_each_stage_can_be_disabled(option, text):
    assert compose_text(text, **{option: False}) == text


def test_vocabulary_terms_keep_their_spelling():
    vocabulary = ("PostgreSQL", "Zoë", "GitHub", "IT", "Will", "C++", "Node.js")
    assert (
        compose_text("zoe put postgre SQL on git hub, it will be C with node.js", vocabulary)
        == "Zoë put PostgreSQL on GitHub, it will be C with Node.js"
    )


def test_replacements_apply_once_to_whole_words():
    replacements = {"new york": "NYC", "york": "Yorkshire", "nyc": "wrong", "cat": r"\1"}
    text = compose_text("New York has a cat.|We scatter in York.", replacements=replacements)
    assert text == r"NYC has a \1. We scatter in Yorkshire."


def test_snippet_is_typed_verbatim_only_for_whole_phrase():
    snippets = {"my address": "1 Dash Road,\r\num\tcomma"}
    text = compose_text("This is my address.|Insert my address.", snippets=snippets)
    assert text == "This is my address. 1 Dash Road,\num comma"


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(["no,", "wait", "um", "Monday.", "on", "Friday,", "sorry", "I mean", "\n", '"Éa"'])))
def test_cleanup_never_adds_a_word(parts):
    text = " ".join(parts)
    spoken_keys = [word.key for word in find_words(text)]
    kept_keys = [word.key for word in find_words(remove_disfluencies(load_encoder(), text))]
    assert all(kept_keys.count(key) <= spoken_keys.count(key) for key in kept_keys)


def test_typed_slot_has_exact_keystrokes_and_edit_can_be_undone(driver):
    assert dictate_phrase(driver, "Hi comma Tom").actions == (
        Action("dictation.type", {"text": "Hi comma Tom", "typed": "Hi, Tom"}),
    )
    outcome = dictate_phrase(driver, "Replace Tom with Ann.")
    assert (outcome.actions[0].slots["typed"], driver.desktop.typed_text) == ("\b\b\bAnn", "Hi, Ann")
    driver.undo_turn(outcome.undo_token)
    assert driver.desktop.typed_text == "Hi, Tom"


def test_edit_without_own_text_fails(driver):
    outcome = dictate_phrase(driver, "Scratch that.")
    assert (outcome.actions[0].ok, driver.desktop.typed_text) == (False, "")


def test_undo_does_not_erase_later_text(driver):
    token = dictate_phrase(driver, "Hello.").undo_token
    dictate_phrase(driver, "Goodbye.")
    assert "left it there" in driver.undo_turn(token).reply
    assert driver.desktop.typed_text == "Hello. Goodbye."


def test_old_text_is_not_corrected_implicitly(driver):
    dictate_phrase(driver, "Let's meet on Tuesday.")
    driver.advance_clock(seconds=30)
    dictate_phrase(driver, "No wait, Wednesday.")
    assert driver.desktop.typed_text.startswith("Let's meet on Tuesday. ")


def test_phrase_is_typed_without_its_correction_if_erasing_is_refused(driver, monkeypatch):
    monkeypatch.setattr(driver.desktop, "erase", Mock(side_effect=HarkenError("The cursor may have moved.")))
    dictate_phrase(driver, "Please send me the.")
    assert "cursor" in dictate_phrase(driver, "Scratch that.").reply
    dictate_phrase(driver, "Report.")
    assert driver.desktop.typed_text == "Please send me the. Report."


def test_edits_follow_a_type_command(driver):
    for utterance in ("Type see you on Tuesday morning", "Delete the last word.", "Replace Tuesday with Friday."):
        driver(utterance)
    assert driver.desktop.typed_text == "see you on Friday"


def test_other_language_skips_english_processing(driver):
    driver.services.apply_settings(schema.Settings(models={"language": "de"}))
    dictate_phrase(driver, "Wir treffen uns um drei, er kommt auch.")
    assert driver.desktop.typed_text == "Wir treffen uns um drei, er kommt auch."
