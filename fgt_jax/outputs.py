"""A folder with an output for each input file. Processes share the files, and a rerun skips the finished.

A file's name ends in a digest of all that went into it, so one that exists is whole and current.
"""

import contextlib
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from fgt_jax import folders, hosts
from fgt_jax.corpus import Data, read
from fgt_jax.corpus.reading import Source
from fgt_jax.digests import code_digest, digest, file_digest
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike
from fgt_jax.folders import Place

logger = logging.getLogger(__name__)

_ENDING = re.compile(r"-[0-9a-f]{12}\.\w+$")
_HIDDEN = re.compile(r"^\.(draft-[0-9a-f]+-\.?)?")


@contextlib.contextmanager
def open_outputs(folder: PathLike, data: Data, settings: Any, *, is_joint: bool = False) -> Iterator[Outputs]:
    """If `is_joint`, each output depends on every input, and not just on its own."""
    place, source = folders.locate(folder), read(data)
    paths = [each.data for each in source.by_file()]
    if not all(isinstance(path, Path) and path.is_file() for path in paths):
        raise FgtError("An output folder needs files as input, and not a stream. Save the input first.")
    # It may lie within a folder of inputs.
    paths = [path for path in paths if path.resolve().parent != place]
    if not paths:
        raise FgtError(f"{folder}: the inputs are in this folder. Name a new or empty one.")
    with contextlib.nullcontext() if hosts.rank().number else folders.claim(place):
        yield Outputs(place, Source(paths, source.options), settings, is_joint)


class Outputs:
    def __init__(self, folder: Place, inputs: Source, settings: Any, is_joint: bool) -> None:
        self._folder, self.inputs, self._sources = folder, inputs, inputs.by_file()
        paths, rank = inputs.data, hosts.rank()
        self._stems = [f"{n:05}-{path.name.partition('.')[0]:.40}" for n, path in enumerate(paths)]
        self._own = range(rank.number, len(paths), rank.total)
        self._entries: dict[str, list[Place]] = {stem: [] for stem in self._stems}
        for entry in folders.entries(self._folder):
            stem, has_ending = _ENDING.subn("", _HIDDEN.sub("", entry.name))
            if has_ending and stem in self._entries:
                self._entries[stem].append(entry)
            elif not entry.name.startswith("."):
                raise FgtError(f"{entry}: this file is not from these inputs. Name a new or empty folder.")

        settings = code_digest(), settings, inputs.options
        keys = {n: digest(settings, str(paths[n]), file_digest(paths[n]))[:12] for n in self._own}
        if is_joint:
            own = np.array([list(bytes.fromhex(keys.get(n, 12 * "0"))) for n in range(len(paths))], np.uint8)
            keys = dict.fromkeys(range(len(paths)), digest(sum(hosts.from_all(own)))[:12])
        self._names = {n: f"{self._stems[n]}-{key}" for n, key in keys.items()}

    @property
    def files(self) -> list[Place]:
        """This process's outputs."""
        return [self._folder / f"{self._names[n]}.jsonl" for n in self._own]

    def from_each(self, stage: str, compute: Callable[[Source], Any]) -> Iterator[Any]:
        """A result for every input, as plain values. Each is computed once, by one process, and kept."""
        notes = [self._folder / f".{name}.{stage}" for name in self._names.values()]
        for n in self._own:
            if not notes[n].exists():
                with hosts.alone():
                    folders.replace_file(notes[n], msgspec.msgpack.encode(compute(self._sources[n])))
        hosts.wait_for_all()
        return (msgspec.msgpack.decode(note.read_bytes()) for note in notes)

    def write(self, work: Callable[[Source, IO[bytes], bool], object]) -> None:
        """`work` takes an input, its output, and whether it is the last. What it replaces is removed."""
        skipped = 0
        for n, file in zip(self._own, self.files, strict=True):
            if file.exists():
                skipped += 1
            else:
                with folders.writing(file) as stream:
                    work(self._sources[n], stream, n == len(self._sources) - 1)
            for entry in self._entries[self._stems[n]]:
                if not entry.name.lstrip(".").startswith(self._names[n]):
                    with contextlib.suppress(FileNotFoundError):
                        entry.unlink()
        if skipped:
            logger.info("Skipped %d of %d files, which an earlier run finished", skipped, len(self._own))
