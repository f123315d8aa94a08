"""A model's scorer on a device, chosen among those of `core`. Training and prediction share them."""

from functools import partial
from typing import Any

import jax

from fgt_jax import core
from fgt_jax.model import AnyKernel

_CACHED_SCORES = 400_000


def score_batch(params: core.Params, kernel: AnyKernel, rows: jax.Array, values: jax.Array) -> jax.Array:
    """`[mentions, columns]` scores, by K-WSABIE if there is a kernel."""
    if kernel is None:
        return jax.vmap(partial(core.score, params))(rows, values)
    score: Any = core.kernel_score if isinstance(kernel, core.Kernel) else core.affinity_score
    return jax.vmap(partial(score, params, kernel))(rows, values)


def block_size(most: int, columns: int) -> int:
    """The mentions to decode at once: with many types, few enough that their scores stay in the cache."""
    return most if jax.default_backend() != "cpu" else min(most, max(_CACHED_SCORES // columns // 8, 1) * 8)
