"""The cache of features on disk: where it is, who is using it, and keeping it within its bound."""

import contextlib
import logging
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import filelock
import platformdirs

from fgt_jax.errors import FgtError

logger = logging.getLogger(__name__)

_DEFAULT_GIGABYTES = "20"


class Cache(NamedTuple):
    """A run's hold on the cache. No shard that it holds goes before it ends."""

    shards: Path
    own: Path  # For this run's drafts, and what no other run can use.

    def hold(self, shard: Path) -> None:
        with (self.own / "held").open("a") as names:
            names.write(f"{shard.name}\n")


def cache_folder() -> Path:
    given = os.environ.get("FGT_CACHE")
    return Path(given).expanduser().resolve() if given else platformdirs.user_cache_path("fgt-jax")


def most_bytes() -> float:
    given = os.environ.get("FGT_CACHE_GB") or _DEFAULT_GIGABYTES
    with contextlib.suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise FgtError(f"FGT_CACHE_GB is {given!r}. Give a number of gigabytes, such as {_DEFAULT_GIGABYTES}.")


@contextlib.contextmanager
def use_cache() -> Iterator[Cache]:
    bound, root = most_bytes(), cache_folder()
    with contextlib.ExitStack() as stack:
        try:
            own = stack.enter_context(_registered(root))
        except OSError as error:
            logger.warning(
                "%s: %s, so features are not kept. Set FGT_CACHE to a folder.", root, error.strerror
            )
            root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            own = stack.enter_context(_registered(root))
        try:
            yield Cache(root / "features", own)
        finally:
            stack.close()
            trim(root, bound)


def trim(root: Path, bound: float) -> None:
    """Remove the shards that were used longest ago, and what killed runs left."""
    shards, held, now = [], set[str](), time.time()
    for lock in root.glob("features/*.lock"):
        with contextlib.suppress(OSError):
            try:
                with filelock.FileLock(lock, blocking=False):
                    shutil.rmtree(lock.with_suffix(".run"), ignore_errors=True)
                    lock.unlink()
            except filelock.Timeout:
                held.update((lock.with_suffix(".run") / "held").read_text().split())
    for file in root.glob("features/*.shard"):
        with contextlib.suppress(OSError):
            shards.append(((facts := file.stat()).st_mtime, facts.st_size, file))
    total = sum(size for _, size, _ in shards)
    for used, size, file in sorted(shards):
        if total <= bound or used > now:
            break
        with contextlib.suppress(OSError):
            if file.name not in held and file.stat().st_mtime == used:  # Or a run has just taken it up.
                file.unlink()
                total -= size


@contextlib.contextmanager
def _registered(root: Path) -> Iterator[Path]:
    own = root / "features" / f"{secrets.token_hex(8)}.run"
    own.parent.mkdir(0o700, parents=True, exist_ok=True)
    with filelock.FileLock(own.with_suffix(".lock")):
        own.mkdir()
        yield own
