"""`Lab`: runs the trials that its folder lacks, and scores them."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from tqdm.auto import tqdm

import fgt_jax
from fgt_jax.corpus import Record, in_batches
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.digests import file_digest
from fgt_jax.experiments.trial import Result, Trial, job_for, work
from fgt_jax.files import PathLike, write_whole
from fgt_jax.parallel import in_processes


@dataclass(frozen=True)
class Outcome:
    """A trial's results, by seed and then by fold."""

    trial: Trial
    results: list[list[Result]]
    folders: list[Path]

    @property
    def dev_f1(self) -> float:
        return fmean(result.dev_f1 for folds in self.results for result in folds)

    @cached_property
    def gold(self) -> list[Record]:
        return [record for fold in self.trial.folds for record in records_of(fold.test)]

    def predictions(self) -> list[list[Record]]:
        """The test records as each seed typed them."""
        runs = []
        for folds in self.results:
            labels = (names for result in folds for names in result.labels)
            runs.append(
                [
                    record | {"mentions": [each | {"labels": next(labels)} for each in record["mentions"]]}
                    for record in self.gold
                ]
            )
        return runs

    def scores(self, **options: Any) -> dict[str, Any]:
        """`fgt_jax.evaluate` on the test data, averaged over the seeds."""
        return fgt_jax.evaluate(self.gold, self.predictions(), taxonomy=self.trial.taxonomy, **options)


@dataclass(frozen=True)
class Lab:
    """A folder of data and runs. A run that ended is never made again, so stopped work resumes."""

    folder: Path
    seeds: Sequence[int]
    workers: int = 1
    keeps_models: bool = False

    def keep(self, records: Iterable[Record]) -> Path:
        """Write the records to a file that is named for its content."""
        with write_whole(draft := self.folder / "data" / f".{secrets.token_hex(8)}") as file:
            file.writelines(map(encode_jsonl, in_batches(records)))
        return draft.replace(draft.with_name(f"{file_digest(draft)[:16]}.jsonl"))

    def run[Key](self, trials: Mapping[Key, Trial], seeds: Sequence[int] | None = None) -> dict[Key, Outcome]:
        """Each trial with each seed."""
        jobs = {
            key: [
                [
                    job_for(trial.but({"seed": seed}), fold, self.folder / "runs", self.keeps_models)
                    for fold in trial.folds
                ]
                for seed in seeds or self.seeds
            ]
            for key, trial in trials.items()
        }
        flat = {key: [job for folds in by_seed for job in folds] for key, by_seed in jobs.items()}
        missing = {job.folder: job for each in flat.values() for job in each if not job.result.exists()}
        done = in_processes(work, missing.values(), min(self.workers, len(missing)))
        for _ in tqdm(done, "Runs", len(missing), leave=False, disable=None if missing else True):
            pass
        decode = msgspec.json.Decoder(Result).decode
        return {
            key: Outcome(
                trials[key],
                [[decode(job.result.read_bytes()) for job in folds] for folds in by_seed],
                [job.folder for job in flat[key]],
            )
            for key, by_seed in jobs.items()
        }

    def tune(self, trials: Sequence[Trial]) -> list[Outcome]:
        """The trials with the first seed, from the best on dev down."""
        return sorted(
            self.run(dict(enumerate(trials)), self.seeds[:1]).values(), key=lambda each: -each.dev_f1
        )


def grid(**axes: list[Any]) -> list[dict[str, Any]]:
    """Every combination. `__` in a name stands for the dot of a nested setting."""
    keys = [key.replace("__", ".") for key in axes]
    return [dict(zip(keys, point, strict=True)) for point in product(*axes.values())]


@lru_cache(8)
def records_of(file: PathLike) -> list[Record]:
    """A file from `Lab.keep`. The list is shared, so change nothing in it."""
    return list(fgt_jax.read(file))
