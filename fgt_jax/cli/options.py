"""Flags that several commands share."""

import contextlib
import sys
from typing import IO, Any

from absl import flags

import fgt_jax
from fgt_jax.errors import FgtError
from fgt_jax.files import write_whole


def define_device(values: flags.FlagValues) -> None:
    flags.DEFINE_enum(
        "device", "auto", ["auto", "cpu", "gpu", "tpu"], "Where to compute.", flag_values=values
    )


def use_device(values: flags.FlagValues) -> None:
    if values.device == "auto":
        return
    import jax

    jax.config.update("jax_platforms", {"gpu": "cuda"}.get(values.device, values.device))
    try:
        jax.devices()
    except (RuntimeError, AssertionError):
        extra = {"gpu": "cuda13"}.get(values.device, values.device)
        raise FgtError(
            f"JAX finds no {values.device.upper()}. Install 'jax[{extra}]' on a machine that has one, "
            "or pass --device=cpu."
        ) from None


def define_taxonomy(values: flags.FlagValues) -> None:
    flags.DEFINE_string("taxonomy", None, "A type tree: one type a line, indented under its parent.", values)
    flags.DEFINE_string("separator", "", "What joins the levels of a type name, as in person-actor.", values)


def taxonomy(values: flags.FlagValues) -> "fgt_jax.Taxonomy | None":
    if values.taxonomy:
        return fgt_jax.Taxonomy.from_file(values.taxonomy, values.separator)
    return fgt_jax.Taxonomy(separator=values.separator) if values.separator else None


def open_output(path: str | None) -> contextlib.AbstractContextManager[IO[Any]]:
    return contextlib.nullcontext(sys.stdout.buffer) if path in (None, "-") else write_whole(str(path))


def require(values: flags.FlagValues, *names: str) -> None:
    for name in names:
        if not values[name].value:
            raise flags.Error(f"--{name} is required")
