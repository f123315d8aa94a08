"""Finding, opening and safely writing the files that users name."""

import contextlib
import glob
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any

from xopen import xopen

from fgt_jax.errors import FgtError

PathLike = str | os.PathLike[str]
Files = PathLike | Iterable[PathLike]

_SPLITS = ("train", "dev", "val", "valid", "validation", "test")


def expand(files: Files) -> list[Path]:
    """The files named by a path, a folder, a glob, a comma-separated string of them, or a list.

    `tfds:NAME:SPLIT` stays as it is; `is_tfds` tells it from a file.
    """
    if not isinstance(files, str | os.PathLike):
        return [path for name in files for path in expand(name)]
    name = os.fspath(files)
    path = Path(name).expanduser()
    if name and os.path.isdir(path):  # noqa: PTH112
        return _folder_files(path)
    if name == "-" or (name and os.path.exists(path)):  # noqa: PTH110 (Path.exists raises on a long list of names)
        return [path]
    if "," in name:
        return expand(filter(None, map(str.strip, name.split(","))))
    if is_tfds(path):
        return [path]
    matches = sorted(glob.glob(str(path), recursive=True)) if name else []  # noqa: PTH207
    if not matches:
        raise FgtError(f"{name}: no such file. Check the name and the working directory.")
    return list(dict.fromkeys(path for match in matches for path in expand(match)))


def common_folder(files: Iterable[Path]) -> Path:
    """The deepest that holds them all."""
    return Path(os.path.commonpath({os.path.abspath(file.parent) for file in files} or ["/"]))  # noqa: PTH100


def is_tfds(path: Path) -> bool:
    return str(path).startswith("tfds:") and not path.exists()


def tfds_parts(path: Path) -> tuple[str, str]:
    """The name and the split. A slice has a colon of its own."""
    name, _, split = str(path).removeprefix("tfds:").partition(":")
    return name, split


def files_by_split(name: PathLike) -> dict[str, list[Path]]:
    """A folder's files by how their paths in it start: train.csv, train-2.csv, train/a.csv.

    Anything but a folder is the split "train".
    """
    folder, files = Path(name).expanduser(), expand(name)
    if not folder.is_dir():
        return {"train": files}
    splits: dict[str, list[Path]] = {}
    for file in files:
        if (word := re.split("[^a-z]", str(file.relative_to(folder)).lower())[0]) in _SPLITS:
            splits.setdefault(word, []).append(file)
    if not splits:
        raise FgtError(f"{name}: no file is named after a split. Start each name with train, dev or test.")
    return {split: splits[split] for split in _SPLITS if split in splits}


def _folder_files(folder: Path) -> list[Path]:
    """All but hidden files, Office's lock files, and a data set's README and licence."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.stem.upper() not in ("README", "LICENSE", "LICENCE")
        and path.name not in ("Thumbs.db", "desktop.ini")
    ]
    if not files:
        raise FgtError(f"{folder}: the folder has no files. Check its name.")
    return files


def own_or_shipped(name: PathLike, shipped: Iterable[Path], what: str, *others: str) -> Path:
    """The user's file of that name, or else the shipped one. The error offers `others` as well."""
    path, by_name = Path(name).expanduser(), {file.stem: file for file in sorted(shipped)}
    if str(name) == "-" or (path.exists() and not path.is_dir()):  # A folder "figer" holds the data.
        return path
    if str(name) not in by_name:
        raise FgtError(f"{name}: no such {what}. Give a file, or one of: {', '.join([*others, *by_name])}.")
    return by_name[str(name)]


def suffix(name: str) -> str:
    """The extension that tells the format: ".csv" for "a.CSV.gz"."""
    return Path(uncompressed_name(name.lower())).suffix


def uncompressed_name(name: str) -> str:
    return re.sub(r"\.(gz|bz2|xz|zst)$", "", name)


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """A file or standard input, plain or compressed. The caller adds the name to any error."""
    with (
        contextlib.nullcontext(sys.stdin) if str(path) == "-" else path.open("rb") as named,
        # With no name to go by, xopen looks at the content: many a ".gz" file is not one.
        open(named.fileno(), "rb", 1 << 18, closefd=False) as raw,
        xopen(raw, "rb", threads=0) as stream,
    ):
        fault = "the file is damaged or cut short ({}). Fetch it again."
        yield raw if stream is raw else io.BufferedReader(_Pulled(stream.read, fault))


def as_utf8(stream: IO[bytes], encoding: str | None) -> IO[bytes]:
    if encoding is None:
        return stream
    text = io.TextIOWrapper(stream, encoding, newline="")
    fault = "the file is not in that encoding ({}). Correct --encoding."
    return io.BufferedReader(_Pulled(lambda size: text.read(size).encode(), fault))


class _Pulled(io.RawIOBase):
    """A stream over `pull` that fails with our message: each decompressor has errors of its own."""

    def __init__(self, pull: Callable[[int], bytes], fault: str) -> None:
        self._pull, self._fault, self._held = pull, fault, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._held or self._pull(len(buffer))
        except FgtError:
            raise
        except Exception as error:
            raise FgtError(self._fault.format(error)) from None
        size = min(len(data), len(buffer))
        buffer[:size], self._held = data[:size], data[size:]
        return size


def read_text(path: PathLike) -> str:
    """A small UTF-8 file, whole. It may be compressed."""
    try:
        with open_bytes(Path(path).expanduser()) as stream:
            return io.TextIOWrapper(io.BytesIO(stream.read()), "utf-8-sig").read()
    except FgtError as error:
        raise FgtError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise FgtError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from None


def draft_of[File: PurePath](file: File) -> File:
    return file.with_name(f".draft-{secrets.token_hex(4)}-{file.name}")


@contextlib.contextmanager
def write_whole(path: PathLike) -> Iterator[IO[Any]]:
    """Open a binary file that replaces `path` only once it is complete. `.gz` and the like compress."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(target)
    try:
        with xopen(draft, "wb", threads=0) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
