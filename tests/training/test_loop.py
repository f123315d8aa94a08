import logging
import re
from types import SimpleNamespace

import numpy as np
import optax
import pytest

import fgt_jax
from fgt_jax import FgtError
from fgt_jax.training.passes import _earlier
from fgt_jax.training.run import _has_stalled, _schedule


def passes(caplog):
    return [float(f1) for f1 in re.findall(r"Pass \d+: .*F1 ([\d.]+)", caplog.text)]


@pytest.mark.parametrize("name", ["default", "wsabie", "k_wsabie", "flat", "binary", "maxent", "adam"])
def test_a_planted_rule_is_recovered_and_survives_saving(planted, name, tmp_path, request):
    options = (
        {"optimizer": optax.adam(0.01), "config": {"epochs": 10}} if name == "adam" else {"config": name}
    )
    if name not in ("default", "adam"):
        request.getfixturevalue("parser")
    typer = fgt_jax.train(planted(1500, 0), model=tmp_path / "model", **options)
    test = list(planted(200, 1))
    assert fgt_jax.evaluate(test, typer)["micro_f1"] > 0.95
    moved = (tmp_path / "model").rename(tmp_path / "moved é")
    assert fgt_jax.EntityTyper.load(moved)(test) == typer(test)


def test_a_table_keeps_its_types_fixed(sample):
    params = fgt_jax.train(sample / "train.jsonl", config={"scorer": "table", "epochs": 2}).model.params
    assert np.array_equal(params.types, np.eye(len(params.types)))


def test_one_seed_gives_one_result(sample):
    def weights(seed):
        return fgt_jax.train(sample / "train.jsonl", config={"seed": seed, "epochs": 3}).model.params

    first = weights(1)
    assert all(map(np.array_equal, first, weights(1), strict=True))
    assert not np.array_equal(first.types, weights(2).types)


def test_runs_share_a_compiled_pass_only_where_it_is_the_same(sample, same_model):
    def train(**changes):
        return fgt_jax.train(sample / "train.jsonl", config={"epochs": 2, "finder": "none"} | changes)

    train(seed=1, epochs=3, min_count=2)
    before = _earlier.cache_info().hits
    shared = train()
    assert _earlier.cache_info().hits == before + 1
    assert not np.allclose(train(learning_rate=0.1).model.params.types, shared.model.params.types)
    _earlier.cache_clear()
    same_model(shared, train())


def test_training_stops_early_and_keeps_the_best_state(planted, caplog):
    caplog.set_level(logging.INFO, "fgt_jax")
    dev = list(planted(500, 1, noise=0.5))
    typer = fgt_jax.train(planted(20_000, 0, noise=0.5), dev, config={"learning_rate": 0.05})
    scores = passes(caplog)
    assert len(scores) == np.argmax(scores) + 1 + 3
    kept = float(re.search(r"Kept pass \d+: dev micro F1 ([\d.]+)", caplog.text)[1])
    assert 100 * fgt_jax.evaluate(dev, typer)["micro_f1"] == pytest.approx(kept, abs=0.01)
    assert f"Kept pass {np.argmax(scores) + 1}:" in caplog.text


@pytest.mark.parametrize("decoder", ["best_path", "top_k", "top_k_softmax"])
def test_given_epochs_all_run_and_the_tuned_threshold_gives_the_reported_score(planted, caplog, decoder):
    caplog.set_level(logging.INFO, "fgt_jax")
    dev = list(planted(300, 1, noise=0.6))
    typer = fgt_jax.train(
        planted(600, 0, noise=0.6), dev, config={"epochs": 9, "patience": 1, "decoder": decoder}
    )
    assert len(passes(caplog)) == 9
    assert f"F1 {100 * fgt_jax.evaluate(dev, typer)['micro_f1']:.2f} at δ" in caplog.text


def test_types_of_the_held_out_slice_are_learnt_too():
    records = [
        {"text": f"w{n}", "mentions": [{"start": 0, "end": 2, "labels": [f"t{n % 7}"]}]} for n in range(600)
    ]
    for record in records:
        record["mentions"][0]["end"] = len(record["text"])
    typer = fgt_jax.train(records, config={"holdout": 0.5, "epochs": 60, "learning_rate": 0.05})
    assert fgt_jax.evaluate(records, typer)["strict"] > 0.95


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_old_model(sample, tmp_path, typer):
    typer.save(tmp_path / "model")
    before = (tmp_path / "model" / "model.json").read_bytes()
    with pytest.raises(FgtError, match=r"not finite.*Lower config.learning_rate"):
        fgt_jax.train(sample / "train.jsonl", model=tmp_path / "model", config={"learning_rate": 1e30})
    assert (tmp_path / "model" / "model.json").read_bytes() == before


def test_a_slice_is_held_out_of_one_long_text(caplog):
    caplog.set_level(logging.INFO, "fgt_jax")
    mentions = [{"start": n, "end": n + 1, "labels": ["ab"[n % 2]]} for n in range(600)]
    fgt_jax.train(
        [{"tokens": ["a", "b"] * 300, "mentions": mentions}], config={"epochs": 1, "finder": "none"}
    )
    assert "Kept pass 1: dev micro F1 100.00" in caplog.text


def test_one_example_of_one_type(tmp_path):
    fgt_jax.train(
        [{"text": "Ada", "mentions": [{"start": 0, "end": 3, "labels": ["Person"]}]}], model=tmp_path
    )
    typer = fgt_jax.EntityTyper.load(tmp_path)
    assert typer("Bob ran", [(0, 3)])["mentions"][0]["labels"] == ["Person"]


def test_several_paths_on_a_mention_and_a_dev_type_never_seen():
    train = [{"text": "Ada", "mentions": [{"start": 0, "end": 3, "labels": ["/a/x", "/b"]}]}]
    train += [{"text": "Bob", "mentions": [{"start": 0, "end": 3, "labels": ["/c"]}]}]
    dev = [{"text": "Bob", "mentions": [{"start": 0, "end": 3, "labels": ["/new"]}]}]
    ada, bob = fgt_jax.train(train, dev, config={"candidates": "best"})(train)
    assert ada["mentions"][0]["labels"][0] in ("/a", "/b")
    assert bob["mentions"][0]["labels"] == ["/c"]


def test_data_with_no_typed_mention_is_refused():
    with pytest.raises(FgtError, match="no mention with a type"):
        fgt_jax.train([{"text": "Rain.", "mentions": []}])


def test_one_famous_entity_does_not_outvote_many_others():
    def record(entity, kind):
        return {"text": "x sang", "mentions": [{"start": 0, "end": 1, "labels": [kind], "entity": entity}]}

    records = [record("star", "a")] * 900 + [record(str(number), "b") for number in range(300)]
    typers = (fgt_jax.train(records, config={"per_entity": each, "holdout": 0.0}) for each in (10, 0))
    assert [typer(records[0])["mentions"][0]["labels"] for typer in typers] == [["b"], ["a"]]


def test_a_kernel_left_out_of_the_steps_changes_only_the_scores(sample):
    kernel = {"neighbours": 5, "floor": 0.5, "similarity": "influence"}
    plain, unseen, seen = (
        fgt_jax.train(sample / "train.jsonl", config={"epochs": 4, "kernel": each}).model
        for each in ({}, kernel | {"in_training": False}, kernel)
    )
    assert np.array_equal(plain.params.types, unseen.params.types)
    assert not np.allclose(plain.params.types, seen.params.types)
    assert (unseen.kernel.neighbours >= 0).all()


def test_the_kernel_of_mentions_counts_each_once_the_held_out_too(planted):
    kernel = fgt_jax.train(planted(600, 0), config={"kernel.centres": 8, "epochs": 3}).model.kernel
    assert kernel.sizes.sum() == 600
    people = sum(record["mentions"][0]["labels"][0].startswith("/person") for record in planted(600, 0))
    assert kernel.sizes @ kernel.shares[:, 0] == pytest.approx(people)


def test_a_large_set_stops_once_its_passes_gain_little():
    def passes_made(count, scores):
        schedule = _schedule(
            SimpleNamespace(config=fgt_jax.default_config(), training=range(count), tuner=True)
        )
        return next(n for n in range(1, 99) if _has_stalled(scores[:n], schedule))

    scores = [0.7, 0.8, 0.8002, 0.8004, 0.8006, 0.8008, 0.79, 0.79, 0.79]
    assert [passes_made(count, scores) for count in (50_000, 10**6, 10**7)] == [9, 5, 3]
