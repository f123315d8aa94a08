"""Accuracy on Few-NERD, and the time that each system takes to reach the best peer's."""

import contextlib
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

import fgt_jax
from benchmarks import measuring
from benchmarks.judging import deepest_labels, judge
from benchmarks.peers import PEERS, feature_lines, our_features
from fgt_jax.corpus import Record
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.reports.markdown import table

_GRIDS = {
    "fastText": list(product([0.25, 0.5, 1.0, 2.0], [2, 3, 5, 10, 20])),
    "LightFM": list(product([0.01, 0.03, 0.06], [4, 8, 16])),
}
_SEEDS = (0, 1, 2)
_Splits = dict[str, list[Record]]


class _Trial(NamedTuple):
    dev_f1: float
    rate: float
    epochs: int
    test_scores: list[float]  # Read only for the trial that wins on dev.


def measure(data: Path, scratch: Path, rounds: int) -> str:
    splits = {name: list(fgt_jax.read(measuring.fewnerd(data, name))) for name in ("train", "dev", "test")}
    runs = []
    for seed in _SEEDS:
        typer = fgt_jax.train(splits["train"], config={"seed": seed})
        dev, test = (fgt_jax.evaluate(splits[name], typer) for name in ("dev", "test"))
        runs.append([dev["micro_f1"], *map(test.__getitem__, measuring.MEASURES)])
    seeds = ", ".join(measuring.percent([run[-1] for run in runs]))
    rows = [["fgt-jax, `default`", f"seeds give {seeds}", *measuring.percent(np.mean(runs, axis=0))]]

    trials = {}
    for name, kind in product(PEERS, ("our", "plain")):
        build = feature_lines if kind == "plain" else partial(our_features, as_strings=name == "fastText")
        features = {split: build(records) for split, records in splits.items()}
        trials[name, kind] = list(_tune(name, features, splits))
        best = max(trials[name, kind])
        setting = f"rate {best.rate}, {best.epochs} passes"
        rows.append(
            [f"{name}, {kind} features", setting, *measuring.percent([best.dev_f1, *best.test_scores])]
        )
    header = ["System", "Run", "Dev micro F1", "Test strict", "Test macro F1", "Test micro F1"]
    return table(header, rows) + "\n" + _race(splits, trials, scratch, rounds)


def _tune(name: str, features: dict[str, Any], splits: _Splits) -> Iterator[_Trial]:
    for rate, epochs in tqdm(_GRIDS[name], f"Tuning {name}", disable=None):
        with contextlib.suppress(RuntimeError):  # fastText sometimes meets a NaN.
            model = PEERS[name]()
            model.fit(features["train"], deepest_labels(splits["train"]), rate, epochs)
            scores = {split: model.scores(features[split]) for split in ("dev", "test")}
            f1, test_scores = judge(model.types, scores, splits)
            yield _Trial(f1, rate, epochs, test_scores)


def _race(splits: _Splits, trials: dict[tuple[str, str], list[_Trial]], scratch: Path, rounds: int) -> str:
    """Each peer's shortest run within 0.1 of its best, against our shortest that beats that best."""
    file = scratch / "train.jsonl"
    file.write_bytes(encode_jsonl(splits["train"]))
    commands, reached = {}, {}
    ours = measuring.fgt("train", f"--train={file}", f"--model={scratch / 'model'}", "--config.finder=none")
    targets = {max(each).dev_f1 for each in trials.values()}
    for epochs in range(1, 11):
        f1 = fgt_jax.evaluate(splits["dev"], fgt_jax.train(file, config={"epochs": epochs}))["micro_f1"]
        if f1 >= min(targets):
            commands[f"fgt-jax, `epochs={epochs}`"] = [*ours, f"--config.epochs={epochs}"]
            reached[f"fgt-jax, `epochs={epochs}`"] = f1
        if not (targets := {target for target in targets if target > f1}):
            break
    commands["fgt-jax, no settings"] = ours
    reached["fgt-jax, no settings"] = fgt_jax.evaluate(splits["dev"], fgt_jax.train(file))["micro_f1"]
    for (name, kind), tried in trials.items():
        near_best = [trial for trial in tried if trial.dev_f1 >= max(tried).dev_f1 - 0.001]
        trial = min(near_best, key=lambda trial: (trial.epochs, -trial.dev_f1))
        row = f"{name}, {kind} features, {trial.epochs} passes"
        commands[row] = measuring.peer("train", name, file, scratch / name, trial.rate, trial.epochs, kind)
        reached[row] = trial.dev_f1
    costs = measuring.side_by_side(commands, rounds)
    return table(
        ["Whole command", "Dev micro F1", "Seconds", "Peak MiB"],
        (
            [row, *measuring.percent([reached[row]]), f"{cost.seconds:.1f}", f"{cost.mebibytes:.0f}"]
            for row, cost in costs.items()
        ),
    )
