"""A user's loss, feature group and decoder, named in their config."""

import json
from functools import partial

import jax.numpy as jnp
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import fgt_jax
from fgt_jax import EntityTyper, FgtError, core, default_config
from fgt_jax.corpus import Corpus
from fgt_jax.features import Extractor
from fgt_jax.training.objective import make_loss
from fgt_jax.training.targets import Targets

FUNCTIONS = """
import jax
import jax.numpy as jnp

def squared(scores, positives):
    return ((scores - jax.nn.one_hot(positives, len(scores)).sum(axis=0)) ** 2).sum()

def parity(before, mention, after):
    return [len(mention[0]) % 2]

def coarse(scores, paths, threshold):
    return paths[scores.argmax(), 0]
"""
CONFIG = """
import fgt_jax
from my_functions import coarse, parity, squared

def get_config():
    config = fgt_jax.default_config()
    config.features = dict.fromkeys(config.features, 0.0)
    config.loss, config.features.parity, config.decoder = squared, parity, coarse
    config.epochs, config.learning_rate = 20, 0.05
    return config
"""


def by_length(lengths):
    kinds = "/even/word", "/odd/word"
    return [
        {"text": "x" * n, "mentions": [{"start": 0, "end": n, "labels": [kinds[n % 2]]}]} for n in lengths
    ]


def test_all_three_through_the_commands(fgt, jsonl, tmp_path):
    (tmp_path / "my_functions.py").write_text(FUNCTIONS)
    (tmp_path / "mine.py").write_text(CONFIG)
    model, config = f"--model={tmp_path / 'model'}", f"--config={tmp_path / 'mine.py'}"
    assert fgt("train", f"--train={jsonl(by_length(range(1, 41)))}", model, config).returncode == 0

    new = jsonl(by_length([50, 51]), "new.jsonl")
    for workers in (1, 2):
        lines = fgt("predict", f"--input={new}", model, config, f"--workers={workers}").stdout.splitlines()
        assert [json.loads(line)["mentions"][0]["labels"] for line in lines] == [["/even"], ["/odd"]]
    assert json.loads(fgt("evaluate", f"--data={new}", model, config, "--json").stdout)["micro_recall"] == 0.5

    assert "your function parity as config.features.parity" in fgt("predict", f"--input={new}", model).stderr
    with pytest.raises(FgtError, match="your function parity"):
        EntityTyper.load(tmp_path / "model", {"features.parity": len, "decoder": max})


def test_a_model_needs_no_loss_to_predict(sample, tmp_path):
    typer = fgt_jax.train(
        sample / "train.jsonl", model=tmp_path, config={"loss": lambda s, p: -s[p[0]], "epochs": 1}
    )
    assert EntityTyper.load(tmp_path)("Zoë sang.", [(0, 3)]) == typer("Zoë sang.", [(0, 3)])
    assert typer.model.params.features.any()  # Though this loss starts at 0.


def test_a_group_sees_its_own_record_as_written():
    seen = []
    records = [
        {"text": "Then Zoë Ball sang.", "mentions": [{"start": 5, "end": 13}]},
        {"tokens": ["Łódź", "grew"], "mentions": [{"start": 0, "end": 1}]},
    ]
    _, values = Extractor({}, 100, 0.5, own={"spy": lambda *words: seen.append(words)})(
        Corpus.from_records(records)
    )
    assert seen == [(["Then"], ["Zoë", "Ball"], ["sang", "."]), ([], ["Łódź"], ["grew"])]
    assert not values.any()


def test_a_group_may_give_any_number_of_features(monkeypatch):
    def letters(before, mention, after):
        return "one string" if len(mention[0]) == 1 else [*range(len(mention[0])), 0]

    corpus = Corpus.from_records(by_length([1, 4, 300]))
    _, values = Extractor({}, 100, 0.5, own={"letters": letters})(corpus)
    assert (values != 0).sum(axis=1).tolist() == [1, 4, 300]
    assert values[1, 0] == 0.5

    monkeypatch.setattr("fgt_jax.training.parts.in_batches", lambda records, _: ([each] for each in records))
    records = by_length([1, 4, 21])
    typer = fgt_jax.train(records, config={"features.letters": letters})
    assert fgt_jax.evaluate(records, typer)["strict"] == 1


def test_a_group_may_give_values():
    extractor = Extractor({}, 100, 0.5, own={"size": lambda _, mention, __: {"length": len(mention[0]) / 2}})
    assert extractor(Corpus.from_records(by_length([1, 4])))[1].tolist() == [[0.5], [2.0]]


def test_a_string_as_a_value_is_part_of_the_name():
    extractor = Extractor({}, 1000, 0.5, own={"word": lambda _, mention, __: {"is": mention[0]}})
    ids, values = extractor(Corpus.from_records(by_length([1, 4])))
    assert ids[0] != ids[1]
    assert values.tolist() == [[1], [1]]


def test_an_argument_that_is_bound_stays_bound():
    config = default_config()
    config.loss = partial(core.warp_loss, divide_by_rank=False)
    assert make_loss(config, np.arange(3)[:, None], False)(jnp.zeros(3), Targets(jnp.array([0]))) == 1.5 * 2


def test_warp_as_a_function_is_warp(sample):
    first, second = (
        fgt_jax.evaluate(
            sample / "test.jsonl", fgt_jax.train(sample / "train.jsonl", config={"loss": loss, "epochs": 10})
        )
        for loss in ("warp", core.warp_loss)
    )
    assert first == second


def test_a_decoder_must_give_a_type(sample):
    def mask(scores, paths, threshold):
        return scores > threshold

    with pytest.raises(FgtError, match=r"config.decoder gives bool\[\d+\]"):
        fgt_jax.train(sample / "train.jsonl", sample / "test.jsonl", config={"decoder": mask, "epochs": 1})


def test_the_threshold_of_a_decoder_is_tuned_on_dev():
    def sure(scores, paths, threshold):
        return jnp.where(scores.max() > threshold, scores.argmax(), -1)

    def named(word, label):
        return {"text": word, "mentions": [{"start": 0, "end": len(word), "labels": [label]}]}

    train = [named("Ada", "a"), named("Bob", "b")]
    dev = [*train, *[named("x-9", "never seen")] * 2]
    typer = fgt_jax.train(train, dev, config={"decoder": sure, "epochs": 30})
    assert [record["mentions"][0]["labels"] for record in typer(dev)] == [["a"], ["b"], [], []]


def test_padding_teaches_nothing_whatever_the_loss():
    config = default_config()
    config.loss = lambda scores, positives: scores.sum() / (positives >= 0).sum()
    loss = make_loss(config, np.array([[0], [1]]), False)
    assert [float(loss(jnp.ones(2), Targets(jnp.array([gold])))) for gold in (1, -1)] == [2, 0]


def test_a_loss_must_give_one_number(sample):
    with pytest.raises(FgtError, match=r"margin_rank gives .* must give one float"):
        fgt_jax.train(sample / "train.jsonl", config={"loss": core.margin_rank})


def test_curves_open_in_tensorboard(fgt, sample, tmp_path):
    data = f"--train={sample}/train.jsonl", f"--dev={sample}/test.jsonl"
    for epochs in (4, 3):
        fgt("train", *data, f"--model={tmp_path}/m", f"--logdir={tmp_path}/logs", f"--config.epochs={epochs}")
    curves = EventAccumulator(str(tmp_path / "logs")).Reload()
    losses = [point.value for point in curves.Scalars("train/loss")]
    assert losses == sorted(losses, reverse=True)
    assert [point.step for point in curves.Scalars("dev/micro_f1")] == [1, 2, 3]
