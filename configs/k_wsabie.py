"""K-WSABIE: `wsabie`, with each type's 200 nearest features counting twice as much as the others.

    fgt train --train=FILES --model=DIR --config=k_wsabie

The paper gives the others no weight at all: that is `--config.kernel.floor=0`. Scores: docs/benchmarks.md.
"""

from ml_collections import ConfigDict

from fgt_jax.config import load_config


def get_config() -> ConfigDict:
    config = load_config("wsabie")
    config.kernel.neighbours = 200
    config.kernel.floor = 0.5
    return config
