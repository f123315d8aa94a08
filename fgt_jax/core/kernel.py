"""The nearest-neighbour kernel of K-WSABIE (Yogatama et al. 2015, "Kernel extension").

This is the config `k_wsabie_printed`. The config `k_wsabie` has the kernel of `affinity.py`.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from fgt_jax.core.scoring import Params


class Kernel(NamedTuple):
    """K, stored sparsely: 1 where a feature is among a type's neighbours, and `floor` elsewhere."""

    neighbours: Array  # [types, n]: feature rows, or -1
    floor: Array
    # The same pairs by feature. Only neighbours have a line of their own; line 0 is empty.
    lines: Array  # [rows]
    members: Array  # [lines, types / 8]: a bit a type


def kernel_score(
    params: Params, kernel: Kernel, ids: Int[ArrayLike, " slots"], values: Float[ArrayLike, " slots"]
) -> Float[Array, " types"]:
    """The score of every type t, `s(x, t) = Σ_d K[d, t] (x_d A_d) · B_t`."""
    rows = jnp.asarray(params.features)[ids]
    return weighted_score(rows, params.types, values, kernel_weights(kernel, ids))


def weighted_score(
    rows: Float[ArrayLike, "slots dim"],
    types: Float[ArrayLike, "types dim"],
    values: Float[ArrayLike, " slots"],
    weights: Float[ArrayLike, "slots types"],
) -> Float[Array, " types"]:
    """`kernel_score` on rows that are already gathered, which is what training differentiates."""
    return jnp.matmul(values, jnp.inner(rows, types) * weights)


def kernel_weights(kernel: Kernel, ids: Int[ArrayLike, " slots"]) -> Float[Array, "slots types"]:
    """The rows of K for one mention's features."""
    bits = kernel.members[kernel.lines[ids]]
    is_member = jnp.unpackbits(bits, axis=-1, count=len(kernel.neighbours), bitorder="little")
    return jnp.where(is_member, 1.0, kernel.floor)


def top_n_mask(
    params: Params,
    n: int,
    *,
    weights: Float[ArrayLike, " rows"] | None = None,
    absolute: bool = False,
    block: int = 8192,
) -> Int[Array, "types n"]:
    """For each type t, the `n` feature rows d with the largest `w_d A_d · B_t`, largest first.

    The paper names no similarity. Without `weights` this is the inner product, and with `1 / |A_d|` the
    cosine. With `absolute`, a feature that speaks against a type is as near as one that speaks for it.
    Rows of zeros are nobody's neighbour; -1 fills a list that falls short.
    Rows are compared `block` at a time, so memory is `types × (block + n)`.
    """
    table, types = jnp.asarray(params.features), jnp.asarray(params.types)
    table = table if weights is None else table * jnp.asarray(weights)[:, None]
    block = min(block, len(table))

    def merge(best: tuple[Array, Array], first: Array) -> tuple[tuple[Array, Array], None]:
        ids = first + jnp.arange(block)
        rows = table.at[ids].get(mode="fill", fill_value=0)
        products = types @ rows.T
        similarity = jnp.where(rows.any(axis=1)[None], abs(products) if absolute else products, -jnp.inf)
        similarity, place = jax.lax.top_k(jnp.concatenate([best[0], similarity], axis=1), n)
        kept = jnp.take_along_axis(best[1], jnp.minimum(place, n - 1), axis=1)
        return (similarity, jnp.where(place < n, kept, first + place - n)), None

    empty = jnp.full((len(types), n), -jnp.inf, table.dtype), jnp.full((len(types), n), -1)
    return jax.lax.scan(merge, empty, jnp.arange(0, len(table), block))[0][1]


def make_kernel(neighbours: Int[ArrayLike, "types n"], rows: int, floor: ArrayLike = 0.0) -> Kernel:
    """Index a `top_n_mask` for a table of `rows` features. The paper's floor is 0."""
    neighbours = jnp.asarray(neighbours)
    ids = jnp.where(neighbours >= 0, neighbours, rows)
    is_neighbour = jnp.zeros(rows, bool).at[ids].set(True, mode="drop")
    lines = jnp.where(is_neighbour, is_neighbour.cumsum(), 0)
    types = jnp.broadcast_to(jnp.arange(len(ids))[:, None], ids.shape)
    bits = jnp.where(neighbours >= 0, 1 << types % 8, 0).astype(jnp.uint8)
    members = jnp.zeros((min(rows, ids.size) + 1, -(-len(ids) // 8)), jnp.uint8)
    return Kernel(neighbours, jnp.asarray(floor), lines, members.at[lines[ids], types // 8].add(bits))
