import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fgt_jax import FgtError, Taxonomy, core, evaluate, read


def record(*label_sets):
    mentions = [
        {"start": n, "end": n + 1, "labels": labels}
        for n, labels in enumerate(label_sets)
        if labels is not None
    ]
    return {"tokens": ["a", "b", "c"], "mentions": mentions}


GOLD, PREDICTED = record(["/p/x"], ["/q"], ["/p/y"]), record(["/p/x"], ["/p"], ["/p"])


def test_scores_by_hand():
    scores = evaluate(GOLD, predictions=PREDICTED)
    assert (scores["strict"], scores["macro_f1"], scores["micro_f1"]) == pytest.approx((1 / 3, 4 / 7, 2 / 3))
    assert scores["by_level"]["2"] == pytest.approx(
        {"precision": 1, "recall": 0.5, "f1": 2 / 3, "correct": 1, "predicted": 1, "gold": 2}
    )
    assert scores["by_type"]["/p"]["precision"] == pytest.approx(2 / 3)


def test_as_released_adds_no_ancestors():
    assert evaluate(GOLD, predictions=PREDICTED, as_released=True)["micro_f1"] == pytest.approx(1 / 3)


def test_a_missing_span_costs_recall_and_a_stray_one_costs_precision():
    scores = evaluate(record(["x"], ["x"], None), predictions=record(["x"], None, ["x"]))
    assert (scores["mentions"], scores["micro_precision"], scores["micro_recall"]) == (2, 0.5, 0.5)


def test_a_type_that_the_model_never_saw_is_a_miss(typer):
    scores = evaluate(record(["/never/seen"]), typer)
    assert (scores["micro_f1"], scores["by_type"]["/never/seen"]["gold"]) == (0, 1)


@pytest.mark.parametrize("predictions", [[], [{"tokens": ["z"], "mentions": []}]])
def test_predictions_for_other_records_are_refused(predictions):
    with pytest.raises(FgtError, match="Record 1 is not the same"):
        evaluate(GOLD, predictions=predictions)


TREE = Taxonomy(["/p/x", "/p/y", "/q"])
LABELS = st.lists(st.sampled_from(TREE.names), unique=True)


@given(st.lists(st.tuples(LABELS.filter(bool), LABELS), min_size=1, max_size=8))
def test_the_scores_are_those_of_the_core(pairs):
    gold, predicted = zip(*pairs, strict=True)
    scores = evaluate(list(map(record, gold)), predictions=list(map(record, predicted)))
    sets = [
        np.array([[name in TREE.closure(each) for name in TREE.names] for each in side])
        for side in (predicted, gold)
    ]
    assert scores["strict"] == pytest.approx(core.strict(*sets))
    for kind, measure in (("macro", core.loose_macro), ("micro", core.loose_micro)):
        assert [scores[f"{kind}_{part}"] for part in core.Scores._fields] == pytest.approx(measure(*sets))


def test_melamed_resnik_overall_and_by_type():
    scores = evaluate(GOLD, predictions=PREDICTED)
    assert scores["melamed_resnik"] == pytest.approx((1 + 0 + 1 / 2) / 3)
    by_type = {name: row["melamed_resnik"] for name, row in scores["by_type"].items()}
    assert by_type == pytest.approx({"/p": 3 / 4, "/p/x": 1, "/p/y": 1 / 2, "/q": 0})


def test_melamed_resnik_spreads_over_the_whole_taxonomy(tmp_path):
    (tmp_path / "tree").write_text("/p/z\n/p/w\n/r/s\n")
    scores = evaluate(GOLD, predictions=PREDICTED, taxonomy=tmp_path / "tree")
    assert scores["melamed_resnik"] == pytest.approx((1 + 0 + 1 / 4) / 3)
    assert list(scores["by_type"]) == ["/p", "/p/x", "/p/y", "/q"]


def test_no_predicted_type_at_all_scores_zero():
    scores = evaluate(GOLD, predictions=record([], [], []))
    assert (scores["strict"], scores["macro_f1"], scores["melamed_resnik"]) == (0, 0, 0)


def test_a_model_scores_as_its_predictions_do(typer, sample):
    test = sample / "test.jsonl"
    assert evaluate(iter(read(test)), typer) == evaluate(test, predictions=list(typer.predict(test)))


def test_mrr_counts_an_unknown_type_as_zero_and_passes_over_untyped_mentions(typer):
    order = np.argsort(-typer.type_scores([record(["x"], ["x"], ["x"])]), axis=1)
    first, third = typer.types[order[0, 0]], typer.types[order[2, 2]]
    scores = evaluate(record([first, "unknown"], [], [third]), typer, as_released=True, mrr=True)
    assert scores["mrr"] == pytest.approx(((1 + 0) / 2 + 1 / 3) / 2)


def test_mrr_needs_a_model():
    with pytest.raises(FgtError, match="Give a model"):
        evaluate(GOLD, predictions=PREDICTED, mrr=True)
