"""The WSABIE score (Weston et al. 2011; Yogatama et al. 2015, section 2).

A mention is a sparse vector x, given as row `ids` and their `values`. A value of 0 is padding.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, Real

from fgt_jax.core.params import Params

_GATHERS_PER_LOOP = 8


def embed(
    table: Real[ArrayLike, "rows dim"], ids: Int[ArrayLike, " slots"], values: Float[ArrayLike, " slots"]
) -> Float[Array, " dim"]:
    """The mention's embedding, `Ax = Σ_d x_d A_d`."""
    rows = jnp.asarray(table)

    # One gather a slot fuses into the sum; one gather of all slots is written out first, at 4x the cost.
    def add(total: Array, slot: tuple[Array, Array]) -> tuple[Array, None]:
        return total + slot[1] * rows.at[slot[0]].get(mode="clip", wrap_negative_indices=False), None

    zero = jnp.zeros(rows.shape[1], jnp.result_type(rows, values))
    return jax.lax.scan(add, zero, (jnp.asarray(ids), jnp.asarray(values)), unroll=_GATHERS_PER_LOOP)[0]


def score(
    params: Params, ids: Int[ArrayLike, " slots"], values: Float[ArrayLike, " slots"]
) -> Float[Array, " types"]:
    """The score of every type t, `s(x, t) = Ax · B_t`."""
    return embed(params.features, ids, values) @ params.types.T
