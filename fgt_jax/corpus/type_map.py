"""Renaming types as labels are read."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, own_or_shipped, read_text
from fgt_jax.taxonomy import Taxonomy

_SHIPPED = Path(__file__).parent.parent / "type_maps"


class TypeMap:
    """Gives each label its new names.

    Args:
        source: a mapping from a label to a name or a list of them, a file of such pairs, the name
            of a shipped map, or "coarse", which cuts every label down to its top level.
        drop_unmapped: drop labels that have no entry, rather than keep them as they are.
        taxonomy: the tree of the old labels, where they are not paths.

    >>> TypeMap({"PER": "/person"})(["PER", "LOC"])
    (['/person', 'LOC'], 1)
    """

    def __init__(
        self,
        source: PathLike | Mapping[str, str | Iterable[str]],
        *,
        drop_unmapped: bool = False,
        taxonomy: Taxonomy | None = None,
    ) -> None:
        self.is_coarse, self.drop_unmapped = source == "coarse", drop_unmapped
        self._tree = taxonomy or Taxonomy()
        self._entries: dict[str, list[str]] = {}
        pairs = (
            [] if self.is_coarse else source.items() if isinstance(source, Mapping) else _read_pairs(source)
        )
        for old, new in pairs:
            self._entries.setdefault(old, []).extend([new] if isinstance(new, str) else new)

    @property
    def splits(self) -> bool:
        """Whether it gives any label several paths."""
        return any(len(Taxonomy().deepest(names)) > 1 for names in self._entries.values())

    def __call__(self, labels: list[str]) -> tuple[list[str], int]:
        """One mention's new labels, and how many of the old had no entry."""
        if self.is_coarse:
            return list(dict.fromkeys(self._tree.path(label)[0] for label in labels)), 0
        mapped = [label for label in labels if label in self._entries]
        # An ancestor goes where its descendant went, unless it has an entry of its own.
        covered = self._tree.with_ancestors(mapped)
        unmapped = [label for label in labels if label not in covered]
        new = [name for label in mapped for name in self._entries[label]]
        return list(dict.fromkeys(new if self.drop_unmapped else new + unmapped)), len(unmapped)

    def apply(self, labels: list[str], tally: Counter[str]) -> list[str]:
        """The new labels. Those that had no entry are counted in `tally`."""
        new, unmapped = self(labels)
        outcome = "dropped" if self.drop_unmapped else "kept as they are (--drop_unmapped drops them)"
        tally[f"Labels with no entry in the type map, {outcome}"] += unmapped
        return new


def _read_pairs(source: PathLike) -> Iterable[tuple[str, str | list[str]]]:
    text = read_text(own_or_shipped(source, _SHIPPED.glob("*.tsv"), "type map", "coarse"))
    if text.lstrip().startswith("{"):
        try:
            return msgspec.json.decode(text, type=dict[str, str | list[str]]).items()
        except msgspec.DecodeError as error:
            raise FgtError(f'{source}: {error}. Write the map as {{"old": "new", ...}}.') from None
    pairs: list[tuple[str, str | list[str]]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line.strip(",;") or line.startswith("#"):
            continue
        cells = next((cells for mark in "\t;, " if len(cells := _cells(line, mark)) == 2), None)
        if cells is None:
            raise FgtError(
                f"{source}:{number}: the line is not a pair. Write the old type, a tab, and the new."
            )
        old, new = cells
        # A path may be listed with its ancestors: "/art,/art/music".
        pairs.append(
            (max(old.split(","), key=len) if ",/" in old else old, new.split(",") if ",/" in new else new)
        )
    return pairs


def _cells(line: str, mark: str) -> list[str]:
    if mark == "," and line.startswith("/") and len(line.split()) == 2 and ", " not in line:
        return []  # The commas are within a list of paths.
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=mark)) if cell.strip()]
    except csv.Error:
        return []
