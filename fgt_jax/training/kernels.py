"""The kernel that a config asks for, from a state of training. `config` is the kernel's own settings."""

from collections.abc import Callable
from functools import partial

import jax
import numpy as np
from ml_collections import ConfigDict

from fgt_jax import core
from fgt_jax.compiling import exact_jit
from fgt_jax.training.windows import Window

_COUNT_POWER = 0.25  # At 0 rare features crowd the lists, and at 0.5 common ones that say little.
MOST_CLUSTERED = 200_000


def feature_kernel(config: ConfigDict, counts: np.ndarray) -> Callable[[core.Params], core.Kernel]:
    """`counts` says how often each feature row occurs."""

    @exact_jit
    def make(counts: jax.Array, params: core.Params) -> core.Kernel:
        weights = {
            "dot": None,
            "cosine": jax.lax.rsqrt((params.features**2).sum(axis=1) + 1e-30),
            "influence": counts**_COUNT_POWER,
        }[config.similarity]
        absolute = config.similarity == "influence"
        neighbours = core.top_n_mask(params, config.neighbours, weights=weights, absolute=absolute)
        return core.make_kernel(neighbours, len(counts), config.floor)

    return partial(make, counts.astype(np.float32))


def mention_kernel(config: ConfigDict, params: core.Params, windows: list[Window]) -> core.Affinity:
    parts = zip(*(_embedded(params.features, each) for each in windows), strict=True)
    embeddings, positives, weights = map(np.concatenate, parts)
    order = np.random.default_rng(0).permutation(np.flatnonzero(positives[:, 0] >= 0))  # The first are seeds.
    columns = embeddings[order], positives[order], weights[order]
    settings = {key: config[key] for key in ("centres", "sharpness", "floor")}
    return exact_jit(partial(core.make_affinity, types=len(params.types), **settings))(*columns)


@exact_jit
def _embedded(table: jax.Array, window: Window) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Each mention's embedding, its positives, and its weight in a pass."""
    embeddings = jax.vmap(partial(core.embed, table))(window.rows.T, window.values.T)
    positives = window.targets.positives
    return embeddings, positives, window.chances[:, 0] * (positives[:, 0] >= 0)
