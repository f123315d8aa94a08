"""usage: fgt distill --teacher=DIR --unlabelled=FILES [--train=FILES] --model=DIR [--config=NAME]

Let an accurate model label mentions, and train a fast one on them, beside any gold labels.
"""

from absl import flags

import fgt_jax
from fgt_jax.cli import options, train


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("teacher", None, "The folder of the model to learn from.", values)
    flags.DEFINE_string("unlabelled", None, "Files whose mentions are marked, by any tool.", values)
    flags.DEFINE_string("exclude", None, "Test files. Text that is in them or in --dev is left out.", values)
    flags.DEFINE_float(
        "weight", 0.5, "The weight of the teacher's labels. --train has 1.", flag_values=values
    )
    flags.DEFINE_string("labelled", None, "A JSON Lines file to keep the teacher's labels in.", values)
    train.define_training(values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "teacher", "unlabelled", "model")
    fgt_jax.distill(
        values.teacher,
        options.source(values, values.unlabelled),
        exclude=options.source(values, values.exclude) if values.exclude else None,
        weight=values.weight,
        labelled=options.jsonl_name(values.labelled),
        **train.arguments(values),
    )
