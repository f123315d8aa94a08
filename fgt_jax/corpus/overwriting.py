"""Keeping an output from replacing an input, or another output."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fgt_jax.corpus.reading import Source
from fgt_jax.errors import FgtError
from fgt_jax.files import expand, is_tfds, tfds_parts


def refuse_overwrite(
    outputs: Mapping[str, Any], inputs: Mapping[str, Any], *, in_place: bool = False
) -> None:
    """Each is by the name of its flag. With `in_place`, a lone input may be replaced."""
    named = {path.resolve(): name for name, data in inputs.items() for path in _files(data)}
    for name, output in outputs.items():
        if isinstance(output, str | os.PathLike) and output not in ("", "-"):
            other = named.setdefault(Path(output).expanduser().resolve(), name)
            if other != name and not (in_place and len(named) == 1):
                raise FgtError(f"{output}: --{name} would overwrite a file of --{other}. Write it elsewhere.")


def _files(data: Any) -> Iterator[Path]:
    if isinstance(data, Source):
        yield from _files(data.data)
    elif isinstance(data, list | tuple | set):
        for each in data:
            if isinstance(each, Source | str | os.PathLike):
                yield from _files(each)
    elif isinstance(data, str | os.PathLike) and data not in ("", "-"):
        for path in expand(data):
            if not is_tfds(path):
                yield path
            elif (own := tfds_parts(path)[0]) and Path(own).expanduser().exists():
                yield from expand(own)
