"""A module a file format.

A reader gives `(place, value)` pairs, the place being a line or row number. A value is a record in any
known shape, or the `FgtError` that stands for a faulty one, so that reading can go on past it.
A writer takes an `Output` and records, and counts on it what the format cannot hold.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import batched, filterfalse
from typing import IO, Any, NamedTuple

from fgt_jax.corpus.options import Tally
from fgt_jax.corpus.records import Record

Values = Iterable[tuple[Any, Any]]

BATCH = 100  # Records or rows that go from a reader together.


@dataclass
class Checked:
    """Values that are all records, and known to pass the check."""

    places: Sequence[Any]
    records: list[Record]
    has_labels: bool = True

    def __iter__(self) -> Iterator[tuple[Any, Record]]:
        return zip(self.places, self.records, strict=True)

    def in_batches(self) -> Iterator[Checked]:
        for part in (slice(at, at + BATCH) for at in range(0, len(self.records), BATCH)):
            yield Checked(self.places[part], self.records[part], self.has_labels)


class Output(NamedTuple):
    stream: IO[bytes]
    tally: Tally
    refuse: Callable[[str], None]  # Says why the current record cannot be written. It raises, or skips it.

    def leave_out(self, format: str, keys: Iterable[str], held: Set[str] = frozenset()) -> None:
        for key in filterfalse(held.__contains__, keys):
            self.tally[f"Values of {key!r} left out, since {format} cannot hold them"] += 1


def in_batches(values: Values) -> Iterator[Values]:
    return batched(values, BATCH, strict=False)
