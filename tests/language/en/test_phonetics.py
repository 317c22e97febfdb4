import pytest

from assistant.language.en.phonetics import match_names

NAMES = ["pasta", "tea", "Firefox", "Google Chrome", "Catherine", "bread", "rice", "tomatoes", "room 12", "Café"]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("pastor", "pasta"),
        ("tee", "tea"),
        ("fire fox", "Firefox"),
        ("chrome", "Google Chrome"),
        ("Kathryn", "Catherine"),
        ("a tomato", "tomatoes"),
        ("room twelve", "room 12"),
        ("cafe", "Café"),
    ],
)
def test_name_matches_by_sound_or_spelling(query, name):
    assert match_names(query, NAMES) == [name]


@pytest.mark.parametrize("query", ["toe", "break", "race", "pizza", "potatoes", "room 13", ""])
def test_different_word_matches_no_name(query):
    assert match_names(query, NAMES) == []


def test_tied_names_are_all_returned_unless_one_is_exact():
    assert match_names("milk", ["oat milk", "soy milk", "eggs"]) == ["oat milk", "soy milk"]
    assert match_names("milk", ["oat milk", "Milk"]) == ["Milk"]
