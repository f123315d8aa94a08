"""Two devices and two processes against one, and what a larger job would exchange."""

import sys
from pathlib import Path

import numpy as np

import fgt_jax
from benchmarks import measuring
from fgt_jax.reports.markdown import table


def measure(data: Path, scratch: Path, rounds: int) -> str:
    ways = {
        "One device": measuring.fgt(),
        "Two devices": ["env", "JAX_NUM_CPU_DEVICES=2", *measuring.fgt()],
        "Two processes": [sys.executable, "launch/local.py", "--"],
    }
    job = "train", f"--train={measuring.fewnerd(data, 'train')}"
    costs = measuring.side_by_side(
        {way: [*ways[way], *job, f"--model={scratch / way}"] for way in ways}, rounds
    )
    tables = {way: np.vstack(fgt_jax.EntityTyper.load(scratch / way).model.params) for way in ways}
    gaps = {way: np.abs(each - tables["One device"]).max() for way, each in tables.items()}
    rows = [[way, f"{costs[way].seconds:.1f}", f"{gaps[way]:.2g}"] for way in ways]
    return table(["CPU", "Seconds", "Largest difference of a weight"], rows)
