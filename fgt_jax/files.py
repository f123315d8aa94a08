"""Finding, opening and safely writing the files that users name."""

import contextlib
import glob
import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from fgt_jax.errors import FgtError

PathLike = str | os.PathLike[str]
Files = PathLike | Iterable[PathLike]


def expand(files: Files) -> list[Path]:
    """The files named by a path, a glob, a comma-separated string of them, or a list."""
    if not isinstance(files, str | os.PathLike):
        return [path for name in files for path in expand(name)]
    name = os.fspath(files)
    path = Path(name).expanduser()
    if name and os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long list of names)
        return [path]
    if "," in name:
        return expand(filter(None, map(str.strip, name.split(","))))
    matches = sorted(glob.glob(str(path), recursive=True)) if name else []  # noqa: PTH207
    if not matches:
        raise FgtError(f"{name}: no such file. Check the name and the working directory.")
    return [Path(match) for match in matches]


@contextlib.contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """A UTF-8 file, plain or compressed, with any line ends turned to LF."""
    try:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as file:
            yield file
    except UnicodeDecodeError:
        raise FgtError(f"{path}: the file is not UTF-8 text. Save it with UTF-8 encoding.") from None
    except (EOFError, LZMAError, zlib.error) as error:
        raise FgtError(f"{path}: the compressed file is damaged ({error}). Fetch it again.") from None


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
    draft = target.with_name(f".draft-{secrets.token_hex(4)}-{target.name}")
    try:
        with xopen(draft, "wb", threads=0) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
