"""Typing whole files. JSON in and out holds the interpreter, so a large job is shared among processes."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from typing import IO, Any

import msgspec
from tqdm import tqdm

from fgt_jax.corpus import Data, Record, read
from fgt_jax.corpus.chunks import Chunk
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.options import ReadOptions, Tally, report
from fgt_jax.corpus.reading import Source, read_chunk
from fgt_jax.digests import file_digest
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike
from fgt_jax.inference.typer import EntityTyper
from fgt_jax.inference.wishes import Wishes
from fgt_jax.manifest import take_apart
from fgt_jax.outputs import open_outputs
from fgt_jax.parallel import in_processes, plan

_Typed = tuple[int, bytes, Tally]  # A job's count of records, their lines, and what was left out.


def predict_files(
    model: PathLike | None,
    files: Data,
    output: IO[bytes] | None = None,
    *,
    folder: PathLike | None = None,
    config: PathLike | None = None,
    workers: int | None = None,
    progress: bool = False,
    **wishes: Any,
) -> None:
    """Write the typed records of `files` as JSON Lines, in order.

    A `model` of None is the bundled one, and `wishes` are those of `EntityTyper.predict`.
    `config` is the file that holds your own functions, if the model names any.
    `workers` is the number of processes; by default it follows the cores and the size of the input.
    Two or more compute on the CPU, and need the calling script's `if __name__ == "__main__"` guard.
    In place of `output`, a `folder` gets a file for each input file. docs/scale.md has the rules.
    """
    if (output is None) == (folder is None):
        raise FgtError("Give an output or a folder: one of the two.")
    asked, load = Wishes.of(wishes), cache(lambda: EntityTyper.load(model, config))

    def type_into(source: Source, stream: IO[bytes], *_: object) -> None:
        tally = Tally()
        jobs, count = plan(source.chunks(tally), lambda chunk: chunk.size, workers)
        if count > 1:
            results = in_processes(partial(_work, model, config, source.options, asked), jobs, count)
        else:
            results = map(partial(_type_job, load(), source.options, asked), jobs)
        _write(results, stream, tally, progress)

    if output is not None:
        return type_into(read(files), output)
    stored = take_apart(load().model)
    own = file_digest(config) if config and stored[0].functions else None
    with open_outputs(folder or "", files, [stored, own, asked]) as outputs:
        outputs.write(type_into)


def _write(results: Iterator[_Typed], output: IO[bytes], tally: Tally, progress: bool) -> None:
    with tqdm(
        desc="Typing", unit=" records", unit_scale=True, disable=None if progress else True, delay=1
    ) as bar:
        for count, lines, left_out in results:
            output.write(lines)
            tally.update(left_out)
            bar.update(count)
    report(tally)


def _type_job(typer: EntityTyper, options: ReadOptions, wishes: Wishes, job: list[Chunk]) -> _Typed:
    encode, tally = msgspec.json.Encoder().encode, Tally()

    def retire(record: Record) -> None:
        # Tokens are most of a job's objects. Encoded now, they never leave the processor's cache.
        if "tokens" in record:
            record["tokens"] = msgspec.Raw(encode(record["tokens"]))

    given = chain.from_iterable(read_chunk(each, options, "text", tally).records for each in job)
    records = typer.type_records(given, wishes, retire)
    return len(records), encode_jsonl(records), tally


def _work(model: Any, config: Any, *arguments: Any) -> _Typed:
    return _type_job(_load_once(model, config), *arguments)


@cache
def _load_once(model: PathLike | None, config: PathLike | None) -> EntityTyper:
    return EntityTyper.load(model, config)
