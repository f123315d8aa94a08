"""usage: fgt check --input=FILES [--json]

Look at data before training: counts, the type tree, every fault with its line, and warnings.
The exit status is 1 if there is a fault.
"""

import json

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.errors import FgtError
from fgt_jax.reports.tables import format_check


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("input", None, options.FILES_HELP, values)
    flags.DEFINE_bool("json", False, "Print one JSON object.", values)
    options.define_reading(values)
    options.define_labels(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "input")
    found = fgt_jax.check(options.source(values, values.input), taxonomy=options.taxonomy(values))
    print(json.dumps(found) if values.json else format_check(found), flush=True)
    if found["faults"] and not values.skip_faulty:
        first, count = found["faults"][0], len(found["faults"])
        raise FgtError(f"{first} (Faults in all: {count}. --skip_faulty leaves such records out.)")
