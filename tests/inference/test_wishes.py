import numpy as np
import pytest

from fgt_jax import FgtError

TEXT = "Madonna starred in Dick Tracy, which Disney filmed near Los Angeles with Zorblat."


@pytest.mark.parametrize("precision", [0.5, 0.8, 0.95])
def test_a_precision_cuts_each_path_where_it_grows_unsure(bundled, precision):
    plain = bundled(TEXT)
    for old, new in zip(plain["mentions"], bundled(plain, precision=precision)["mentions"], strict=True):
        sure = sum(score >= precision for score in old["scores"])
        assert (new["labels"], new["scores"]) == (old["labels"][:sure], old["scores"][:sure])


def test_a_found_name_with_no_sure_type_is_left_out(bundled):
    sure = [each["text"] for each in bundled(TEXT)["mentions"] if each["scores"][0] >= 0.95]
    assert [each["text"] for each in bundled(TEXT, precision=0.95)["mentions"]] == sure
    assert 0 < len(sure) < len(bundled(TEXT)["mentions"])


def test_a_depth(bundled):
    for old, new in zip(bundled(TEXT)["mentions"], bundled(TEXT, depth=1, top_k=1)["mentions"], strict=True):
        assert new["labels"] == old["labels"][:1]
        assert new["alternatives"] == [
            {"label": old["labels"][0], "score": pytest.approx(old["scores"][0], abs=2e-4)}
        ]


def test_alternatives_exclude_each_other_and_come_best_first(typer):
    (mention,) = typer(TEXT, [(0, 7)], top_k=100)["mentions"]
    scores = [each["score"] for each in mention["alternatives"]]
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) == pytest.approx(1, abs=0.01)
    assert len(typer(TEXT, [(0, 7)], top_k=2)["mentions"][0]["alternatives"]) == 2


def test_a_marked_mention_is_taken_to_be_within_the_subtree(bundled):
    record = {"text": TEXT, "mentions": [{"start": 19, "end": 29}]}
    free = dict(zip(bundled.types, bundled.type_probabilities([record])[0], strict=True))
    (mention,) = bundled(record, within="/location", top_k=3)["mentions"]
    assert (mention["labels"][0], mention["scores"][0]) == ("/location", 1)
    for each in mention["alternatives"]:
        assert each["score"] == pytest.approx(free[each["label"]] / free["/location"], abs=1e-3)


def test_of_found_mentions_only_those_within_the_subtree_stay(bundled):
    found = bundled("Barack Obama flew to Los Angeles.", within="/person")
    assert [each["text"] for each in found["mentions"]] == ["Barack Obama"]


def test_a_child_is_never_above_its_parent(bundled):
    found, tree = bundled.type_probabilities([bundled(TEXT)]), bundled.model.taxonomy
    assert np.all(found <= found[:, tree.paths[:, 0]] + 1e-6)


@pytest.mark.parametrize(
    ("wishes", "message"),
    [({"precision": 90}, "fraction"), ({"depth": 0}, "least"), ({"within": "actor"}, "mean '/person/actor'")],
)
def test_a_wish_that_cannot_be_met(bundled, wishes, message):
    for spans in (None, [(0, 7)]):
        with pytest.raises(FgtError, match=message):
            bundled(TEXT, spans, **wishes)
