"""A run on several devices. Each holds the whole model, and works on its share of the mentions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from fgt_jax import hosts
from fgt_jax.compiling import exact_jit
from fgt_jax.errors import FgtError

AXIS = "mentions"
WHOLE, SHARED = PartitionSpec(), PartitionSpec(AXIS)

_LEAST_BATCH = 128
_CPU_ROOM = 400e6


def platform() -> str:
    return _devices()[0].platform


def default_batch_size(mentions: int) -> int:
    """An accelerator is idle on a small batch, and a pass of few steps learns little."""
    most, fewest_steps = (256, 2048) if platform() == "cpu" else (16_384, 32)
    size = min(1 << int(math.log2(max(mentions // fewest_steps, _LEAST_BATCH))), most)
    return size + -size % len(_devices())


def make_mesh(batch_size: int) -> Mesh:
    devices = _devices()
    if batch_size % len(devices):
        if hosts.rank().total > 1:
            raise FgtError(
                f"The {len(devices)} devices cannot share a batch of {batch_size} evenly. "
                f"Pass --config.batch_size={batch_size + -batch_size % len(devices)}."
            )
        devices = devices[: math.gcd(batch_size, len(devices))]
    return Mesh(np.array(devices), (AXIS,))


def room(mesh: Mesh) -> float:
    """The bytes of data that may stay on the devices from pass to pass."""
    stats = mesh.local_devices[0].memory_stats()
    return mesh.size * stats["bytes_limit"] / 3 if stats else _CPU_ROOM


def compile_on(mesh: Mesh, function: Callable[..., Any], specs: tuple[Any, ...], **options: Any) -> Any:
    """`specs` says which arguments are shared out. The function gets `axis_name`, and gives whole results."""
    if mesh.size == 1:
        return exact_jit(partial(function, axis_name=None), **options)
    each = partial(function, axis_name=AXIS)
    return exact_jit(
        jax.shard_map(each, mesh=mesh, in_specs=specs, out_specs=WHOLE, check_vma=False), **options
    )


def place(tree: Any, mesh: Mesh, spec: PartitionSpec = WHOLE) -> Any:
    """Put arrays on the devices. Of one that is shared out, each process gives its own part."""
    if mesh.size == 1:
        return jax.device_put(tree)
    put = partial(jax.make_array_from_process_local_data, NamedSharding(mesh, spec))
    return jax.tree.map(lambda each: put(np.asarray(each)), tree)


def local(tree: Any) -> Any:
    """One device's copy of whole arrays. It lasts until they are next stepped."""
    return jax.tree.map(lambda each: each if len(each.devices()) == 1 else each.addressable_data(0), tree)


def _devices() -> list[Any]:
    if isinstance(chosen := jax.config.jax_default_device, jax.Device):
        return [chosen]
    found = jax.devices(chosen) if hosts.rank().total > 1 else jax.local_devices(backend=chosen)
    return sorted(found, key=lambda device: device.process_index)
