import pytest

from fgt_jax import FgtError, evaluate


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
        {"precision": 1, "recall": 0.5, "f1": 2 / 3, "predicted": 1, "gold": 2}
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
