"""usage: fgt split --input=FILES --train=FILE --test=FILE [--by=entity,document] [--share=0.2]

Split labelled data so that a test score means new names, new text, or both.
"""

import sys

from absl import flags

import fgt_jax
from fgt_jax.cli import options
from fgt_jax.reports.tables import format_split


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("input", None, options.FILES_HELP, values)
    flags.DEFINE_string("train", None, "The JSON Lines file to write the training side to.", values)
    flags.DEFINE_string("test", None, "The same for the test side.", values)
    flags.DEFINE_list("by", "entity", "What no two sides share: entity, document, or both.", values)
    flags.DEFINE_float("share", 0.2, "The test side's share of them.", flag_values=values)
    flags.DEFINE_integer("seed", 0, "Picks the split.", flag_values=values)
    options.define_reading(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "input", "train", "test")
    train, test = options.jsonl_name(values.train), options.jsonl_name(values.test)
    counts = fgt_jax.split(
        options.source(values, values.input), train, test, by=values.by, share=values.share, seed=values.seed
    )
    print(format_split(counts), file=sys.stderr)
