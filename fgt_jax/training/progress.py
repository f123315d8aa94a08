"""Checkpoints of an unfinished run, kept inside the model's folder until the model is."""

import contextlib
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import jax
import msgspec
import numpy as np

from fgt_jax import arrays, checkpoint, folders, hosts
from fgt_jax.digests import digest
from fgt_jax.errors import FgtError
from fgt_jax.folders import Place
from fgt_jax.training.devices import local
from fgt_jax.training.facts import changes

logger = logging.getLogger(__name__)

_FORMAT = 1
_AFRESH = "To discard its progress and begin anew, pass --restart."


class _Note(msgspec.Struct):
    format: int
    time: float  # When the run stood here.
    facts: dict[str, Any]  # What must not change, by the name that a message gives it.
    position: dict[str, Any]
    arrays: dict[str, str]  # The checkpoint of each tree.


class Progress:
    """Every process calls this alike, and the first one writes. With no folder, nothing is kept."""

    def __init__(self, model: Place | None, check_claim: Callable[[], None], name: str = "main") -> None:
        self._model, self._check_claim = model, check_claim
        self._folder: Place = model / checkpoint.PROGRESS if model else None
        self._file: Place = model / checkpoint.PROGRESS / f"{name}.json" if model else None
        self._written: dict[str, tuple[Any, str]] = {}  # Each tree's version, and its checkpoint.
        self._facts: Callable[[], dict[str, Any]] = dict
        self._last, self._seconds, self._is_terminated = time.monotonic(), 0.0, False
        self._writing: Future[None] | None = None
        self._memory: dict[str, arrays.Arrays] = {}  # Kept, since fresh pages cost more than the copying.
        self._costs: list[tuple[float, float]] = []

    def within(self, name: str) -> Progress:
        """For a further model that the run trains."""
        return Progress(self._model, self._check_claim, name)

    def begin(
        self, facts: Callable[[], dict[str, Any]], seconds: float
    ) -> tuple[Any, dict[str, list]] | None:
        """The position and the leaves of each tree, if there is a checkpoint."""
        self._facts, self._seconds = cache(facts), seconds
        text = self._file.read_bytes() if self._file and self._file.exists() else b""
        if hosts.rank().total > 1:
            hosts.agree(digest(self._facts()), "their settings")
            hosts.agree(digest(text), "what they find in the model's folder, which all must see")
        if not text:
            return None
        try:
            note = msgspec.json.decode(text, type=_Note)
            self._check(note)
            trees = {key: arrays.read_arrays(self._folder / name) for key, name in note.arrays.items()}
        except FgtError:
            raise
        except (OSError, KeyError, ValueError) as error:
            raise FgtError(f"{self._model}: the unfinished run here is damaged. {_AFRESH}") from error
        return note.position, {key: [tree[str(n)] for n in range(len(tree))] for key, tree in trees.items()}

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        """Round the calls of `offer`. SIGTERM takes its course after the next save, or at the end."""
        with contextlib.ExitStack() as stack:
            self._writer = stack.enter_context(ThreadPoolExecutor(1))
            if self._file and threading.current_thread() is threading.main_thread():
                self._handler = signal.signal(signal.SIGTERM, self._note_signal) or signal.SIG_DFL
                stack.callback(signal.signal, signal.SIGTERM, self._handler)
            yield
        self._wait()
        self._memory.clear()
        if self._costs:
            costs = len(self._costs), *map(sum, zip(*self._costs, strict=True))
            logger.info("%d checkpoints held training up for %.1f s, and took %.1f s beside it", *costs)
        if self._is_terminated:
            signal.raise_signal(signal.SIGTERM)

    def offer(self, position: Any, trees: dict[str, tuple[Any, Any]], settle: Callable[[], None]) -> None:
        """Save if it is time, while training goes on. `settle` first brings the position up to date.

        `trees` has each one's version, by which an unchanged one is written once.
        """
        if not self._file:
            return
        is_ending = any(hosts.from_all(self._is_terminated))
        is_free = not (self._seconds and self._writing and not self._writing.done())
        is_due = is_free and time.monotonic() >= self._last + self._seconds
        if not hosts.rank().number and (is_ending or is_due):
            settle()
            self._wait()
            self._start_save(position, trees)
        if is_ending:
            self._wait()
            hosts.wait_for_all()
            logger.info("Saved the run, and stopping as asked. The same command resumes it")
            signal.signal(signal.SIGTERM, self._handler)
            signal.raise_signal(signal.SIGTERM)
            self._is_terminated = False  # The program's own handler lets it go on.
            signal.signal(signal.SIGTERM, self._note_signal)

    def clear(self) -> None:
        if self._folder and not hosts.rank().number and self._folder.is_dir():
            self._check_claim()
            for note in self._notes():  # First, so that none names what is gone.
                note.unlink()
            if self._folder.is_dir():
                folders.remove(self._folder)

    def _note_signal(self, *_: object) -> None:
        self._is_terminated = True

    def _notes(self) -> list[Place]:
        return [
            each for each in folders.entries(self._folder) if each.suffix == ".json" and each.name[0] != "."
        ]

    def _check(self, note: _Note) -> None:
        if note.format > _FORMAT:
            raise FgtError(
                f"{self._model}: the unfinished run here is from a newer release. Upgrade fgt-jax."
            )
        if changed := changes(note.facts, msgspec.json.decode(msgspec.json.encode(self._facts()))):
            raise FgtError(
                f"{self._model}: this folder holds an unfinished run that differs: {'; '.join(changed)}. "
                f"To resume it, run it as it was. {_AFRESH}"
            )

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _start_save(self, position: Any, trees: dict[str, tuple[Any, Any]]) -> None:
        self._last, copies = time.monotonic(), {}
        note = _Note(_FORMAT, time.time(), {}, msgspec.to_builtins(position), {})
        for key, (version, tree) in trees.items():
            if self._written.get(key, (None,))[0] == version:
                note.arrays[key] = self._written[key][1]
            elif leaves := jax.tree.leaves(tree):
                copies[key] = version, _copy_into(self._memory.setdefault(key, {}), leaves)
        self._writing = self._writer.submit(self._write, note, copies, time.monotonic() - self._last)

    def _write(self, note: _Note, copies: dict[str, tuple[Any, arrays.Arrays]], held_up: float) -> None:
        started = time.monotonic()
        self._folder.mkdir(exist_ok=True)
        with arrays.tidied(self._folder, [self._file, *self._notes()], self._check_claim):
            for key, (version, leaves) in copies.items():
                note.arrays[key] = arrays.write_arrays(self._folder, leaves, compress=False)
                self._written[key] = version, note.arrays[key]
            note.facts = self._facts()
            self._check_claim()
            folders.replace_file(self._file, msgspec.json.encode(note))
        self._costs.append((held_up, time.monotonic() - started))


def _copy_into(memory: arrays.Arrays, leaves: list[jax.Array]) -> arrays.Arrays:
    for number, leaf in enumerate(leaves):
        is_key = jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)  # As in an optimizer that adds noise.
        array = np.asarray(local(jax.random.key_data(leaf) if is_key else leaf))
        np.copyto(memory.setdefault(str(number), np.empty_like(array)), array)
    return memory
