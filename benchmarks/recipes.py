"""Accuracy against speed on Few-NERD: our recipes beside the peers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fgt_jax
from benchmarks import measuring
from benchmarks.judging import deepest_labels, judge
from benchmarks.peers import PEERS, feature_lines
from benchmarks.teaching import teach
from fgt_jax.config import load_config
from fgt_jax.corpus import Record
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.reports.markdown import table
from fgt_jax.reports.plots import plot_trade_off

_TORCH, _TORCH_PASSES = "PyTorch", 2  # As many as `encoder` makes.
_TUNED_PEERS = {"fastText": (1.0, 3), "LightFM": (0.01, 16)}  # The best of the accuracy section's grids.


class _System(NamedTuple):
    dev_f1: float
    test_scores: list[float]
    typing: Callable[[Path], list[Any]]  # The command that types a file.


def measure(data: Path, scratch: Path, rounds: int) -> str:
    splits = {name: list(fgt_jax.read(measuring.fewnerd(data, name))) for name in ("train", "dev", "test")}
    splits |= {"large": splits["train"] * 6, "one": splits["dev"][:1]}
    for name, records in splits.items():
        (scratch / f"{name}.jsonl").write_bytes(encode_jsonl(records))
    training, labels, _ = teach(data, scratch)
    ours = {name: _ours(name, splits, scratch) for name in ("default", "vectors", "encoder", "distilled")}
    peers = {name: _sparse_peer(name, splits, scratch) for name in PEERS}
    peers[_TORCH] = _torch_peer(splits, scratch)

    systems, slow = ours | peers, ("encoder", _TORCH)
    files = {name: "dev" if name in slow else "large" for name in systems}
    jobs = [*files.items(), *((name, "one") for name in slow)]
    commands = {(name, file): systems[name].typing(scratch / f"{file}.jsonl") for name, file in jobs}
    costs = measuring.side_by_side(commands, rounds)
    counts = {name: len(deepest_labels(records)) for name, records in splits.items()}
    speeds = {name: counts[file] / costs[name, file].seconds for name, file in files.items()}
    warm = [counts["dev"] / (costs[name, "dev"].seconds - costs[name, "one"].seconds) for name in slow]

    points = {name: (speeds[name], 100 * each.test_scores[-1]) for name, each in systems.items()}
    plot_trade_off(
        {"fgt-jax": {name: points[name] for name in ours}, "peers": {name: points[name] for name in peers}},
        ("Mentions a second, file to file, on two CPU cores", "Test micro F1 on Few-NERD"),
        measuring.ROOT / "docs" / "recipes.png",
    )
    rows = [
        [
            f"`{name}`" if name in ours else name,
            *measuring.percent([each.dev_f1, *each.test_scores]),
            f"{speeds[name]:,.0f}",
            f"{costs[name, files[name]].mebibytes:,.0f}",
        ]
        for name, each in systems.items()
    ]
    header = [
        "System",
        "Dev micro F1",
        "Test strict",
        "Test macro F1",
        "Test micro F1",
        "Mentions/s",
        "Peak MiB",
    ]
    taught = sum(len(record["mentions"]) for record in fgt_jax.read(labels))
    return table(header, rows) + (
        f"\nLess the time for one sentence, `encoder` types {warm[0]:.0f} mentions a second, "
        f"and PyTorch {warm[1]:.0f}.\n"
        f"Training `encoder` took {training.seconds / 60:.0f} minutes. "
        f"It labelled {taught:,} mentions for `distilled`.\n"
    )


def _ours(name: str, splits: dict[str, list[Record]], scratch: Path) -> _System:
    model = scratch / name
    flags = f"--train={scratch / 'train.jsonl'}", f"--model={model}", f"--config={name}"
    measuring.run_once(model, measuring.fgt("train", *flags))  # Unless `teach` has.

    def typing(file: Path) -> list[Any]:
        return measuring.fgt(
            "predict", f"--model={model}", f"--input={file}", f"--output={model}_{file.name}"
        )

    def scores(split: str) -> list[float]:
        measuring.run_once(typed := scratch / f"{name}_{split}.jsonl", typing(scratch / f"{split}.jsonl"))
        found = fgt_jax.evaluate(splits[split], predictions=typed)
        return [found[key] for key in measuring.MEASURES]

    return _System(scores("dev")[-1], scores("test"), typing)


def _sparse_peer(name: str, splits: dict[str, list[Record]], scratch: Path) -> _System:
    path, model = scratch / name, PEERS[name]()
    measuring.run_once(
        path, measuring.peer("train", name, scratch / "train.jsonl", path, *_TUNED_PEERS[name], "plain")
    )
    model.load(str(path))
    scores = {split: model.scores(feature_lines(splits[split])) for split in ("dev", "test")}
    return _System(
        *judge(model.types, scores, splits),
        lambda file: measuring.peer("predict", name, path, file, scratch / "output.jsonl", 2),
    )


def _torch_peer(splits: dict[str, list[Record]], scratch: Path) -> _System:
    path, encoder = scratch / "pytorch", load_config("encoder").encoder
    settings = scratch / "train.jsonl", path, encoder.learning_rate, _TORCH_PASSES, encoder.layers
    measuring.run_once(path, measuring.torch_peer("train", "pooled", encoder.name, *settings))
    types, scores = torch_scores(path, {split: scratch / f"{split}.jsonl" for split in ("dev", "test")})
    return _System(
        *judge(types, scores, splits),
        lambda file: measuring.torch_peer("predict", path, file, scratch / "output.jsonl"),
    )


def torch_scores(model: Path, files: dict[str, Path]) -> tuple[list[str], dict[str, np.ndarray]]:
    """A PyTorch peer's types, and its scores for each file."""
    found = {}
    for name, file in files.items():
        scores = model.with_name(f"{model.name}_{name}.npz")
        measuring.run_once(
            scores, measuring.torch_peer("predict", model, file, model.with_name("output.jsonl"), scores)
        )
        found[name] = np.load(scores)
    return found[name]["types"].tolist(), {name: each["scores"] for name, each in found.items()}
