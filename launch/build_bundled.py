"""Rebuild the model that ships in fgt_jax/bundled. From nothing it takes about 90 minutes on two cores.

python -m launch.build_bundled --data=DIR --keep=FOLDER

DIR is that of docs/benchmarks.md. FOLDER keeps the slow steps, and the benchmarks' --keep may share it.
"""

import json
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags, logging

import fgt_jax
from benchmarks import measuring
from benchmarks.teaching import Taught, teach
from fgt_jax import checkpoint
from fgt_jax.corpus import Corpus, Record, in_batches
from fgt_jax.corpus.reading import Sound
from fgt_jax.model import Finder, Model
from fgt_jax.reports.verdicts import calibration, verdicts
from fgt_jax.training.compressing import compress, row_energies
from launch.bundled_finder import build_tagger

_DATA = flags.DEFINE_string("data", None, "The folder that holds the data.", required=True)
_KEEP = flags.DEFINE_string("keep", None, "A folder for the slow steps' results.", required=True)
_SIZE: dict[str, Any] = {"rows": 450_000, "dim": 56, "step": 0.15}
_QUOTES = {"``", "''", '"'}


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    data, keep = Path(_DATA.value).resolve(), Path(_KEEP.value).resolve()
    keep.mkdir(parents=True, exist_ok=True)
    taught = teach(data, keep)
    dev = list(fgt_jax.read(measuring.fewnerd(data, "dev")))
    model = _calibrated(_small_typer(taught, measuring.fewnerd(data, "train")), dev)
    if not (tagger := keep / "tagger").exists():
        checkpoint.save_model(build_tagger(data, keep), tagger)
    checkpoint.save_model(replace(model, finder=Finder(checkpoint.load_model(tagger))), checkpoint.BUNDLED)

    usual = fgt_jax.EntityTyper(model).scorer.shares(Corpus.from_records(dev)).mean(axis=0)
    shares = dict(zip(model.taxonomy.names, usual.astype(float).round(4).tolist(), strict=True))
    (checkpoint.BUNDLED / "shares.json").write_text(json.dumps(shares, indent=1) + "\n")
    print(f"{sum(file.stat().st_size for file in checkpoint.BUNDLED.rglob('*') if file.is_file()):,} bytes")


def _small_typer(taught: Taught, gold: Path) -> Model:
    """The student is cut down, makes a last pass with the features that it has left, and is rounded again."""
    labelled = list(fgt_jax.read(taught.labels))
    labelled += filter(
        None, (_careless(record, number % 6 == 0) for number, record in enumerate(labelled.copy()))
    )

    def small(model: Model) -> Model:
        return compress(model, row_energies(model, map(Corpus.from_records, in_batches(labelled))), **_SIZE)

    student = checkpoint.load_model(taught.student)
    only_these = {"min_count": 10**9, "epochs": 1, "learning_rate": 0.005, "holdout": 0.0, "finder": "none"}
    start = fgt_jax.EntityTyper(small(student))
    model = small(fgt_jax.train(gold, also=[(Sound(labelled), 0.5)], start=start, config=only_these).model)
    return replace(model, config=student.config | {"dim": _SIZE["dim"]})


def _careless(record: Record, is_lowered: bool) -> Record | None:
    """Few-NERD quotes its titles and has its capitals. Other text may do neither."""
    is_kept = [token not in _QUOTES for token in record["tokens"]]
    if all(is_kept) and not is_lowered:
        return None
    places = list(accumulate(is_kept, initial=0))
    mentions = (
        each | {"start": places[each["start"]], "end": places[each["end"]]} for each in record["mentions"]
    )
    return {
        "tokens": [
            token.lower() if is_lowered else token for token in record["tokens"] if token not in _QUOTES
        ],
        "mentions": [each for each in mentions if each["start"] < each["end"]],
    }


def _calibrated(model: Model, dev: list[Record]) -> Model:
    """The scale with the least calibration error. The best δ is then half the F1."""

    def error(each: Model) -> float:
        return calibration(verdicts(dev, fgt_jax.EntityTyper(each).predict(dev), each.taxonomy))[0]

    scales = np.arange(0.6, 1.6, 0.05).round(2).tolist()
    return min((replace(model, scale=scale, threshold=0.4) for scale in scales), key=error)


if __name__ == "__main__":
    app.run(main)
