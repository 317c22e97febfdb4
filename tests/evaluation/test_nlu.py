import json

import pytest
from typer.testing import CliRunner

from assistant.cli.evaluate import app
from assistant.errors import HarkenError
from assistant.evaluation.datasets import Row, decode_bio_tags, read_data_set
from assistant.evaluation.nlu import compute_intent_scores, compute_slot_scores, select_rejection_threshold
from assistant.evaluation.report.html_page import read_report
from assistant.nlu.models.intent_classifier import LabelPrediction
from assistant.nlu.models.out_of_scope import OUT_OF_SCOPE
from assistant.nlu.models.slot_tagger import PredictedSpan


def write_split(split_directory, cities, foods):
    rows = [(f"fly to {city}", "fly", "O O B-city") for city in cities]
    rows += [(f"cook some {food} soup", "cook", "O O B-dish I-dish") for food in foods]
    split_directory.mkdir()
    for name, column in zip(["seq.in", "label", "seq.out"], zip(*rows, strict=True), strict=True):
        (split_directory / name).write_text("\r\n".join(column) + "\r\n\r\n", encoding="utf-8-sig", newline="")


@pytest.fixture
def data_directory(tmp_path):
    write_split(tmp_path / "train", ["paris", "rome", "oslo", "lima"], ["leek", "pea", "onion", "bean"])
    write_split(tmp_path / "test", ["cairo", "madrid"], ["carrot"])
    return tmp_path


def test_json_flag_prints_only_report_to_stdout(data_directory):
    result = CliRunner().invoke(app, ["nlu", str(data_directory), "--json"])
    assert json.loads(result.stdout) == {
        "data_set": data_directory.name,
        "split": "test",
        "trained_on": 8,
        "scored_on": 3,
        "scores": {"intent_accuracy": 100, "slot_f1": 100, "slot_f1_mean_of_slots": 100},
    }
    assert "Training the tagger" in result.stderr


def test_html_report_lists_only_mispredicted_rows(data_directory):
    (data_directory / "test" / "label").write_text("fly\nswim\ncook\n")
    CliRunner().invoke(app, ["nlu", str(data_directory), "--html", str(data_directory / "report.html")])
    (case,) = read_report(data_directory / "report.html").cases
    assert case.inputs == {"Text": "fly to madrid", "Expected": "swim\ncity = madrid"}
    assert case.outputs == {"Predicted": "fly\ncity = madrid"}


def test_dev_rows_are_held_out_if_data_set_has_no_dev_split(data_directory):
    result = CliRunner().invoke(app, ["nlu", str(data_directory), "--split", "dev"])
    assert "trained on 7 rows, scored on 1 dev rows" in result.stdout
    assert "Slot F1" in result.stdout


@pytest.mark.parametrize(
    ("file_name", "text", "expected_error"),
    [("label", "fly", "number of lines"), ("seq.out", "O O O\nO\nO O O O", "line 2 of test/seq.out")],
)
def test_malformed_split_raises_descriptive_error(data_directory, file_name, text, expected_error):
    (data_directory / "test" / file_name).write_text(text)
    with pytest.raises(HarkenError, match=expected_error):
        read_data_set(data_directory)


def test_invalid_directory_or_split_raises_descriptive_error(data_directory):
    with pytest.raises(HarkenError, match="not a data set's folder"):
        read_data_set(data_directory / "train")
    with pytest.raises(HarkenError, match="train_3"):
        read_data_set(data_directory, "train_3")


def test_clinc_format_includes_out_of_scope_rows(tmp_path):
    splits = {name: [["Hello there!", "greet"]] for name in ("train", "val", "test")}
    splits |= {f"oos_{name}": [["purple", "oos"]] for name in splits}
    (tmp_path / "data_full.json").write_text(json.dumps(splits))
    rows = read_data_set(tmp_path).dev
    assert [(row.words, row.intent) for row in rows] == [(("hello", "there"), "greet"), (("purple",), OUT_OF_SCOPE)]


def test_csv_format_supports_quoted_multiline_text(tmp_path):
    for name in ("train", "test"):
        (tmp_path / f"{name}.csv").write_text('text,category\n"lost, or\nstolen",card\n')
    assert [(row.words, row.intent) for row in read_data_set(tmp_path).test] == [(("lost", "or", "stolen"), "card")]


def test_character_ranges_are_converted_to_word_spans(tmp_path):
    labels = [{"slot": "time", "valueSpan": {"endIndex": 7}}]
    record = {"userInput": {"text": "6:30 pm, thanks"}, "context": {"requestedSlots": ["time"]}, "labels": labels}
    for name in ("train_0", "test"):
        (tmp_path / f"{name}.json").write_text(json.dumps([record]))
    [row] = read_data_set(tmp_path).test
    assert (row.words, row.spans, row.requested_slots) == (
        ("6:30", "pm", ",", "thanks"),
        (PredictedSpan("time", 0, 2),),
        ("time",),
    )


def test_bio_tags_are_decoded_like_conlleval():
    spans = decode_bio_tags(["B-a", "I-a", "B-a", "O", "I-a", "I-b"])
    assert spans == (
        PredictedSpan("a", 0, 2),
        PredictedSpan("a", 2, 3),
        PredictedSpan("a", 4, 5),
        PredictedSpan("b", 5, 6),
    )


def test_slot_f1_counts_only_exact_span_matches():
    row = Row("", (), spans=(PredictedSpan("a", 0, 1), PredictedSpan("a", 1, 2), PredictedSpan("b", 2, 4)))
    scores = compute_slot_scores(
        [[PredictedSpan("a", 0, 1, 0.7), PredictedSpan("a", 1, 2), PredictedSpan("b", 2, 3)]], [row]
    )
    assert scores == pytest.approx({"slot_f1": 2 / 3, "slot_f1_mean_of_slots": 1 / 2})


def test_rejection_is_correct_only_for_out_of_scope_rows():
    rows = [Row("", (), intent) for intent in ("a", "a", OUT_OF_SCOPE)]
    assert compute_intent_scores(["a", OUT_OF_SCOPE, OUT_OF_SCOPE], rows) == {
        "intent_accuracy": 0.5,
        "out_of_scope_recall": 1,
    }


def test_rejection_threshold_costs_half_a_point_of_accuracy():
    predictions = [LabelPrediction("a", index / 1000) for index in range(400)] + [LabelPrediction("b", 0.0)] * 200
    assert select_rejection_threshold(predictions, [Row("", (), "a")] * 600) == 0.003
