"""Token coverage: a content phrase is never dropped silently."""

from random import Random

import pytest

from tests.support.dialogue_driver import get_shared_driver

COMMANDS = [
    "set a timer for ten minutes",
    "set an alarm for 7 am",
    "lock the screen",
    "mute the sound",
    "turn the volume up",
    "set the brightness to 40 percent",
    "pause the music",
    "take a screenshot",
    "what time is it",
    "what's 12 times 7",
    "add milk to my shopping list",
    "remind me at five to call Ann",
]
PREPOSITIONS = ["without", "unless", "according to", "behind", "despite", "underneath", "except for"]
NOUN_PHRASES = ["the giraffe", "my landlord", "that purple tractor", "the committee", "our chimney", "the harbour"]
PHRASES_PER_COMMAND = 8


def run_in_new_conversation(text):
    return [(action.name, action.slots) for action in get_shared_driver()(text).actions if action.ok]


@pytest.mark.parametrize("command", COMMANDS)
def test_added_content_phrase_never_yields_the_same_unconfirmed_action(command):
    rng, plain_actions = Random(command), run_in_new_conversation(command)
    assert plain_actions
    texts = [
        f"{command}{rng.choice(['', ','])} {rng.choice(PREPOSITIONS)} {rng.choice(NOUN_PHRASES)}"
        for _ in range(PHRASES_PER_COMMAND)
    ]
    assert [text for text in texts if run_in_new_conversation(text) == plain_actions] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_politeness_phrases_do_not_change_the_action(command):
    expected = run_in_new_conversation(command)
    assert run_in_new_conversation(f"Okay, please {command} for me, thanks") == expected
