"""Timing whole commands, and writing results into the docs."""

import contextlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from absl import flags
from tqdm import tqdm

from fgt_jax import caching
from fgt_jax.reports import tables
from fgt_jax.reports.markdown import machine, replace_section

ROOT = Path(__file__).parent.parent
MEASURES = ("strict", "macro_f1", "micro_f1")
_TORCH = flags.DEFINE_string(
    "torch", None, "The Python of an environment that has span-marker, for the peers."
)


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def fewnerd(data: Path, split: str) -> Path:
    return data / "fewnerd" / f"{split}.conll.gz"


def fgt(*arguments: Any) -> list[Any]:
    return [sys.executable, "-m", "fgt_jax", *arguments]


def peer(*arguments: Any, module: str = "peers") -> list[Any]:
    return [sys.executable, "-m", f"benchmarks.{module}", *arguments]


def torch_peer(*arguments: Any) -> list[Any]:
    if not _TORCH.value:
        raise flags.Error("This section needs --torch. See docs/benchmarks.md.")
    return [_TORCH.value, "-m", "benchmarks.torch_peers", *arguments]


def run(command: Sequence[Any]) -> Cost:
    return run_and_log(command)[0]


def run_and_log(command: Sequence[Any]) -> tuple[Cost, str]:
    """It starts with no features in the cache. Memory is the peak of the sum over all its processes."""
    empty_cache()
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)),
        cwd=ROOT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    with ThreadPoolExecutor(1) as waiter:
        ended = waiter.submit(lambda: (process.communicate()[1].decode(), time.perf_counter() - started))
        while not wait([ended], 0.05 if time.perf_counter() < started + 2 else 0.2).done:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
    errors, seconds = ended.result()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors}")
    return Cost(seconds, peak / 2**20), errors


def empty_cache() -> None:
    caching.trim(caching.cache_folder(), 0)


def run_once(product: Path, command: Sequence[Any]) -> Cost:
    """`run`, unless an earlier call made `product`. Its cost is kept beside it."""
    if not (note := product.with_name(f"{product.name}.cost")).exists():
        note.write_text(json.dumps(run(command)))
    return Cost(*json.loads(note.read_text()))


def side_by_side[Key](commands: Mapping[Key, Sequence[Any]], rounds: int) -> dict[Key, Cost]:
    """Median costs. The commands take turns, so a slow spell of the machine falls on all of them."""
    costs: dict[Key, list[Cost]] = {key: [] for key in commands}
    for key in tqdm(list(commands) * rounds, "Timing", disable=None):
        costs[key].append(run(commands[key]))
    return {key: Cost(*map(statistics.median, zip(*each, strict=True))) for key, each in costs.items()}


def percent(fractions: Iterable[float]) -> list[str]:
    return list(map(tables.percent, fractions))


def mean_and_range(scores: Sequence[float]) -> str:
    return f"{tables.percent(statistics.mean(scores))} ({tables.span([min(scores), max(scores)], 1)})"


def publish(section: str, text: str) -> None:
    text += f"\nMeasured by `--only={section}` on {machine()}.\n"
    print(text, flush=True)
    page = ROOT / "docs" / ("timing.md" if section == "timing" else "benchmarks.md")
    if section != "timing" or not flags.FLAGS.rows:
        replace_section(page, section, text)
