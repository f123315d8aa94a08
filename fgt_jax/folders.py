"""A folder that we write, here or in a bucket: one writer at a time, and never half a file."""

import contextlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, draft_of, write_whole

type Place = Any  # A `Path`, or for a bucket an `epath.Path`.

LOCK = ".fgt-lock"
_BUCKETS = {"gs": "gcsfs", "s3": "s3fs", "az": "adlfs"}


def locate(path: PathLike) -> Place:
    scheme, is_remote, _ = os.fspath(path).partition("://")
    if not is_remote:
        return Path(path).expanduser().resolve()
    if scheme not in _BUCKETS:
        raise FgtError(f"{path}: a remote folder starts with gs://, s3:// or az://. Correct it, or mount it.")
    from etils import epath

    try:
        (place := epath.Path(path)).exists()
    except ImportError, ValueError:
        raise FgtError(f"{path}: this needs a driver. Run: pip install {_BUCKETS[scheme]}") from None
    return place


def entries(folder: Place) -> list[Place]:
    return list(folder.iterdir()) if folder.is_dir() else []


@contextlib.contextmanager
def writing(file: Place) -> Iterator[IO[bytes]]:
    """`write_whole`, for a bucket too."""
    with write_whole(file) if isinstance(file, Path) else tempfile.TemporaryFile() as stream:
        yield stream
        if not isinstance(file, Path):
            stream.seek(0)
            with (draft := draft_of(file)).open("wb") as remote:
                shutil.copyfileobj(stream, remote)
            draft.replace(file)


def replace_file(file: Place, content: bytes) -> None:
    with writing(file) as stream:
        stream.write(content)


def remove(entry: Place) -> None:
    if not entry.is_dir():
        entry.unlink()
    elif isinstance(entry, Path):
        shutil.rmtree(entry)
    else:
        entry.rmtree()


def copy_tree(source: Place, target: Place) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.is_dir():
            copy_tree(entry, target / entry.name)
        else:
            with entry.open("rb") as old, (target / entry.name).open("wb") as new:
                shutil.copyfileobj(old, new)


def claim(folder: Place) -> contextlib.AbstractContextManager[Callable[[], None]]:
    """Hold the folder against other writers. Call what it gives before each write."""
    return _locked(folder) if isinstance(folder, Path) else _signed(folder)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[Callable[[], None]]:
    import filelock

    made = [place for place in (folder, *folder.parents) if not place.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        (lock := filelock.FileLock(folder / LOCK)).acquire(blocking=False)
    except filelock.Timeout:
        raise _taken(folder) from None
    try:
        yield lambda: None
    finally:
        with contextlib.suppress(OSError):
            (folder / LOCK).unlink()
            for place in made:
                place.rmdir()
        lock.release()


@contextlib.contextmanager
def _signed(folder: Place) -> Iterator[Callable[[], None]]:
    """A bucket has no locks, and cannot tell a killed run from a live one. So the later run wins."""
    token, lock = secrets.token_bytes(16), folder / LOCK

    def check() -> None:
        if not lock.exists() or lock.read_bytes() != token:
            raise _taken(folder)

    lock.write_bytes(token)
    try:
        yield check
    finally:
        with contextlib.suppress(FgtError):
            check()
            lock.unlink()


def _taken(folder: Place) -> FgtError:
    return FgtError(f"{folder}: another run is writing this folder. Let it finish, or name another folder.")
