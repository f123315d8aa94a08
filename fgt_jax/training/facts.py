"""What must be as it was for a run to resume. How these are digested is part of a checkpoint's format."""

from typing import Any

import jax
import msgspec
import optax

from fgt_jax import core
from fgt_jax.config import flatten
from fgt_jax.decoders import Decoding, decode
from fgt_jax.digests import code_digest, digest
from fgt_jax.features.own import name_of
from fgt_jax.model import Model
from fgt_jax.training.problem import Problem
from fgt_jax.training.step import Batch, Loss, TrainState, train_step

_OWN, _RELEASE = "your optimizer, loss or decoder", "release"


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
    facts[_OWN] = _program(problem, loss, optimizer) if is_own else None
    facts[_RELEASE] = digest(code_digest(), jax.__version__)
    facts["the model to start from"] = start and digest(start.params)
    return facts


def changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """What keeps a run from resuming, in words."""
    is_comparable = old.get(_RELEASE) == new[_RELEASE] or None in (old.get(_OWN), new[_OWN])
    free = (
        {_RELEASE} if is_comparable else {_RELEASE, _OWN}
    )  # Another release lowers a function in another way.
    return [
        f"{key} was {value!r}" if key.startswith("config.") else f"{key} has changed"
        for key, value in old.items()
        if key not in free and new.get(key) != value
    ]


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
