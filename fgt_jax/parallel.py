"""Sharing work that holds the interpreter among processes, in order and in bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any

from fgt_jax.errors import FgtError
from fgt_jax.process import tune_process

JOB_BYTES = 1_000_000
_JOBS_PER_WORKER = 6  # Less work than this does not repay a worker's start.
_MOST_WORKERS = 8  # Each holds a copy of what the work needs.

_work: Callable[[Any], Any]  # In a worker.


def most_workers() -> int:
    return min(os.process_cpu_count() or 1, _MOST_WORKERS)


def plan[Item](
    items: Iterable[Item], size: Callable[[Item], int], workers: int | None
) -> tuple[Iterator[list[Item]], int]:
    """The items as jobs of about a megabyte, and `workers`, by default after the cores and the work."""
    jobs = in_jobs(iter(items), size, JOB_BYTES)
    if workers is not None:
        return jobs, workers
    ahead = list(islice(jobs, most_workers() * _JOBS_PER_WORKER))
    return chain(ahead, jobs), len(ahead) // _JOBS_PER_WORKER


def in_jobs[Item](items: Iterator[Item], size: Callable[[Item], int], least: int) -> Iterator[list[Item]]:
    for first in items:
        job, total = [first], size(first)
        while total < least and (item := next(items, None)):
            job.append(item)
            total += size(item)
        yield job


def in_processes[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Iterator[Result]:
    """`map`. With under two workers it runs here."""
    if workers < 2:
        yield from map(work, jobs)
        return
    # A forked child would inherit JAX's threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (work,))
    try:
        yield from pool.map(_do, jobs, buffersize=4 * workers)
    except BrokenExecutor:
        raise FgtError(
            "A worker process was killed, perhaps for lack of memory. Use fewer workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _do(job: Any) -> Any:
    return _work(job)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, and stops us.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Every core has a worker, so threads within one would only take turns.
    os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0", "PJRT_NPROC": "1"}
    tune_process()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
