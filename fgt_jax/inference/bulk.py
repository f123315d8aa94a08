"""Typing whole files. JSON in and out holds the interpreter, so a large job is shared among processes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache, partial
from itertools import chain, islice
from typing import IO

import msgspec
from tqdm import tqdm

import fgt_jax
from fgt_jax.corpus import Corpus, Record
from fgt_jax.corpus.jsonl import encode_jsonl
from fgt_jax.corpus.reading import Chunk, split
from fgt_jax.corpus.records import add_mention_texts
from fgt_jax.errors import FgtError
from fgt_jax.files import Files, PathLike
from fgt_jax.process import spare_the_collector

_CHUNKS_PER_WORKER = 6  # Less work than this does not repay a worker's start.
_MOST_WORKERS = 8  # Each holds a copy of the model.


def predict_files(
    model: PathLike, files: Files, output: IO[bytes], *, workers: int | None = None, progress: bool = False
) -> None:
    """Write the typed records of `files` as JSON Lines, in order.

    `workers` is the number of processes; by default it follows the cores and the size of the input.
    Two or more compute on the CPU, and need the calling script's `if __name__ == "__main__"` guard.
    """
    chunks = split(files)
    if workers is None:
        ahead = list(islice(chunks, min(_cores(), _MOST_WORKERS) * _CHUNKS_PER_WORKER))
        chunks, workers = chain(ahead, chunks), len(ahead) // _CHUNKS_PER_WORKER
    if workers > 1:
        results = _in_processes(model, chunks, workers)
    else:
        results = map(partial(_type_chunk, fgt_jax.EntityTyper.load(model)), chunks)
    with tqdm(
        desc="Typing", unit=" records", unit_scale=True, disable=None if progress else True, delay=1
    ) as bar:
        for count, lines in results:
            output.write(lines)
            bar.update(count)


def _type_chunk(typer: "fgt_jax.EntityTyper", chunk: Chunk) -> tuple[int, bytes]:
    records: list[Record] = []
    mentions: list[Record] = []
    encode = msgspec.json.Encoder().encode

    def visit() -> Iterator[Record]:
        for record in chunk.records():
            yield record
            add_mention_texts(record)
            # Tokens are most of a chunk's objects. Encoded now, they come and go within the processor's cache.
            if "tokens" in record:
                record["tokens"] = msgspec.Raw(encode(record["tokens"]))
            records.append(record)
            mentions.extend(record["mentions"])

    typer.annotate(Corpus.from_records(visit()), mentions)
    return len(records), encode_jsonl(records)


def _in_processes(model: PathLike, chunks: Iterable[Chunk], workers: int) -> Iterator[tuple[int, bytes]]:
    # A forked child would inherit JAX's threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    waiting: deque[Future[tuple[int, bytes]]] = deque()
    try:
        for chunk in chunks:
            waiting.append(pool.submit(_work, model, chunk))
            if len(waiting) > 4 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenExecutor:
        raise FgtError(
            "A worker process was killed, perhaps for lack of memory. Use fewer workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, and stops us.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.environ["JAX_PLATFORMS"] = "cpu"
    spare_the_collector()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work(model: PathLike, chunk: Chunk) -> tuple[int, bytes]:
    return _type_chunk(_load_once(os.fspath(model)), chunk)


@cache
def _load_once(model: str) -> "fgt_jax.EntityTyper":
    return fgt_jax.EntityTyper.load(model)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
