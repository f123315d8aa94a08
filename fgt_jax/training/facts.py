"""What must be as it was for a run to resume. How these are digested is part of a checkpoint's format."""

from typing import Any

import jax
import msgspec
import optax

from fgt_jax import core
from fgt_jax.applying import decode
from fgt_jax.config import flatten
from fgt_jax.digests import digest
from fgt_jax.features.own import name_of
from fgt_jax.model import Decoding, Model
from fgt_jax.training.problem import Problem
from fgt_jax.training.step import Batch, Loss, TrainState, train_step


def run_facts(
    problem: Problem,
    start: Model | None,
    loss: Loss,
    optimizer: optax.GradientTransformation,
    *,
    has_own_optimizer: bool,
) -> dict[str, Any]:
    """Each under the name that a message gives it."""
    config = problem.config
    facts = msgspec.to_builtins(flatten(config, "config."), enc_hook=name_of) | problem.facts()
    del facts["config.checkpoint_seconds"]
    is_own = has_own_optimizer or callable(config.loss) or callable(config.decoder)
    facts["your optimizer, loss or decoder"] = _program(problem, loss, optimizer) if is_own else None
    facts["the model to start from"] = start and digest(start.params)
    return facts


def _program(problem: Problem, loss: Loss, optimizer: optax.GradientTransformation) -> str:
    """A digest of what the user's functions compute, with the numbers that they close over."""
    decoding = Decoding(problem.paths, len(problem.taxonomy.names), 1.0, 0.0)
    width = len(problem.paths) if problem.config.scorer == "table" else problem.config.dim
    params = core.Params(
        *(jax.ShapeDtypeStruct((rows, width), "float32") for rows in (2, len(problem.paths)))
    )
    window = problem.mentions.window(problem.training[:1])

    def program(params: core.Params, batch: Batch, decoding: Decoding) -> Any:
        step = train_step(TrainState(params, optimizer.init(params)), batch, optimizer=optimizer, loss=loss)
        return step, decode(params.types[:, 0], decoding, problem.config.decoder)

    batch = Batch(window.rows.T, window.values.T, window.targets)
    return digest(jax.jit(program).lower(params, batch, decoding).as_text())
