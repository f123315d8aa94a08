"""Reading `tfds:NAME:SPLIT` and TFDS data sources. TFDS is imported only when one is read."""

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import batched
from pathlib import Path
from types import ModuleType
from typing import Any

from fgt_jax.corpus.blocks import Block
from fgt_jax.corpus.chunks import Chunk
from fgt_jax.corpus.formats import BATCH
from fgt_jax.corpus.formats.jsonl import read_jsonl
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, files_by_split, tfds_parts

type Reader = Callable[[list[Path]], Any]


def split_named(spec: Path, source: Reader) -> Iterator[Chunk]:
    """The chunks of `tfds:NAME:SPLIT`, which is downloaded and prepared if it has not been.

    `source` reads the files of a NAME that is a folder.
    """
    try:
        prepared = _open(*tfds_parts(spec), source)
    except FgtError as error:
        raise FgtError(f"{spec}: {error}") from None
    return split_data_source(prepared, f"{spec}:")


def is_data_source(data: Any) -> bool:
    return hasattr(data, "dataset_info") and hasattr(data, "data_source")


def split_data_source(source: Any, prefix: str = "record ") -> Iterator[Chunk]:
    """Each example holds its record as JSON, which is far quicker to parse than its columns."""
    from tensorflow_datasets.proto import tf_example_pb2

    info, parse = source.dataset_info, tf_example_pb2.Example.FromString
    if "record" not in info.features:
        raise FgtError(f"{info.name} is not from fgt-jax's builders. Pass records instead.")
    for numbers in batched(range(len(source)), BATCH, strict=False):
        with naming_damage(info.data_dir):
            examples = list(map(parse, source.data_source.__getitems__(numbers)))
        lines = b"\n".join(each.features.feature["record"].bytes_list.value[0] for each in examples)
        block = Block(lines, range(numbers[0] + 1, numbers[-1] + 2))
        yield Chunk(prefix, partial(read_jsonl, block, None), len(lines), is_converted=True)


@contextlib.contextmanager
def naming_damage(folder: PathLike) -> Iterator[None]:
    """Around reading prepared files. TFDS, protobuf and array-record each fail in a way of their own."""
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split())
        raise FgtError(f"{folder}: the prepared data is damaged ({cause:.80}). Delete the folder.") from None


def _open(name: str, split: str, source: Reader) -> Any:
    builder = _builder(name, source)
    _check_split(split, builder.split_names)
    builder.download_and_prepare()
    try:
        count = builder.info.splits[split].num_examples
    except ValueError as error:
        raise FgtError(f"{str(error).rstrip('.')}. Choose a slice within the split.") from None
    if not count or _runs_backwards(split, builder.info.splits):
        raise FgtError("the slice has no records. Choose a larger one.")
    with naming_damage(builder.data_dir):
        return builder.as_data_source(split)


def _runs_backwards(split: str, splits: Any) -> bool:
    """TFDS gives such a slice a negative length, or reads on to the end of the file."""
    from tensorflow_datasets.core.splits import AbstractSplit

    parts = AbstractSplit.from_spec(split).to_absolute(splits)
    return any(part.to is not None and (part.from_ or 0) > part.to for part in parts)


def _builder(name: str, source: Reader) -> Any:
    builders = _import_builders()
    if name in builders.PUBLIC:
        return builders.PUBLIC[name]()
    if not name or not Path(name).expanduser().exists():
        names = ", ".join(builders.PUBLIC)
        raise FgtError(f"there is no data set {name!r}. Give a folder or a file, or one of: {names}.")
    files = {split: source(paths) for split, paths in files_by_split(name).items()}
    return builders.EntityFiles(files=files)


def _check_split(split: str, names: tuple[str, ...]) -> None:
    """Before a long download, not after it."""
    from tensorflow_datasets.core.splits import AbstractSplit

    fix = f"Write tfds:NAME:SPLIT with one of {', '.join(names)}, or a slice such as {names[0]}[:10%]."
    if not {part.partition("[")[0].strip() for part in split.split("+")} <= {*names, "all"}:
        raise FgtError(f"there is no split {split!r}. {fix}" if split else f"the split is missing. {fix}")
    try:
        AbstractSplit.from_spec(split)
    except ValueError, TypeError, NotImplementedError:
        raise FgtError(f"{split!r} is not a slice that TFDS takes. {fix}") from None


def _import_builders() -> ModuleType:
    if all(map(importlib.util.find_spec, ("tensorflow_datasets", "array_record"))):
        return importlib.import_module("fgt_jax.corpus.builders")
    if sys.version_info >= (3, 15):
        raise FgtError(
            "TFDS needs array-record, which has no build for Python 3.15. "
            "Use Python 3.14, or give the data as files."
        )
    if sys.platform != "linux":
        raise FgtError("TFDS installs array-record, which it needs, on Linux only. Give the data as files.")
    raise FgtError("this needs TFDS. Install fgt-jax with the extra [tfds].")
