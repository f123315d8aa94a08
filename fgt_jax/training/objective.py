"""A config's loss, ours or the user's, as one function of one mention's `(scores, targets)`."""

import inspect
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from fgt_jax import core
from fgt_jax.core.warp import sides
from fgt_jax.errors import FgtError
from fgt_jax.features.own import name_of
from fgt_jax.training.step import Loss
from fgt_jax.training.targets import Targets, open_ends


def make_loss(
    config: ConfigDict, paths: np.ndarray, has_candidates: bool, unknown: np.ndarray | None = None
) -> Loss:
    """The function gets those of `paths`, `where` and `divide_by_rank` that it has a parameter for."""
    function: Callable[..., Any] = (
        config.loss if callable(config.loss) else getattr(core, f"{config.loss}_loss")
    )
    bound = getattr(function, "keywords", {})
    wanted = inspect.signature(function).parameters.keys() - bound
    everywhere = jnp.ones(len(paths), bool) if callable(config.loss) else None

    def loss(scores: jax.Array, targets: Targets) -> jax.Array:
        # Padding gets a stand-in type, since a loss of no positives may be NaN, and 0 times that is too.
        is_real = targets.positives[0] >= 0
        positives, where = targets.positives.at[0].max(0), everywhere
        if targets.sources is not None:
            positives, is_known = open_ends(positives, jnp.asarray(unknown)[targets.sources], paths)
            where = None if config.loss == "maxent" else is_known  # MaxEnt sums over what lies below.
        if has_candidates and config.candidates == "best":
            where = core.best_candidate(scores, positives, paths) & (True if where is None else where)
        offered = {"paths": jnp.asarray(paths), "where": where, "divide_by_rank": config.divide_by_rank}
        try:
            value = function(scores, positives, **{key: offered[key] for key in offered if key in wanted})
        except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
            raise FgtError(
                f"config.loss: JAX cannot trace {name_of(function)} ({type(error).__name__}). "
                "Write it with jax.numpy, and use jnp.where in place of `if` or a boolean index."
            ) from error
        if not isinstance(value, jax.Array) or value.shape or not jnp.issubdtype(value.dtype, jnp.floating):
            raise FgtError(
                f"config.loss: {name_of(function)} gives {value!r:.60}. "
                "It sees one mention, and must give one float."
            )
        if config.loss == "warp" and config.decoder == "several_paths":
            is_gold, is_negative = sides(scores, positives, where)
            is_positive = is_gold[positives] & (positives >= 0)
            value += core.threshold_loss(scores[positives], scores, 1.0 * is_negative, where=is_positive)
        if targets.shares is not None:
            taught = core.teacher_loss(scores, targets.taught, targets.shares, paths)
            value = jnp.where(targets.shares[0] > 0, taught, value)
        return value * is_real

    return loss
