"""Reply length selection, sentence segmentation and history truncation."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.chat import length_policy
from assistant.chat.context import Conversation, HistoryBudget, HistoryTurn, select_history_budget
from assistant.chat.spoken_form import truncate_prose
from assistant.text.sentences import split_sentences

BUDGET = HistoryBudget(max_chars=6000, max_speech_chars=1500)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is the capital of Peru?", length_policy.BRIEF),
        ("Who wrote Toy Story?", length_policy.BRIEF),
        ("How long is the Nile?", length_policy.BRIEF),
        ("Tell me a long story.", length_policy.STORY),
        ("Tell me the longland detail story about a shepherd.", length_policy.STORY),
        ("Could I hear a fairy tale?", length_policy.STORY),
        ("Another story, please.", length_policy.STORY),
        ("Tell me a very short story.", length_policy.VERSE),
        ("Tell me a joke.", length_policy.VERSE),
        ("Explain tides in detail.", length_policy.LONG),
        ("How do I poach an egg?", length_policy.FULL),
        ("Go on.", length_policy.FULL),
        ("Shorter, please.", length_policy.SHORTER),
    ],
)
def test_request_selects_length_profile(text, expected):
    assert length_policy.select_length_profile(text) is expected


def test_story_continuation_keeps_long_minimum_length():
    assert length_policy.select_length_profile("And then what?", previous_profile=length_policy.STORY).min_tokens > 100


def test_abbreviations_do_not_end_sentences():
    assert split_sentences("Dr. Lee paid $4.50 to J. Smith. Why? “No idea.” Odd") == [
        "Dr. Lee paid $4.50 to J. Smith.",
        "Why?",
        "“No idea.”",
        "Odd",
    ]


@given(st.lists(st.integers(0, 50)))
def test_truncation_is_independent_of_delta_boundaries(split_offsets):
    text = ' Yes. Mr. Fox said "it is 3.5 km." Then he left. Bye.'
    boundaries = [0, *sorted(split_offsets), len(text)]
    deltas = [text[start:end] for start, end in itertools.pairwise(boundaries)]
    assert "".join(truncate_prose(4, deltas)) == 'Yes. Mr. Fox said "it is 3.5 km."'


@given(st.lists(st.tuples(st.integers(1, 900), st.integers(0, 900)), max_size=30))
def test_history_stays_within_character_budget(word_counts):
    conversation = Conversation()
    for prompt_word_count, reply_word_count in word_counts:
        conversation = conversation.append_turn(
            HistoryTurn("ask " * prompt_word_count, "say " * reply_word_count), BUDGET
        )
        assert 0 < sum(len(turn.utterance + turn.reply) for turn in conversation.turns) <= BUDGET.max_speech_chars


def test_history_is_truncated_in_large_blocks():
    conversation, truncation_count = Conversation(), 0
    for turn_index in range(50):
        previous, conversation = (
            conversation,
            conversation.append_turn(HistoryTurn(f"What is thing {turn_index}?", "It is a thing."), BUDGET),
        )
        truncation_count += conversation.turns[:-1] != previous.turns
    assert 1 <= truncation_count <= 4


def test_history_budget_follows_context_length():
    small, large = (select_history_budget(token_count, has_fast_prefill=False) for token_count in (2048, 32768))
    assert large.max_chars > 15 * small.max_chars
    assert large.max_speech_chars == small.max_speech_chars
    assert select_history_budget(32768, has_fast_prefill=True).max_speech_chars == large.max_chars


def test_written_turn_stays_whole_through_later_speech():
    draft = HistoryTurn("Draft a letter.", "Dear Sam. " * 300, is_written=True)
    conversation = Conversation().append_turn(draft, BUDGET).append_turn(HistoryTurn("Thanks.", "Any time."), BUDGET)
    assert conversation.turns[0] == draft


def test_erasure_reaches_archived_utterances():
    conversation = Conversation(archive=("My PIN is 7391.", "I like tea."))
    assert conversation.remove_quotations(lambda text: "7391" in text).archive == ("I like tea.",)
