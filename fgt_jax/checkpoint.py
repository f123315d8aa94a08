"""A model on disk: `model.json`, which names an Orbax checkpoint beside it.

A save writes a new checkpoint and then replaces `model.json`, so the folder always holds a whole model.
"""

import contextlib
import re
import secrets
import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import tensorstore

from fgt_jax.errors import FgtError
from fgt_jax.features.own import name_of
from fgt_jax.files import PathLike, write_whole
from fgt_jax.manifest import Arrays, Manifest, put_together, take_apart
from fgt_jax.model import Model

if TYPE_CHECKING:
    from fgt_jax.config import Config

FORMAT_VERSION = 3
BUNDLED = Path(__file__).resolve().parent / "bundled"
_MANIFEST = "model.json"
_WEIGHTS = r"weights-[0-9a-f]{16}"
# What a save that was killed may leave behind.
_OUR_FILES = re.compile(rf"{_WEIGHTS}(\..*)?|\.draft-[0-9a-f]+-{_MANIFEST}")


class _Header(msgspec.Struct):
    format: Literal["fgt-jax"]
    format_version: int


class _Folder(_Header):
    """These keys stand beside those of the `Manifest`."""

    weights: Annotated[str, msgspec.Meta(pattern=f"^{_WEIGHTS}$")]


def check_destination(path: PathLike) -> Path:
    """The folder, if a model may be saved there: it is new, empty, or one of our models."""
    folder = Path(path).expanduser().resolve()
    if not next(place for place in (folder, *folder.parents) if place.exists()).is_dir():
        raise FgtError(f"{path}: a file is in the way of this folder. Choose another place for the model.")
    if folder.exists() and not all(_OUR_FILES.fullmatch(entry.name) for entry in folder.iterdir()):
        try:
            msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=_Header)
        except OSError, msgspec.DecodeError:
            raise FgtError(
                f"{path}: this folder is not an fgt-jax model, so it was left alone. Name a new or empty one."
            ) from None
    return folder


def save_model(model: Model, path: PathLike) -> None:
    import jax
    from orbax.checkpoint import v1 as ocp

    folder = check_destination(path)
    weights = f"weights-{secrets.token_hex(8)}"
    manifest, arrays = take_apart(model)
    keys = msgspec.to_builtins(_Folder("fgt-jax", FORMAT_VERSION, weights)) | msgspec.to_builtins(manifest)
    context = ocp.Context()
    # A large table of floats hardly compresses, and trying doubles the time.
    context.array.saving.use_compression = model.params.features.nbytes < 40_000_000
    is_new = not folder.exists()
    try:
        with context:
            # As NumPy arrays they carry no device layout, and so open on any machine.
            ocp.save(folder / weights, jax.device_get(arrays))
        (folder / weights / "commit_success.txt").write_bytes(b"")  # Orbax notes the user's full path here.
        with write_whole(folder / _MANIFEST) as file:
            file.write(msgspec.json.format(msgspec.json.encode(keys)) + b"\n")
    except ValueError as error:  # How TensorStore reports a full disk.
        raise FgtError(f"{path}: the model could not be written ({error!s:.150}). Check the disk.") from error
    finally:
        _tidy(folder, is_new)


def load_model(path: PathLike, config: Config = None) -> Model:
    folder = Path(path).expanduser().resolve()
    weights, manifest = _read_manifest(folder)
    functions = _own_functions(folder, manifest.functions, config) if manifest.functions else {}
    try:
        arrays = _read_arrays(folder / weights / "state")
    except (OSError, KeyError, ValueError) as error:
        raise _damaged(folder, "its weights cannot be read") from error
    try:
        return put_together(manifest, arrays, functions)
    except FgtError:
        raise
    except (KeyError, ValueError) as error:
        raise _damaged(folder, f"{_MANIFEST} does not fit its weights") from error


@cache
def bundled_model() -> Model:
    return load_model(BUNDLED)


def _read_arrays(state: Path) -> Arrays:
    """What `ocp.load` gives. Importing Orbax would take as long as all the rest of a small prediction."""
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


def _own_functions(folder: Path, names: dict[str, str], config: Config) -> dict[str, Any]:
    from fgt_jax.config import settings_of

    given = settings_of(config)
    for key, name in names.items():
        if not callable(given.get(key)) or name_of(given[key]) != name:
            raise FgtError(
                f"{folder}: the model needs your function {name} as config.{key}, and holds no code. "
                "Give the config that trained it: --config=FILE, or EntityTyper.load(path, config)."
            )
    return {key: given[key] for key in names}


def _read_manifest(folder: Path) -> tuple[str, Manifest]:
    if not (folder / _MANIFEST).is_file():
        raise FgtError(f"{folder}: no model is here. Name a folder that `fgt train --model` wrote.")
    text = (folder / _MANIFEST).read_bytes()
    try:
        version = msgspec.json.decode(text, type=_Header).format_version
        if version > FORMAT_VERSION:
            raise FgtError(
                f"{folder}: the model has format {version}, from a newer release; this one reads up to "
                f"{FORMAT_VERSION}. Upgrade fgt-jax."
            )
        return msgspec.json.decode(text, type=_Folder).weights, msgspec.json.decode(text, type=Manifest)
    except msgspec.DecodeError as error:
        raise _damaged(folder, f"{_MANIFEST}: {error}") from None


def _damaged(folder: Path, cause: str) -> FgtError:
    return FgtError(f"{folder}: the model is damaged or cut short ({cause}). Copy it again, or retrain.")


def _tidy(folder: Path, is_new: bool) -> None:
    """Remove what we wrote and the manifest does not name, whether the save worked or not."""
    with contextlib.suppress(OSError):
        manifest = (folder / _MANIFEST).read_bytes() if (folder / _MANIFEST).exists() else b""
        for entry in folder.iterdir():
            if _OUR_FILES.fullmatch(entry.name) and f'"{entry.name}"'.encode() not in manifest:
                (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)
        if is_new and not manifest:
            folder.rmdir()
