"""A model's scorer and decoder, chosen among those of `core`. Training and prediction share them."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from fgt_jax import core
from fgt_jax.errors import FgtError
from fgt_jax.model import AnyKernel, Decoder, Decoding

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


def decode(scores: jax.Array, decoding: Decoding, decoder: Decoder) -> tuple[jax.Array, jax.Array]:
    """One mention's types, padded with -1, and the probability of every column."""
    scores = scores if decoding.offsets is None else scores + decoding.offsets
    to_probabilities = core.own_probabilities if decoder == "several_paths" else core.type_probabilities
    probabilities = to_probabilities(scores * decoding.scale, decoding.paths)
    if decoder == "best_path":
        path = core.decode_best_path(probabilities, decoding.paths, decoding.threshold)
    elif decoder == "several_paths":
        real = jnp.where(jnp.arange(len(scores)) < decoding.types, probabilities, -jnp.inf)
        path = core.decode_several_paths(real, decoding.paths, decoding.threshold)
    elif callable(decoder):
        answer = jnp.asarray(decoder(scores, decoding.paths, decoding.threshold))
        if answer.shape not in ((), decoding.paths.shape[1:]) or not jnp.issubdtype(
            answer.dtype, jnp.integer
        ):
            raise FgtError(
                f"config.decoder gives {answer.dtype}{list(answer.shape)}. "
                "It must give a type's number, or its row of paths."
            )
        # A type's number is above its ancestors', so the largest on a path names the whole path.
        path = decoding.paths.at[answer.max()].get(mode="fill", fill_value=-1, wrap_negative_indices=False)
    else:
        path = core.decode_top_k(top_k_evidence(scores, decoder), decoding.paths, decoding.threshold)
    return jnp.where(path < decoding.types, path, -1), probabilities


def top_k_evidence(scores: jax.Array, decoder: Decoder) -> jax.Array:
    """What δ is compared with. A softmax leaves the level of its scores free, so they cannot serve."""
    return jax.nn.softmax(scores) if decoder == "top_k_softmax" else scores
