"""A row of the table, and the two ways to time one side of it."""

import ctypes
import gc
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import diskcache

from benchmarks import measuring
from benchmarks.measuring import Cost
from benchmarks.timing.inputs import Inputs
from fgt_jax import caching

type Job = Callable[[Inputs], Cost]

TYPICAL = 1600


class Case(NamedTuple):
    feature: str
    interface: str
    ours: Job
    baseline_name: str
    baseline: Job
    typical: int = TYPICAL  # Sentences.
    least: int = 1  # Where one sentence is too few to work on.


def warm(work: Callable[[Inputs], Any]) -> Job:
    """In this process. Memory is what the job adds to it."""

    def run(inputs: Inputs) -> Cost:
        _forget()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # The peak starts anew.
        before, started = _peak(), time.perf_counter()
        if isinstance(result := work(inputs), Iterator):
            deque(result, 0)
        return Cost(time.perf_counter() - started, _peak() - before)

    def after_a_first_call(inputs: Inputs) -> Cost:
        if inputs not in seen:
            seen.add(inputs)
            run(inputs)
            gc.freeze()  # Or the collector would go over every row's inputs.
        return run(inputs)

    seen: set[Inputs] = set()
    return after_a_first_call


def command(arguments: Callable[[Inputs], Sequence[Any]]) -> Job:
    def run(inputs: Inputs) -> Cost:
        _forget()
        return measuring.run(arguments(inputs))

    return run


def inner_and_whole(arguments: Callable[[Inputs], Sequence[Any]]) -> tuple[Job, Job]:
    """For a peer that needs a process of its own, and ends by printing the seconds of its work alone."""
    run = cache(lambda inputs: measuring.run_and_log(arguments(inputs)))
    return lambda inputs: Cost(float(run(inputs)[1].split()[-1]), 0), lambda inputs: run(inputs)[0]


def plain(*arguments: Any) -> list[Any]:
    return measuring.peer(*arguments, module="timing.plain")


def _forget() -> None:
    measuring.empty_cache()
    with diskcache.Cache(caching.cache_folder() / "parses") as parses:
        parses.clear()


def _peak() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
