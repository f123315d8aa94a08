"""Compiling so that an accelerator repeats its own results, and keeps a CPU's precision."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import jax


def exact_jit(function: Callable[..., Any], *, threads: bool = True, **options: Any) -> Any:
    """`jax.jit`, without an accelerator's rounded products and sums in any order.

    `threads=False` keeps a CPU from handing out work that is too small to share.
    """

    @wraps(function)
    def exact(*arguments: Any) -> Any:
        with jax.default_matmul_precision("highest"):
            return function(*arguments)

    flags: dict[str, Any] = {"xla_gpu_deterministic_ops": True}
    if not threads:
        flags["xla_disable_hlo_passes"] = "cpu-parallel-task-assigner"
    return jax.jit(exact, compiler_options=flags, **options)
