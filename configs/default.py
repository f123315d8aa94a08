"""The recommended recipe, which `fgt train` uses with no config. Copy this file to start your own.

    fgt train --train=FILES --model=DIR

Cost and scores: docs/benchmarks.md.
"""

from ml_collections import ConfigDict

from fgt_jax import default_config


def get_config() -> ConfigDict:
    return default_config()
