import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fgt_jax
from fgt_jax import FgtError, Taxonomy, core
from fgt_jax.reports.views import format_record


def record(words, labels, **more):
    return {"tokens": ["x", *words], "mentions": [{"start": 0, "end": 1, "labels": labels, **more}]}


@given(st.lists(st.integers(-20, 20), min_size=6, max_size=6), st.integers(1, 3))
def test_drawing_every_negative_gives_the_exact_loss(tenths, repeats):
    scores = np.array(tenths, np.float32) / 8
    weights = np.full(4 * repeats, 1 / repeats, np.float32)
    sampled = core.sampled_warp_loss(scores[:2], np.tile(scores[2:], repeats), weights)
    exact = core.warp_loss(scores, np.arange(2), divide_by_rank=True)
    assert float(sampled) == pytest.approx(float(exact), abs=1e-4)


def test_a_draw_counts_for_the_types_it_stands_for():
    def loss(positives):
        drawn, weights = np.float32([0.5, -9, 3]), np.float32([3, 5, 0])
        return core.sampled_warp_loss(positives, drawn, weights, where=np.array([True, False]))

    assert loss(np.float32([1, 0])) == pytest.approx((1 + 1 / 2 + 1 / 3) * 0.5)
    assert jax.grad(loss)(np.float32([1e30, 0])).tolist() == [0, 0]


def test_a_large_tree_is_sampled_and_recovered(monkeypatch):
    monkeypatch.setattr(core, "warp_loss", lambda: pytest.fail("every type was scored"))
    records = [record([f"a{n % 12}", f"b{n}"], [f"/a{n % 12}/b{n}"]) for n in range(1200)]
    config = {"epochs": 12, "holdout": 0.0, "finder": "none", "learning_rate": 0.05}
    assert fgt_jax.evaluate(records, fgt_jax.train(records * 3, config=config))["strict"] > 0.95


def test_sampling_learns_the_candidate_that_the_context_supports():
    records = [record(["sang"], ["/p/singer"]), record(["ran"], ["/p/runner"]), record(["lay"], ["/q"])] * 5
    records += [record(["sang", "well"], ["/p/singer", "/p/runner"], entity=str(n)) for n in range(40)]
    typer = fgt_jax.train(records, config={"negatives": 4, "epochs": 30, "finder": "none"})
    singer, runner = typer.type_scores(records[-1:])[
        0, [typer.types.index(f"/p/{n}er") for n in ("sing", "runn")]
    ]
    assert singer > runner + 0.5
    with pytest.raises(FgtError, match="negatives needs the default loss"):
        fgt_jax.train(records, config={"negatives": 4, "loss": "maxent"})


def test_the_paths_of_an_entity_or_from_a_map_are_candidates():
    def decoder(data):
        return fgt_jax.train(data, config={"epochs": 1, "finder": "none"}).model.decoder

    assert decoder([record(["a"], ["/x", "/y"])]) == "several_paths"
    assert decoder([record(["a"], ["/x", "/y"], entity="A")]) == "best_path"
    assert decoder(fgt_jax.read([record(["a"], ["z"])], type_map={"z": ["/x", "/y"]})) == "best_path"


def test_the_line_between_types_and_the_rest():
    loss = core.threshold_loss(np.float32([0.25, 2]), np.float32([-0.25, 0.25, -1]), np.ones(3, "f"))
    assert float(loss) == pytest.approx(0.25 + (1 + 1 / 2) * (0.25 + 0.75) / 2)


def test_the_decoder_of_several_paths():
    tree = Taxonomy(["/a/x", "/a/y", "/b/z"])
    probabilities = core.own_probabilities(np.log(np.float32([1, 1 / 3, 1 / 9, 3, 9])), tree.paths)
    np.testing.assert_allclose(probabilities, [0.5, 0.25, 0.1, 0.75, 0.75], rtol=1e-5)
    found = [core.decode_several_paths(probabilities, tree.paths, each).tolist() for each in (0.2, 0.9)]
    assert found == [[3, 4, 0, 1, -1], [3, -1, -1, -1, -1]]


@pytest.mark.parametrize("negatives", [0, 4])
def test_mentions_with_several_paths_decode_to_several(tmp_path, negatives):
    types, random = ["/person/actor", "/person/author", "/place/city", "brand"], np.random.default_rng(0)

    def records(count):
        chosen = (random.choice(4, random.integers(1, 3), replace=False) for _ in range(count))
        return [record([f"cue{n}" for n in each], [types[n] for n in each]) for each in chosen]

    fgt_jax.train(records(2000), model=tmp_path, config={"finder": "none", "negatives": negatives})
    typer, test = fgt_jax.EntityTyper.load(tmp_path), records(200)
    assert fgt_jax.evaluate(test, typer)["strict"] > 0.95
    given = record(["cue0", "cue2"], [])
    (mention,) = typer(given)["mentions"]
    assert sorted(mention["labels"]) == ["/person", "/person/actor", "/place", "/place/city"]
    assert mention["scores"][2] == max(mention["scores"])  # The likeliest path comes last.
    assert sorted(typer(given, depth=1)["mentions"][0]["labels"]) == ["/person", "/place"]
    assert min(mention["scores"]) > 0.8
    assert typer(given, within="/person/author")["mentions"][0]["labels"] == ["/person", "/person/author"]
    view = format_record(typer(given), colour=False, tree=typer.model.taxonomy)
    assert "/person/actor" in view and "/place/city" in view
