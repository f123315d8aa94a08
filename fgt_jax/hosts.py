"""One job in several processes, which `jax.distributed` joins. With one process, all of this does nothing."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from fgt_jax.errors import FgtError

_is_alone = ContextVar("is_alone", default=False)
# A silent process is soon given up. One that has done its share of the files waits for the rest.
_TIMEOUTS = {"heartbeat_timeout_seconds": 30, "shutdown_timeout_seconds": 7 * 86_400}
_TRANSPORT = re.compile("gloo|nccl|coordination|unavailable", re.IGNORECASE)


class Rank(NamedTuple):
    number: int
    total: int


def join() -> None:
    """Slurm, Open MPI and a TPU slice are recognised. Elsewhere the environment says who we are."""
    import jax

    given: dict[str, Any] = dict(_TIMEOUTS)
    if text := os.environ.get("FGT_PROCESS"):
        if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
            raise FgtError(f"FGT_PROCESS is {text!r}. Give this process's number and their count, as in 0/4.")
        given |= {"process_id": int(match[1]), "num_processes": int(match[2])}
        given["cluster_detection_method"] = "deactivate"
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    if os.environ.get("JAX_COORDINATOR_BIND_ADDRESS", "").startswith("127."):
        from jaxlib import _jax

        # JAX has no setting for it, and CPUs would talk on the address of the host's name.
        _jax.make_gloo_tcp_collectives = partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
    try:
        jax.distributed.initialize(**given)
    except ValueError as error:
        raise FgtError(
            f"--distributed finds no cluster ({str(error).rstrip('.')}). Start the job with a script from "
            "launch/, or set JAX_COORDINATOR_ADDRESS=HOST:PORT and FGT_PROCESS=NUMBER/COUNT."
        ) from None
    wait_for_all()  # The first exchange opens the connections, and waits only briefly for a busy process.


def is_joined() -> bool:
    return "jax" in sys.modules and sys.modules["jax"].distributed.is_initialized()


def rank() -> Rank:
    if _is_alone.get() or not is_joined():
        return Rank(0, 1)
    import jax

    return Rank(jax.process_index(), jax.process_count())


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Work in which the other processes take no part."""
    token = _is_alone.set(True)
    try:
        yield
    finally:
        _is_alone.reset(token)


def from_all(value: Any) -> list[Any]:
    """Each process's number, or array of one shape. It waits for them all."""
    if rank().total == 1:
        return [value]
    import numpy as np
    from jax.experimental import multihost_utils

    return list(multihost_utils.process_allgather(np.asarray(value)))


def wait_for_all() -> None:
    from_all(0)


def from_first(text: str) -> str:
    """The first process's text. All must give one of the same length."""
    import numpy as np

    return from_all(np.frombuffer(text.encode(), np.uint8))[0].tobytes().decode()


def agree(digest: str, what: str) -> None:
    if not all(from_all(from_first(digest) == digest)):
        raise FgtError(f"The processes differ in {what}. Give all of them the same command and files.")


@contextlib.contextmanager
def naming_lost_peers() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if isinstance(error, FgtError) or not (is_joined() and _TRANSPORT.search(str(error))):
            raise
        raise FgtError(
            "Another process of this job has stopped, or cannot be reached; its own output may say why. "
            f"Start them all again, and the job resumes. ({str(error).strip().splitlines()[0]:.200})"
        ) from error
