"""WSABIE as in Yogatama et al. 2015: H = 50, the undivided WARP sum, and the top-k decoder.

    fgt train --train=FILES --model=DIR --config=wsabie

It has those of the paper's features that need no parser, clusters or topics. Scores: docs/benchmarks.md.
"""

from ml_collections import ConfigDict

from fgt_jax import default_config


def get_config() -> ConfigDict:
    config = default_config()
    paper = {"head", "non_head", "characters", "shape", "context"}
    config.features = {name: float(name in paper) for name in config.features}
    config.dim = 50
    config.learning_rate = 0.02
    config.divide_by_rank = False
    config.decoder = "top_k"
    return config
