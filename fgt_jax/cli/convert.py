"""usage: fgt convert --input=FILES [--output=FILE] [--to=FORMAT]

Write any data that fgt reads as JSON Lines, CoNLL, CSV or Parquet.
"""

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.corpus.writing import WRITERS, format_of


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("input", None, options.FILES_HELP, values)
    flags.DEFINE_string("output", None, "The file to write. Default: standard output.", values)
    flags.DEFINE_enum(
        "to", None, list(WRITERS), "Default: by the output's name, or jsonl.", flag_values=values
    )
    options.define_reading(values)
    options.define_labels(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "input")
    options.check_outputs(values, ["output"], ["input"], in_place=True)
    source, taxonomy = options.source(values, values.input), options.taxonomy(values)
    to = values.to or format_of(values.output or "-")
    with options.open_output(values.output) as stream:
        fgt_jax.convert(source, stream, to=to, taxonomy=taxonomy)
