"""Run the benchmarks, and write their tables into docs/benchmarks.md and docs/timing.md.

python -m benchmarks --data=DIR [--only=SECTION,SECTION]
"""

import os
import tempfile
from pathlib import Path

from absl import app, flags, logging

from benchmarks import (
    accuracy,
    bundled,
    devices,
    few_examples,
    figer,
    gpu,
    kernel,
    kills,
    labeling,
    many_types,
    measuring,
    people,
    recipes,
    scale,
    speed,
)
from benchmarks.timing import table

_SECTIONS = {
    "accuracy": accuracy.measure,
    "training": speed.training,
    "prediction": speed.prediction,
    "bundled": bundled.accuracy,
    "finding": bundled.finding,
    "raw_text": bundled.speed,
    "recipes": recipes.measure,
    "few_examples": few_examples.measure,
    "figer": figer.measure,
    "kernel": kernel.measure,
    "timing": table.measure,
    "people": people.measure,
    "wiki": labeling.wiki,
    "guide": labeling.guide,
    "seeds": labeling.speed,
    "scale": scale.measure,
    "kills": kills.measure,
    "checkpoints": kills.checkpoint_cost,
    "devices": devices.measure,
    "many_types": many_types.measure,
    "gpu": gpu.measure,
}
_DATA = flags.DEFINE_string("data", None, "The folder that holds the data.", required=True)
_ONLY = flags.DEFINE_list("only", [name for name in _SECTIONS if name != "gpu"], "The sections to measure.")
_ROUNDS = flags.DEFINE_integer(
    "rounds", 3, "How often each command is timed, and how many seeds are scored.", lower_bound=1
)
_KEEP = flags.DEFINE_string(
    "keep", None, "A folder that keeps the slow models, so that a second run reuses them."
)
flags.register_validator("only", lambda names: set(names) <= set(_SECTIONS), f"choose from {list(_SECTIONS)}")


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    for section in _ONLY.value:
        with tempfile.TemporaryDirectory() as temporary:
            os.environ["FGT_CACHE"] = str(Path(temporary, "cache"))  # Timing empties it.
            is_kept = _KEEP.value and section in ("recipes", "few_examples", "figer", "many_types")
            (scratch := Path(str(_KEEP.value) if is_kept else temporary).resolve()).mkdir(
                parents=True, exist_ok=True
            )
            measuring.publish(
                section, _SECTIONS[section](Path(_DATA.value).resolve(), scratch, _ROUNDS.value)
            )


if __name__ == "__main__":
    app.run(main)
