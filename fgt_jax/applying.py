"""A model's scorer on a device, chosen among those of `core`. Training and prediction share them."""

from functools import partial
from typing import Any

import jax

from fgt_jax import core
from fgt_jax.model import AnyKernel


def score_batch(params: core.Params, kernel: AnyKernel, rows: jax.Array, values: jax.Array) -> jax.Array:
    """`[mentions, columns]` scores, by K-WSABIE if there is a kernel."""
    if kernel is None:
        return jax.vmap(partial(core.score, params))(rows, values)
    score: Any = core.kernel_score if isinstance(kernel, core.Kernel) else core.affinity_score
    return jax.vmap(partial(score, params, kernel))(rows, values)
