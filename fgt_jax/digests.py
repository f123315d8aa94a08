"""Short names for content, by which kept work is known to be current."""

import hashlib
import sys
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fgt_jax.corpus.type_map import TypeMap
from fgt_jax.features.own import name_of
from fgt_jax.files import PathLike
from fgt_jax.taxonomy import Taxonomy


def digest(*things: Any) -> str:
    """Of plain values, arrays, and our own objects. A function counts by its name alone."""
    return _hash(msgspec.msgpack.encode(things, enc_hook=_plain))


def file_digest(file: PathLike) -> str:
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.blake2b(digest_size=16)).hexdigest()


@cache
def code_digest() -> str:
    """Python's version is part of it, since that settles what a letter is."""
    return digest(
        sys.version_info[:2], [file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))]
    )


def _plain(thing: Any) -> Any:
    if hasattr(thing, "__array__"):
        array = np.ascontiguousarray(thing)
        return str(array.dtype), array.shape, _hash(array.ravel().view(np.uint8))
    if isinstance(thing, Taxonomy):
        return thing.parents, thing.separator
    if isinstance(thing, TypeMap):
        return vars(thing)
    return name_of(thing) if callable(thing) else str(thing)


def _hash(data: Any) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()
