"""usage: fgt topics --train=FILES --output=FILE

Train a document classifier for `fgt train --config.features.topic=1 --config.topics=FILE`.
"""

from absl import flags

import fgt_jax
from fgt_jax.cli import options


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("train", None, 'JSON Lines, each with a "text" and a "topic".', values)
    flags.DEFINE_string("output", None, "The table of words and topics to write.", values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "train", "output")
    fgt_jax.train_topics(values.train, values.output)
