"""Measuring the rows, and laying them out."""

import statistics
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

from absl import flags
from tqdm import tqdm

from benchmarks.measuring import Cost
from benchmarks.timing import data_cases, model_cases
from benchmarks.timing.inputs import Inputs
from benchmarks.timing.jobs import TYPICAL, Case
from fgt_jax.reports.markdown import table

_PARTS: dict[str, Callable[[Inputs], Iterable[Case]]] = {
    "Formats": data_cases.formats,
    "Labellers": data_cases.labellers,
    "Feature groups": model_cases.groups,
    "Scorers, decoders and recipes": model_cases.models,
    "Finding": model_cases.finding,
    "Training": model_cases.training,
    "Reports": data_cases.reports,
}
_HEADER = [
    "Feature",
    "Interface",
    "Baseline",
    "Typical size",
    "Least",
    "Typical",
    "Ten times",
    "Growth",
    "MiB",
]
_SECONDS = 0.25  # For each round. A slow job gets fewer rounds, and a quick one more.
_ROWS = flags.DEFINE_string("rows", "", "Of the timing table, print only the part whose title starts so.")


def measure(data: Path, scratch: Path, rounds: int) -> str:
    inputs, parts = cache(partial(Inputs, data, scratch)), []
    for title, cases in _PARTS.items():
        if title.startswith(_ROWS.value):
            rows = [
                _row(case, inputs, rounds) for case in tqdm(cases(inputs(10 * TYPICAL)), title, disable=None)
            ]
            parts.append(f"## {title}\n\n{table(_HEADER, rows)}")
            tqdm.write(parts[-1], sys.stderr)  # The whole takes a quarter of an hour.
    return "\n".join(parts)


def _row(case: Case, inputs: Callable[[int], Inputs], rounds: int) -> list[str]:
    found = [_against(case, inputs(size), rounds) for size in (case.least, case.typical, 10 * case.typical)]
    cells = [f"{_two_digits(1000 * cost.seconds)} ({_two_digits(ratio)}×)" for cost, ratio in found]
    (_, _), (typical, _), (large, _) = found
    growth = f"{large.seconds / typical.seconds:.1f}×"
    return [
        case.feature,
        case.interface,
        case.baseline_name,
        f"{case.typical:,}",
        *cells,
        growth,
        f"{large.mebibytes:.0f}",
    ]


def _against(case: Case, inputs: Inputs, rounds: int) -> tuple[Cost, float]:
    """Our median cost, and how many times as fast as the baseline we are. The two take turns."""
    pairs = [(case.ours(inputs), case.baseline(inputs))]
    while len(pairs) < 3 * rounds and sum(a.seconds + b.seconds for a, b in pairs) < _SECONDS * rounds:
        pairs.append((case.ours(inputs), case.baseline(inputs)))
    ours = Cost(*map(statistics.median, zip(*(pair[0] for pair in pairs), strict=True)))
    return ours, statistics.median(other.seconds / own.seconds for own, other in pairs)


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):,g}"
