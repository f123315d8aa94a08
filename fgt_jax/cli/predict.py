"""usage: fgt predict --model=DIR --input=FILES [--output=FILE]

Give types to the mentions in files. One JSON line comes out for each record, in order.
"""

from absl import flags
from tqdm import tqdm

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.corpus.jsonl import write_jsonl


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", None, "A folder that `fgt train` wrote.", values)
    flags.DEFINE_string(
        "input", None, "Files with marked mentions: a comma-separated list; globs work.", values
    )
    flags.DEFINE_string("output", None, "The JSON Lines file to write. Default: standard output.", values)
    options.define_device(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "model", "input")
    options.use_device(values)
    records = fgt_jax.EntityTyper.load(values.model).predict(values.input)
    with options.open_output(values.output) as stream:
        hide = True if stream.isatty() else None
        write_jsonl(tqdm(records, "Typing", unit=" records", unit_scale=True, disable=hide, delay=1), stream)
