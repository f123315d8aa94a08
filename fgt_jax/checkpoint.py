"""A model on disk: `model.json`, which names an Orbax checkpoint beside it.

A save writes a new checkpoint and then replaces `model.json`, so the folder always holds a whole model.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from fgt_jax import arrays, folders
from fgt_jax.errors import FgtError
from fgt_jax.features.own import name_of
from fgt_jax.files import PathLike
from fgt_jax.folders import Place
from fgt_jax.manifest import Manifest, put_together, take_apart
from fgt_jax.model import Model

if TYPE_CHECKING:
    from fgt_jax.config import Config

FORMAT_VERSION = 4
BUNDLED = Path(__file__).resolve().parent / "bundled"
_MANIFEST = "model.json"
PROGRESS = "fgt-progress"  # The folder that holds an unfinished run.


class _Header(msgspec.Struct):
    format: Literal["fgt-jax"]
    format_version: int


class _Folder(_Header):
    """These keys stand beside those of the `Manifest`."""

    weights: Annotated[str, msgspec.Meta(pattern=f"^{arrays.NAME}$")]


def check_destination(path: PathLike) -> Place:
    """The folder, if a model may be saved there: it is new, empty, or one of our models."""
    folder = folders.locate(path)
    above = folder.parents if isinstance(folder, Path) else ()
    if any(place.exists() and not place.is_dir() for place in (folder, *above)):
        raise FgtError(f"{path}: a file is in the way of this folder. Choose another place for the model.")
    names = {entry.name for entry in folders.entries(folder)} - {PROGRESS, folders.LOCK}
    if not all(map(arrays.OURS.fullmatch, names)):
        try:
            msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=_Header)
        except OSError, msgspec.DecodeError:
            raise FgtError(
                f"{path}: this folder is not an fgt-jax model, so it was left alone. Name a new or empty one."
            ) from None
    return folder


def save_model(model: Model, path: PathLike) -> None:
    with folders.claim(folder := check_destination(path)) as check_claim:
        write_model(model, folder, check_claim)


def write_model(model: Model, folder: Place, check_claim: Callable[[], None]) -> None:
    """Into a folder that is claimed."""
    manifest, tree = take_apart(model)
    with arrays.tidied(folder, [folder / _MANIFEST], check_claim):
        # A large table of floats hardly compresses, and trying doubles the time.
        weights = arrays.write_arrays(folder, tree, compress=model.params.features.nbytes < 40_000_000)
        keys = msgspec.to_builtins(_Folder("fgt-jax", FORMAT_VERSION, weights)) | msgspec.to_builtins(
            manifest
        )
        check_claim()
        folders.replace_file(folder / _MANIFEST, msgspec.json.format(msgspec.json.encode(keys)) + b"\n")


def load_model(path: PathLike, config: Config = None) -> Model:
    folder = folders.locate(path)
    weights, manifest = _read_manifest(folder)
    functions = _own_functions(folder, manifest.functions, config) if manifest.functions else {}
    try:
        tree = arrays.read_arrays(folder / weights)
    except (OSError, KeyError, ValueError) as error:
        raise _damaged(folder, "its weights cannot be read") from error
    try:
        return put_together(manifest, tree, functions)
    except FgtError:
        raise
    except (KeyError, ValueError) as error:
        raise _damaged(folder, f"{_MANIFEST} does not fit its weights") from error


@cache
def bundled_model() -> Model:
    return load_model(BUNDLED)


def _own_functions(folder: Place, names: dict[str, str], config: Config) -> dict[str, Any]:
    from fgt_jax.config import settings_of

    given = settings_of(config)
    for key, name in names.items():
        if not callable(given.get(key)) or name_of(given[key]) != name:
            raise FgtError(
                f"{folder}: the model needs your function {name} as config.{key}, and holds no code. "
                "Give the config that trained it: --config=FILE, or EntityTyper.load(path, config)."
            )
    return {key: given[key] for key in names}


def _read_manifest(folder: Place) -> tuple[str, Manifest]:
    if not (folder / _MANIFEST).is_file():
        if (folder / PROGRESS).is_dir():
            raise FgtError(
                f"{folder}: its training has not finished. Run that `fgt train` again to resume it."
            )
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


def _damaged(folder: Place, cause: str) -> FgtError:
    return FgtError(f"{folder}: the model is damaged or cut short ({cause}). Copy it again, or retrain.")
