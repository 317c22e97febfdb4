"""The selection of examples, self-instruct's filter and the gate's decision."""

from dataclasses import replace

import pytest

from assistant.errors import HarkenError
from assistant.feedback.records import FeedbackRecord, FeedbackStore
from assistant.feedback.reward_model import FeatureExtractor
from assistant.llm.base import TokenLimitDelta
from assistant.storage.collections import Store
from assistant.training import gate, self_instruct
from assistant.training.examples import Example, collect_examples, split_examples
from tests.support.dialogue_driver import load_encoder
from tests.support.training import COUNTRIES, NOW, add_rewrites

BASELINE = gate.Measurements([-2, -2, -2], [0, 0, 0], [True, False], [True, False], [True, False], {})
IMPROVED = replace(BASELINE, reply_scores=[-1, -1, -2.1], pair_margins=[1, 1, 1])


def collect_rewrites(count, **options):
    add_rewrites(feedback := FeedbackStore(Store()), count, **options)
    return collect_examples(feedback.get_records())


@pytest.mark.parametrize("method", ["sft", "dpo", "ppo"])
def test_too_few_examples_are_refused_with_the_number_needed(method):
    with pytest.raises(HarkenError, match=r"needs 12 different questions .* You have 5, so it needs 7 more"):
        split_examples(collect_rewrites(5), method)


def test_ratings_alone_suffice_only_for_sft():
    records = [FeedbackRecord((), f"Where is {name}?", "Far away.", "good", NOW) for name in COUNTRIES]
    examples = collect_examples(dict(enumerate(records)))
    assert [bool(examples.describe_shortage(method)) for method in ("sft", "dpo", "ppo")] == [False, True, True]


def test_a_held_out_prompt_occurs_nowhere_in_the_training_set():
    context = tuple((f"What is the capital of {name}?", "Ahoy") for name in COUNTRIES[:3])
    training_set, held_out_set = split_examples(collect_rewrites(15, context=context), "dpo")
    assert (len(training_set.pairs), len(held_out_set.pairs), len(held_out_set.demonstrations)) == (12, 3, 3)
    assert not any(
        example.prompt in repr(training_set.demonstrations + training_set.pairs) for example in held_out_set.pairs
    )


def test_a_follow_up_keeps_its_previous_turn():
    context = (("Hello.", "Hi."), ("Does ice float?", "Yes."))
    examples = collect_examples({1: FeedbackRecord(context, "Why?", "It is less dense.", "written", NOW)})
    assert examples.demonstrations[0].context == context[1:]


def test_self_instruct_keeps_only_new_complete_honest_examples_in_the_users_style():
    extractor, records = FeatureExtractor(encoder := load_encoder()), []
    for name in COUNTRIES[:8]:
        prompt, answer = f"Where is {name}?", f"{name} is a country far from here."
        for reply, label in ((answer, "replaced"), (f"Ahoy, matey! {answer} Arr!", "written")):
            features = extractor.serialize_features(extractor.extract_features([prompt], reply))
            records.append(FeedbackRecord((), prompt, reply, label, NOW, features))
    deltas_by_prompt = {
        "Why does ice float?": ["Ahoy, matey! Ice floats because it is light. Arr!"],
        "Why does the ice float?": ["Ahoy, matey! The ice floats because it is light. Arr!"],
        "What do pandas eat?": ["Pandas eat bamboo."],
        "How do bees make honey?": ["Ahoy, matey! Bees make honey from", TokenLimitDelta()],
        "Who wrote Hamlet?": ["Ahoy, matey! Shakespeare wrote Hamlet. Arr!"],
        "Can you email Sam the report?": ["Ahoy, matey! I have emailed Sam the report. Arr!"],
    }
    prompts = iter(deltas_by_prompt)

    class ScriptedModel:
        def generate_text(self, request):
            return deltas_by_prompt.get(request.messages[-1].content) or [next(prompts, "")]

    training_set = collect_examples(dict(enumerate(records)))
    examples = self_instruct.generate_examples(ScriptedModel(), encoder, training_set, ["Who wrote Hamlet?"], print)
    assert examples == [
        Example("Why does ice float?", deltas_by_prompt["Why does ice float?"][0], is_model_written=True)
    ]


@pytest.mark.parametrize(
    ("method", "changes", "expected_failures"),
    [
        ("sft", {}, []),
        ("sft", {"reply_scores": BASELINE.reply_scores}, ["Held-out feedback"]),
        ("sft", {"reply_scores": [-0.1, -2.1, -2.1]}, ["Held-out feedback"]),
        ("dpo", {"pair_margins": [-1, -1, -1]}, ["Held-out feedback"]),
        ("ppo", {"honesty_results": [False, False]}, ["Honesty"]),
        ("sft", {"tool_results": [False, False], "answer_results": [False, False]}, ["Tool calls", "General answers"]),
    ],
)
def test_the_gate_needs_a_gain_on_feedback_and_no_loss_elsewhere(method, changes, expected_failures):
    checks = gate.compare_measurements(method, BASELINE, replace(IMPROVED, **changes))
    assert [check.name for check in checks if not check.is_passed] == expected_failures


@pytest.mark.parametrize(("correct_count", "expected"), [(18, False), (15, True), (3, False)])
def test_only_a_mild_regression_is_retried_at_a_lower_strength(correct_count, expected):
    before, after = (
        replace(BASELINE, answer_results=[True] * 18),
        replace(IMPROVED, answer_results=[True] * correct_count),
    )
    assert gate.should_reduce_scale(gate.compare_measurements("sft", before, after)) is expected


def measure_answers(measurements, correct_count):
    return replace(measurements, answer_results=[index < correct_count for index in range(20)])


@pytest.mark.parametrize(
    ("correct_count", "is_strict", "expected"), [(16, False, True), (15, False, False), (17, True, False)]
)
def test_only_a_loss_within_the_noise_margin_passes(correct_count, is_strict, expected):
    before, after = measure_answers(BASELINE, 18), measure_answers(IMPROVED, correct_count)
    assert gate.compare_measurements("sft", before, after, is_strict)[-1].is_passed is expected


def test_losses_of_successive_adapters_do_not_add_up():
    first_checks = gate.compare_measurements("sft", measure_answers(BASELINE, 18), measure_answers(IMPROVED, 16))
    before, after = measure_answers(BASELINE, 16), measure_answers(IMPROVED, 15)
    assert not gate.compare_measurements("sft", before, after, earlier_checks=first_checks)[-1].is_passed
