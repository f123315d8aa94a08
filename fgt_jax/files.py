"""Finding, opening and safely writing the files that users name."""

import contextlib
import glob
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from fgt_jax.errors import FgtError

PathLike = str | os.PathLike[str]
Files = PathLike | Iterable[PathLike]


def expand(files: Files) -> list[Path]:
    """The files named by a path, a folder, a glob, a comma-separated string of them, or a list."""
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
    matches = sorted(glob.glob(str(path), recursive=True)) if name else []  # noqa: PTH207
    if not matches:
        raise FgtError(f"{name}: no such file. Check the name and the working directory.")
    return list(dict.fromkeys(path for match in matches for path in expand(match)))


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


def suffix(name: str) -> str:
    """The extension that tells the format: ".csv" for "a.CSV.gz"."""
    return Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", name.lower())).suffix


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """A file or standard input, plain or compressed. The caller adds the name to any error."""
    with (
        contextlib.nullcontext(sys.stdin) if str(path) == "-" else path.open("rb") as named,
        # With no name to go by, xopen looks at the content: many a ".gz" file is not one.
        open(named.fileno(), "rb", closefd=False) as raw,
        xopen(raw, "rb", threads=0) as stream,
    ):
        yield raw if stream is raw else io.BufferedReader(_Unpacked(stream), 1 << 16)


class _Unpacked(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except Exception as error:  # Each decompressor has its own kinds.
            raise FgtError(f"the file is damaged or cut short ({error}). Fetch it again.") from None


def as_text(stream: IO[bytes], encoding: str = "utf-8-sig") -> IO[str]:
    """Line ends stay as they are. Bytes that do not decode are marked, for `check_text` to place."""
    return io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")


def check_text(text: str, first_line: int = 1) -> str:
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        guess = "utf-16" if "\0" in text[:100] else "cp1252"
        raise FgtError(
            f"{first_line + text.count(chr(10), 0, error.start)}: the text is not UTF-8. "
            f"Save the file as UTF-8, or name its encoding, as in --encoding={guess}."
        ) from None
    return text


def read_text(path: Path) -> str:
    """A small UTF-8 file, whole."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FgtError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from None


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
