"""A tree of arrays as an Orbax checkpoint, under a name that no other save has.

A JSON file beside it, written afterwards, names it. So a save that is killed leaves the last one whole.
"""

import contextlib
import re
import secrets
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import tensorstore

from fgt_jax import folders, hosts
from fgt_jax.errors import FgtError
from fgt_jax.folders import Place

type Arrays = dict[str, Any]

NAME = r"weights-[0-9a-f]{16}"
OURS = re.compile(rf"{NAME}(\..*)?|\.draft-[0-9a-f]+-\w+\.json")  # With what a killed save leaves.


def write_arrays(folder: Place, arrays: Arrays, *, compress: bool) -> str:
    """Returns their name in the folder. Of several processes, this one alone takes part."""
    import jax
    from orbax.checkpoint import v1 as ocp

    name, context = f"weights-{secrets.token_hex(8)}", ocp.Context()
    context.array.saving.use_compression = compress
    context.memory.deepcopy_host_arrays = False  # Nothing changes them until the save returns.
    context.multiprocessing.primary_host = jax.process_index()
    context.multiprocessing.active_processes = {jax.process_index()}
    context.asynchronous.create_directories_asynchronously = False
    with tempfile.TemporaryDirectory() as stage, context, _without_peers():
        here = (folder if _is_plain(folder) else Path(stage)) / name
        try:
            # As NumPy arrays they carry no device layout, and so open on any machine.
            ocp.save(here, jax.device_get(arrays))
        except ValueError as error:  # How TensorStore reports a full disk.
            raise FgtError(f"{folder}: it could not be written ({error!s:.150}). Check the disk.") from error
        (here / "commit_success.txt").write_bytes(b"")  # Orbax notes the user's full path here.
        if not _is_plain(folder):
            folders.copy_tree(here, folder / name)
    return name


def _is_plain(place: Place) -> bool:
    """Orbax takes a path for a glob pattern, and in silence leaves out what that does not match."""
    return isinstance(place, Path) and not re.search(r"[][*?\\]", place.as_posix())


def _without_peers() -> contextlib.AbstractContextManager[Any]:
    """Orbax 0.12 compares the path among all processes, whichever are active, and would wait for ever."""
    if not hosts.is_joined():
        return contextlib.nullcontext()
    from unittest import mock

    return mock.patch("orbax.checkpoint.experimental.v1._src.saving.execution._check_directory_consistency")


def read_arrays(place: Place) -> Arrays:
    """What `ocp.load` gives. Importing Orbax would take as long as all the rest of a small prediction."""
    if _is_plain(place):
        return _read_store(place)
    with tempfile.TemporaryDirectory() as stage:
        folders.copy_tree(place, Path(stage))
        return _read_store(Path(stage))


def _read_store(place: Path) -> Arrays:
    state = place / "state"
    entries = msgspec.json.decode((state / "_METADATA").read_bytes())["tree_metadata"].values()
    store = tensorstore.KvStore.open({"driver": "ocdbt", "base": {"driver": "file", "path": f"{state}/"}})
    tree: Arrays = {}
    reads = []
    for keys in ([each["key"] for each in entry["key_metadata"]] for entry in entries):
        branch = tree
        for key in keys[:-1]:
            branch = branch.setdefault(key, {})
        spec = {"driver": "zarr3", "fill_missing_data_reads": False}
        array = tensorstore.open(spec, kvstore=store.result() / f"{'.'.join(keys)}/", read=True)
        reads.append((branch, keys[-1], array.result().read()))
    for branch, key, future in reads:
        branch[key] = future.result()
    return tree


@contextlib.contextmanager
def tidied(folder: Place, manifests: list[Place], check_claim: Callable[[], None]) -> Iterator[None]:
    """A save. Whether it works or not, what we wrote and no manifest names is then removed."""
    check_claim()
    try:
        yield
    finally:
        check_claim()
        with contextlib.suppress(OSError):
            named = b"".join(each.read_bytes() for each in manifests if each.exists())
            for entry in folders.entries(folder):
                if OURS.fullmatch(entry.name) and f'"{entry.name}"'.encode() not in named:
                    folders.remove(entry)
