"""Chat evaluation on small synthetic data sets in the FED, USR and GRADE formats."""

import json
import math

import lxml.html
import pytest
from typer.testing import CliRunner

from assistant.cli.evaluate import app
from assistant.embeddings.cross_encoders import EntailmentModel
from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.evaluation.response_quality.bert import PretrainedBert
from assistant.evaluation.response_quality.encoder_metrics import EncoderMetrics
from assistant.evaluation.response_quality.judge import Judge
from assistant.evaluation.response_quality.lexical_metrics import (
    BigramDistribution,
    score_new_content,
    score_non_repetition,
)
from assistant.evaluation.response_quality.model_replies import build_model_report, score_model_replies
from assistant.evaluation.response_quality.rating_agreement import build_agreement_report, correlate_with_ratings
from assistant.evaluation.response_quality.rating_datasets import read_rated_data_set
from assistant.evaluation.response_quality.scoring import ReplyScorer, ReplyScores, combine_metrics
from assistant.settings import toml_file
from assistant.settings.schema import Settings
from tests.support import models


def run_eval_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def write_usr_data_set(directory, rows):
    qualities = ("coherence", "engagingness", "naturalness", "overall")
    rows = [
        {"source": f"{context} \n\n", "system_output": reply, "scores": dict.fromkeys(qualities, rating)}
        for context, reply, rating in rows
    ]
    (directory / "topical_chat.json").write_text(json.dumps(rows))
    return directory


def write_grade_data_set(directory, rows):
    rows = [
        {"Dataset": corpus, "Context": context, "Response": reply, "HumanScores": str(ratings)}
        for corpus, context, reply, ratings in rows
    ]
    (directory / "human_score").mkdir()
    (directory / "human_score" / "human_judgement.json").write_text(json.dumps(rows))
    return directory


@pytest.fixture(scope="module")
def encoders():
    bert = PretrainedBert(models.STORE.fetch_model("evaluation", PretrainedBert.catalog_name))
    return EncoderMetrics(Encoder(models.fetch_encoder()), bert, models.load_cross_encoder(EntailmentModel))


@pytest.fixture
def model_path(monkeypatch):
    monkeypatch.setattr(toml_file, "load", lambda: (Settings(chat={"threads": 1}), []))
    return models.fetch_llm()


def test_excerpts_of_one_conversation_share_its_id(tmp_path):
    ratings = {quality: [1, 2, "N/A (unsure)"] for quality in ("Relevant", "Interesting", "Fluent", "Overall")}
    rows = [
        {"context": "User: Hi", "response": "System: At 9:30?", "annotations": ratings},
        {"context": "User: Hi", "response": "System: Hello", "annotations": ratings},
        {"context": "User: Hi\nSystem: At 9:30?\nUser: Yes", "response": "System: Good", "annotations": ratings},
        {"context": "User: Hi\nSystem: At 9:30?\nUser: Yes\nSystem: Good", "annotations": {}},
    ]
    (tmp_path / "fed_data.json").write_text(json.dumps(rows), "utf-8-sig")
    first, other, later = read_rated_data_set(tmp_path).replies
    assert first.conversation_id == later.conversation_id != other.conversation_id
    assert (later.context, later.ratings["fluent"]) == (("Hi", "At 9:30?", "Yes"), 1.5)


@pytest.mark.parametrize(
    ("text", "expected_error"), [(None, "neither"), ("[", "not be read"), ("[{}]", "lacks"), ("[]", "no rated")]
)
def test_invalid_data_set_raises_descriptive_error(tmp_path, text, expected_error):
    if text:
        (tmp_path / "topical_chat.json").write_text(text)
    with pytest.raises(HarkenError, match=expected_error):
        read_rated_data_set(tmp_path)


def test_reward_model_learns_preference_that_contradicts_length(tmp_path):
    pets = ["cat", "dog", "pony", "goat", "hen", "frog", "newt", "rat", "duck", "fish"]
    replies = [("how lovely !", 5), ("i do n't care about that at all .", 1)]
    directory = write_usr_data_set(
        tmp_path, [(f"i have a {pet} .", reply, rating) for pet in pets for reply, rating in replies]
    )
    (scores,) = json.loads(run_eval_command("reward", directory, "--json"))["data_sets"].values()
    assert scores == {"pairs": 10, "reward_model": 100, "longer": 0, "chance": 50}


def test_grade_rows_are_detokenized_and_split_by_conversation(tmp_path):
    rows = [
        ("dailydialog_EVAL", f"hi .|||room {index // 2} ?", "i ' ll see . it ’ s late", [1, 4]) for index in range(12)
    ]
    data_set = read_rated_data_set(write_grade_data_set(tmp_path, rows))
    first = data_set.replies[0]
    assert (first.context, first.reply) == (("Hi.", "Room 0?"), "I'll see. It's late")
    assert (first.corpus, first.ratings) == ("dailydialog", {"overall": 2.5})
    assert [reply.row_index for reply in data_set.sample_replies("dev", None)] == [0, 1, 6, 7]
    assert len(sample := data_set.sample_replies("test", 5)) == 5
    assert {reply.row_index for reply in sample}.isdisjoint([0, 1, 6, 7])


def test_grade_corpus_is_read_from_text_files(tmp_path):
    for corpus in ("convai2", "dailydialog"):
        for file_name, text in [("ctx", "hi|||well ?\r\nbye\r\n"), ("hyp", f"{corpus}\nok\n"), ("score", "2.5\n4\n")]:
            path = tmp_path / ("human_score" if file_name == "score" else "eval_data") / corpus / "ranker"
            path.mkdir(parents=True, exist_ok=True)
            (path / f"human_{file_name}.txt").write_text(text)
    assert len(read_rated_data_set(tmp_path).replies) == 4
    first, second = read_rated_data_set(tmp_path / "eval_data" / "convai2").replies
    assert (first.context, first.reply, second.ratings) == (("Hi", "Well?"), "Convai2", {"overall": 4})


def test_chat_command_ranks_fluent_reply_above_ungrammatical_reply(tmp_path, model_path):
    replies = [("my parrot can copy the doorbell .", 5), ("pets have i the a dog dog is of having it .", 1)]
    directory = write_usr_data_set(tmp_path, [("do you have any pets ?", reply, rating) for reply, rating in replies])
    results = json.loads(
        run_eval_command("chat", directory, "--llm", model_path, "--json", "--html", tmp_path / "out.html")
    )
    scores = results["data_sets"][tmp_path.name]
    assert (scores["follow_ups"]["overall"], scores["length"]["overall"]) == pytest.approx((1, -1))
    assert results["spearman"] == {tmp_path.name: scores["metrics"]["combined"]}
    assert len(lxml.html.parse(tmp_path / "out.html").xpath("//circle")) == 2


@pytest.mark.parametrize(
    ("method_name", "better_reply", "worse_reply"),
    [
        ("score_fluency", "I have two cats.", "Cats two I of have."),
        ("score_relevance", "It is a small brown terrier.", "The tax rate rose in March."),
        ("score_topic_coherence", "A puppy.", "A spreadsheet."),
        ("score_consistency", "My dog is a terrier.", "I have no pets."),
    ],
)
def test_encoder_metric_ranks_better_reply_higher(encoders, method_name, better_reply, worse_reply):
    score_reply, context = getattr(encoders, method_name), ["I have a dog.", "What breed?"]
    assert score_reply(context, better_reply) > score_reply(context, worse_reply)


def test_lexical_metrics_count_only_new_words():
    context = ["I like green tea."]
    assert score_new_content(context, "Green teas and biscuits") == pytest.approx(math.log(2))
    assert score_non_repetition(context, "I like green apples") == 0.5
    assert score_non_repetition([], "no no no no no no") == 0.25
    bigrams = BigramDistribution(["yes", "yes", "yes", "maybe"])
    assert (bigrams.score_diversity("yes"), bigrams.score_diversity("maybe")) == pytest.approx(
        (math.log(8 / 3), math.log(8))
    )


def test_judge_scores_continuations_of_last_two_turns():
    def score_tokens(text, continuations):
        calls.append((text.lstrip(), continuations))
        return [[-1.0, -2.0 - index % 2] for index in range(len(continuations))]

    calls, judge, context = [], Judge(score_tokens), ["Dropped.", "Hi.", "Well?"]
    assert judge.score_follow_up_margin(context, "Hello\nB: there.") == 1
    assert judge.score_reply_likelihood(context, "Hello\nB: there.") == -1.5
    assert calls[0][0] == "B: Hi.\nA: Well?\nB: Hello B: there.\nA:"
    assert calls[1] == ("B: Hi.\nA: Well?\nB:", [" Hello B: there."])


def test_combined_score_is_weighted_mean_of_z_scores():
    values = {"non_repetition": 24.0, "new_content": 0.0, "usr_knowledge": None, "fed": 99.0}
    scales = {"non_repetition": (20, 2), "new_content": (1, 0.5), "usr_knowledge": (0.2, 0.3)}
    assert combine_metrics(values, scales) == (2 * 2 - 2) / 5


def test_agreement_is_reported_by_corpus_with_largest_disagreements(tmp_path):
    rows = [(corpus, "hi", f"{corpus} {rating}", [rating]) for corpus in ("agreed", "reversed") for rating in (1, 2, 3)]
    replies = read_rated_data_set(write_grade_data_set(tmp_path, rows)).replies
    scores = [ReplyScores({"combined": score}, {}) for score in (1, 2, 3, 3, 2, 1)]
    data_sets = {"grade": list(zip(replies, scores, strict=True))}
    results = correlate_with_ratings("none", data_sets)
    correlations = {name: row.metrics["combined"] for name, row in results.data_sets.items()}
    assert correlations == pytest.approx({"grade": 0, "grade/agreed": 1, "grade/reversed": -1})
    assert results.data_sets["grade"].length["overall"] is None
    assert [case.inputs["Reply"] for case in build_agreement_report("", results, data_sets).cases] == [
        "Reversed 1",
        "Reversed 3",
    ]


def test_model_report_lists_empty_reply_first(encoders):
    replies = {"Why do cats purr?": "Cats purr when they are content.", "What makes bread rise?": ""}
    results = score_model_replies("small", "none", replies, ReplyScorer(encoders, None), lambda *_: None)
    report = build_model_report("", results)
    low_score, high_score = (float(case.outputs["Combined"]) for case in report.cases)
    assert [case.id for case in report.cases] == ["Prompt 2", "Prompt 1"]
    expected = [(high_score + low_score) / 2, (high_score - low_score) / 2]
    assert report.tables[0].rows["The model"] == pytest.approx(expected, abs=0.01)
