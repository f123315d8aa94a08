"""A module a file format.

A reader gives `(place, value)` pairs, the place being a line or row number. A value is a record in any
known shape, or the `FgtError` that stands for a faulty one, so that reading can go on past it.
A writer takes an `Output` and records, and counts on it what the format cannot hold.
"""

import importlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import IO, Any, NamedTuple

from fgt_jax.corpus.options import Tally
from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError

Values = Iterable[tuple[Any, Any]]


@dataclass
class Checked:
    """Values that are all records, and known to pass the check."""

    places: Sequence[Any]
    records: list[Record]
    has_labels: bool = True

    def __iter__(self) -> Iterator[tuple[Any, Record]]:
        return zip(self.places, self.records, strict=True)


class Output(NamedTuple):
    stream: IO[bytes]
    tally: Tally
    refuse: Callable[[str], None]  # Says why the current record cannot be written. It raises, or skips it.

    def leave_out(self, format: str, keys: Iterable[str]) -> None:
        for key in keys:
            self.tally[f"Values of {key!r} left out, since {format} cannot hold them"] += 1


def optional(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise FgtError(
            f"this format needs {module.partition('.')[0]}. Install fgt-jax with the extra [{extra}]."
        ) from None
