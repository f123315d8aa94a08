"""Ten thousand types: our time to the score of fastText's best setting."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import fgt_jax
from benchmarks import measuring, synthetic
from benchmarks.peers import LABEL, THREADS, feature_lines
from fgt_jax import core
from fgt_jax.corpus import Record, in_batches
from fgt_jax.reports.markdown import table

_SIZES = {"train": 1_000_000, "dev": 3000, "test": 5000}
# Loss, rate and passes. A pass of the full softmax takes about twenty minutes, so it gets one.
_SETTINGS = [
    *(("hs", 0.5, 2), ("hs", 0.25, 5), ("hs", 0.5, 5), ("hs", 1.0, 10)),
    *(("ns", 0.5, 5), ("ns", 1.0, 10), ("softmax", 1.0, 1)),
]
_OURS = ["epochs=2", "epochs=1 learning_rate=0.02", "epochs=3 learning_rate=0.02"]
_OURS += ["epochs=1 learning_rate=0.02 negatives=0"]


def make_data(scratch: Path) -> dict[str, Path]:
    files = {split: scratch / f"{split}.jsonl" for split in _SIZES}
    for seed, (split, file) in enumerate(files.items()):
        if not file.exists():
            synthetic.write(file, _SIZES[split], seed)
    return files


def fasttext_run(files: dict[str, Path], loss: str, rate: float, epochs: int) -> dict[str, float]:
    """Its seconds leave out building the features and saving the model. The result is kept."""
    import fasttext

    lines, note = (files["train"].with_name(name) for name in ("lines.txt", f"{loss}-{rate}-{epochs}.json"))
    if not lines.exists():
        lines.write_text("".join(_labelled_lines(files["train"])))
    if not note.exists():
        started = time.perf_counter()
        model = fasttext.train_supervised(
            str(lines), dim=64, thread=THREADS, loss=loss, lr=rate, epoch=epochs, verbose=0
        )
        seconds = time.perf_counter() - started
        dev, test = (_f1_by_threshold(model, list(fgt_jax.read(files[split]))) for split in ("dev", "test"))
        note.write_text(json.dumps({"seconds": seconds, "dev": dev.max(), "test": test[dev.argmax()]}))
    return json.loads(note.read_text())


def _labelled_lines(file: Path) -> Iterator[str]:
    for batch in in_batches(fgt_jax.read(file)):
        for record, line in zip(batch, feature_lines(batch), strict=True):
            yield f"{LABEL}{record['mentions'][0]['labels'][0]} {line}\n"


def _f1_by_threshold(model: Any, records: list[Record]) -> np.ndarray:
    """With our back-off decoder, over its fifty likeliest leaves."""
    names, odds = model.predict(feature_lines(records), k=50)
    gold = [record["mentions"][0]["labels"][0] for record in records]
    tree = fgt_jax.Taxonomy([*gold, *(name.removeprefix(LABEL) for name in model.labels)])
    shares = np.zeros((len(records), len(tree.names)), np.float32)
    for row, its_names, its_odds in zip(shares, names, odds, strict=True):
        leaves = [tree.index[name.removeprefix(LABEL)] for name in its_names]
        np.add.at(row, tree.paths[leaves], (its_odds / its_odds.sum())[:, None])
    paths, truth = core.decode_best_path(shares, tree.paths, -1), tree.paths[[tree.index[n] for n in gold]]
    limits = np.take_along_axis(shares, paths, axis=1) + (np.arange(paths.shape[1]) == 0)
    is_kept = limits > np.geomspace(0.005, 1, 100)[:, None, None]
    return 2 * (is_kept & (paths == truth)).sum(axis=(1, 2)) / (is_kept.sum(axis=(1, 2)) + truth.size)


def measure(data: Path, scratch: Path, rounds: int) -> str:
    files = make_data(scratch)
    theirs = {
        f"fastText, `{loss}`, rate {rate}, passes: {epochs}": fasttext_run(files, loss, rate, epochs)
        for loss, rate, epochs in _SETTINGS
    }
    best, ours = max(theirs.values(), key=lambda each: each["dev"]), {}
    for settings in _OURS:
        flags = [f"--config.{each}" for each in (*settings.split(), "finder=none")]
        places = f"--train={files['train']}", f"--dev={files['dev']}", f"--model={scratch / 'model'}"
        seconds = measuring.run(measuring.fgt("train", *places, *flags)).seconds
        typer = fgt_jax.EntityTyper.load(scratch / "model")
        scores = {split: fgt_jax.evaluate(files[split], typer)["micro_f1"] for split in ("dev", "test")}
        ours[f"fgt-jax, `{settings}`"] = scores | {"seconds": seconds}
    rows = [
        [name, *measuring.percent([each["dev"], each["test"]]), f"{each['seconds']:.0f}", f"{share:.2f}"]
        for name, each in (ours | theirs).items()
        for share in [each["seconds"] / best["seconds"]]
    ]
    return table(["Run", "Dev micro F1", "Test micro F1", "Seconds", "Against fastText's best"], rows)
