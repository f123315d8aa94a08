"""Training mentions on their way to the devices, a window of many batches at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, PartitionSpec
from ml_collections import ConfigDict

from fgt_jax import hosts
from fgt_jax.features.hashing import scramble
from fgt_jax.parallel import most_workers
from fgt_jax.training import devices
from fgt_jax.training.examples import Examples, Features
from fgt_jax.training.targets import Targets

_BATCHES_PER_WINDOW = 33  # With a power of two, a mention's slots would all fall in one cache set.
_STRIPS_PER_BATCH = 8  # So a window comes from 264 places in the data.


class Window(NamedTuple):
    """A `Batch` laid out a slot at a time, which is the order that scoring reads it in."""

    rows: Any  # [slots, mentions]
    values: Any  # [slots, mentions]
    keep: Any  # [slots, mentions]: a feature survives dropout if a random byte is at most this.
    targets: Any  # `Targets`
    chances: Any  # [mentions, 2]: that a mention takes part in a pass, and that it does with its name hidden.


_BY_SLOT = PartitionSpec(None, devices.AXIS)
WINDOW_SPECS = Window(_BY_SLOT, _BY_SLOT, _BY_SLOT, devices.SHARED, devices.SHARED)


class Mentions:
    """Makes windows of examples. `rows` is the run's `row_table`, and `counts` how often each row occurs."""

    def __init__(
        self,
        examples: Examples,
        rows: np.ndarray,
        counts: np.ndarray,
        make_targets: Callable[[np.ndarray, Features], Targets],
        chances: np.ndarray,
        config: ConfigDict,
    ) -> None:
        self.examples, self.chances, self._rows, self._make_targets = examples, chances, rows, make_targets
        # Rare features are dropped most, since new text will have others in their place.
        keep = (1 - config.dropout) * counts / (counts + config.rare_dropout)
        self._limits = np.ceil(keep * 256 - 1).clip(0).astype(np.uint8)

    def window(self, numbers: np.ndarray) -> Window:
        """A number of -1 is padding."""
        features = self.examples.take(numbers)
        rows = self._rows.take(features.ids.T)
        # Row 0 serves every feature that is left out, so it must never move.
        values = np.multiply(features.values.T, rows != 0, order="C")
        targets = self._make_targets(numbers, features)
        return Window(rows, values, self._limits.take(rows), targets, self.chances[numbers])


class Windows:
    """Mentions dealt into windows of one size. These stay on the devices if all fit, or else are read anew.

    Reading takes strips of mentions in a row, so those are what is shuffled. A pass shuffles within a window.
    """

    def __init__(
        self,
        mentions: Mentions,
        numbers: np.ndarray,
        batch_size: int,
        mesh: Mesh,
        random: np.random.Generator,
    ) -> None:
        self.size = batch_size * min(_BATCHES_PER_WINDOW, -(-len(mentions.examples) // batch_size))
        strips = _rows_of(numbers, max(batch_size // _STRIPS_PER_BATCH, 1))
        self._numbers = _rows_of(random.permutation(strips).ravel(), self.size)
        self._mentions, self._mesh, self._rank = mentions, mesh, hosts.rank()
        self._fits = 9 * mentions.examples.slots * self._numbers.size <= devices.room(mesh)
        self._kept: dict[int, Window] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def whole(self, count: int) -> list[Window]:
        """The first ones, on the host."""
        return list(map(self._mentions.window, self._numbers[:count]))

    def stream(self, order: Iterable[int]) -> Iterator[Window]:
        """The next few are read while the devices compute."""
        with ThreadPoolExecutor(count := max(most_workers() // 2, 1)) as readers:
            yield from readers.map(self._on_devices, order, buffersize=count + 1)

    def _on_devices(self, number: int) -> Window:
        if number in self._kept:
            return self._kept[number]
        own = self._mentions.window(self._numbers[number].reshape(self._rank.total, -1)[self._rank.number])
        window = Window(*map(devices.place, own, [self._mesh] * len(own), WINDOW_SPECS, strict=True))
        if self._fits:
            self._kept[number] = window
        return window


def drop_features(
    window: Window, dice: jax.Array, lots: jax.Array, is_name: np.ndarray, dropout: float
) -> tuple[jax.Array, jax.Array]:
    """The window's rows and values in this pass. `is_name` marks the slots of a mention's name."""
    kept = roll(dice, len(is_name)) >> 24 <= window.keep
    kept &= ~(is_name[:, None] & (lots < window.chances[:, 1])[None])
    return window.rows * kept, window.values * kept * (1 / (1 - dropout))


def roll(dice: Any, count: int) -> Any:
    """`[count, mentions]` random numbers from one a mention. JAX's own would cost a CPU more than a step."""
    return scramble(dice[None] + scramble(np.arange(1, count + 1, dtype=np.uint32))[:, None])


def _rows_of(numbers: np.ndarray, width: int) -> np.ndarray:
    return np.pad(numbers, (0, -len(numbers) % width), constant_values=-1).reshape(-1, width)
