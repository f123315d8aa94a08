"""usage: fgt clusters --corpus=FILES --output=FILE [--clusters=N]

Induce word clusters from raw text, as a paths file for the cluster features: see config.clusters.
"""

from absl import flags

import fgt_jax
from fgt_jax.cli import options


def define_flags(values: flags.FlagValues) -> None:
    options.define_corpus(values)
    flags.DEFINE_string("output", None, "The paths file to write.", values)
    flags.DEFINE_integer("clusters", 1000, "How many to make.", 2, 5000, values)
    flags.DEFINE_integer("min_count", 5, "Rarer words are left out.", 1, None, values)


def run(values: flags.FlagValues) -> None:
    options.require(values, "corpus", "output")
    fgt_jax.induce_clusters(
        options.corpus(values), values.output, clusters=values.clusters, min_count=values.min_count
    )
