"""One training run, and the folder that keeps what came of it."""

import inspect
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

import fgt_jax
from fgt_jax.config import flatten, load_config
from fgt_jax.digests import code_digest, digest, file_digest
from fgt_jax.errors import FgtError
from fgt_jax.features.class_words import ClassWord
from fgt_jax.files import write_whole
from fgt_jax.taxonomy import Taxonomy


class Split(NamedTuple):
    """Files from `Lab.keep`, whose names stand for their content."""

    train: Path
    dev: Path
    test: Path


class Result(msgspec.Struct):
    dev_f1: float
    labels: list[list[str]]  # For each test mention.
    types: dict[str, list[float]]  # Each type's embedding.
    class_words: tuple[ClassWord, ...]


@dataclass(frozen=True)
class Trial:
    """A config, changes to it, and the data. With several folds, their test sets are scored as one."""

    config: str
    folds: tuple[Split, ...]
    changes: Mapping[str, Any] = field(default_factory=dict)
    taxonomy: Taxonomy | None = None

    def but(self, changes: Mapping[str, Any]) -> "Trial":
        return replace(self, changes={**self.changes, **changes})


class Job(NamedTuple):
    trial: Trial
    fold: Split
    folder: Path
    keeps_model: bool

    @property
    def result(self) -> Path:
        return self.folder / "result.json"


def job_for(trial: Trial, fold: Split, runs: Path, keeps_model: bool) -> Job:
    """The folder's name follows the settings, the data and the code, so a kept result is never stale."""
    settings = flatten(load_config(trial.config, trial.changes))
    files = [Path(settings[key]).expanduser() for key in ("clusters", "topics", "encoder.adapter")]
    files = [file for file in files if file.is_file()]  # The others are shipped.
    functions = list(filter(callable, settings.values()))
    if functions and Path(trial.config).is_file():
        files.append(Path(trial.config))
    inner = (inspect.unwrap(getattr(each, "func", each)) for each in functions)  # Under `partial` or `jit`.
    sources = (inspect.getsourcefile(each) for each in inner if inspect.isfunction(each))
    files += [Path(name) for name in sources if name and Path(name).is_file()]
    facts = sorted(settings.items()), [each.name for each in fold], trial.taxonomy, keeps_model
    key = digest(facts, code_digest(), list(map(file_digest, files)))
    name = f"{Path(trial.config).stem}-seed{settings['seed']}-{key[:12]}"
    return Job(trial, fold, runs / name, keeps_model)


def work(job: Job) -> None:
    trial, fold = job.trial, job.fold
    changes = trial.changes if job.keeps_model else {**trial.changes, "finder": "none"}
    logging.getLogger("fgt_jax.training").setLevel(logging.WARNING)
    try:
        typer = fgt_jax.train(
            fold.train,
            fold.dev,
            model=job.folder / "model" if job.keeps_model else None,
            config=load_config(trial.config, changes),
            taxonomy=trial.taxonomy,
            logdir=job.folder if find_spec("tensorboardX") else None,
        )
    except FgtError as error:
        raise FgtError(f"{trial.config} with {dict(trial.changes)}: {error}") from None
    finally:
        logging.getLogger("fgt_jax.training").setLevel(logging.NOTSET)
    typed = typer.predict(fold.test)
    result = Result(
        fgt_jax.evaluate(fold.dev, typer)["micro_f1"],
        [mention["labels"] for record in typed for mention in record["mentions"]],
        dict(zip(typer.types, typer.model.params.types.tolist(), strict=False)),
        typer.class_words,
    )
    with write_whole(job.result) as file:  # Last, as it marks the job as done.
        file.write(msgspec.json.encode(result))
