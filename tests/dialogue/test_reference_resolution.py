import pytest

from assistant.dialogue.plan import AmbiguousReferenceError, Choice
from assistant.dialogue.reference_resolution import ReferenceResolver, resolve_disambiguation

CHOICES = [Choice(label, f"the {label} timer", [label], key) for key, label in enumerate(("pasta", "sauce", "tea"))]


@pytest.mark.parametrize(
    ("transcript", "name", "recent_keys", "expected"),
    [
        ("cancel the pastor timer", "pastor", [], ["pasta"]),
        ("cancel the rice timer", "rice", [0], []),
        ("cancel it", None, [1], ["sauce"]),
        ("cancel it", None, [99], []),
        ("add a minute", None, [2], ["tea"]),
        ("cancel the last one", "the last one", [], ["tea"]),
        ("cancel the first one", "first", [2, 1], ["tea"]),
        ("cancel the fifth one", "fifth", [], []),
        ("cancel the other one", "the other one", [0, 1], ["tea"]),
        ("cancel both", None, [0, 1], ["pasta", "sauce"]),
        ("cancel them all", None, [0, 1], ["pasta", "sauce", "tea"]),
        ("", "#1", [], ["sauce"]),
    ],
)
def test_reference_resolves_to_expected_choices(transcript, name, recent_keys, expected):
    assert ReferenceResolver(transcript, recent_keys).resolve_choices(CHOICES, name, "Which?", many=True) == expected


@pytest.mark.parametrize(
    ("answer", "expected_keys"),
    [
        ("The second one.", [1]),
        ("Three", [2]),
        ("the tea", [2]),
        ("All of them", [0, 1, 2]),
        ("timer", []),
        ("why", []),
    ],
)
def test_disambiguation_answer_selects_choices(answer, expected_keys):
    with pytest.raises(
        AmbiguousReferenceError, match=r"Which. The pasta timer, the sauce timer or the tea timer"
    ) as error_info:
        ReferenceResolver("cancel the timer", [2]).resolve_choices(CHOICES, None, "Which?", many=True)
    assert resolve_disambiguation(error_info.value, answer) == expected_keys


def test_misrecognized_name_matches_among_1000_choices():
    others = [Choice(key, f"errand number {key}", key=key) for key in range(10, 1010)]
    assert ReferenceResolver().resolve_choices([*others, *CHOICES], "pastor", "Which?", many=False) == ["pasta"]
