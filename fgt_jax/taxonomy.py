"""The type tree."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, own_or_shipped, read_text

MOST_TYPES, MOST_DEPTH = 100_000, 32
_SHIPPED = Path(__file__).parent / "type_trees"


class Taxonomy:
    """A forest of type names, numbered so that each type comes right before its descendants.

    A name that starts with `/` is a path, and its parent is the path less its last part. Any other
    name is at the top level, unless `parents` or `separator` places it.

    >>> Taxonomy(["/person/artist", "drug"]).names
    ('/person', '/person/artist', 'drug')
    >>> Taxonomy(["person-actor"], separator="-").path("person-actor")
    ('person', 'person-actor')
    """

    def __init__(
        self, names: Iterable[str] = (), parents: Mapping[str, str | None] | None = None, separator: str = ""
    ) -> None:
        self._placed, self.separator = dict(parents or {}), separator
        self._paths: dict[str, tuple[str, ...]] = {}
        self._closures: dict[tuple[str, ...], tuple[str, ...]] = {}
        paths: dict[str, tuple[str, ...]] = {}
        for given in {*names, *self._placed}:
            path = self.path(given)
            paths |= {name: path[:depth] for depth, name in enumerate(path, 1)}
            if len(paths) > MOST_TYPES:
                raise FgtError(
                    f"There are more than {MOST_TYPES:,} types. Check that the labels are types, "
                    "not names or ids, or merge some with --type_map."
                )
        self.names = tuple(sorted(paths, key=paths.__getitem__))
        self.index = {name: number for number, name in enumerate(self.names)}
        self.parents = {name: self._parent(name) for name in self.names}

    @classmethod
    def of(cls, given: Taxonomy | PathLike | None) -> Taxonomy:
        """A tree as it is, or one from a file, or an empty one."""
        return given if isinstance(given, cls) else cls() if given is None else cls.from_file(given)  # type: ignore[arg-type]

    @classmethod
    def from_file(cls, file: PathLike, separator: str = "") -> "Taxonomy":
        """Read one type a line. A flat name that is indented goes under the line that it is indented from.

        "figer", "gft" and "people" name the trees that ship, unless a file has that name.

        >>> Taxonomy.from_file("gft").parents["/person/artist/actor"]
        '/person/artist'
        """
        text = read_text(own_or_shipped(file, _SHIPPED.glob("*.txt"), "type tree"))
        parents: dict[str, str | None] = {}
        above: list[tuple[int, str]] = []
        for number, line in enumerate(text.split("\n"), 1):
            name = line.strip()
            if not name or name.startswith("#"):
                continue
            if "\t" in name:
                raise FgtError(f"{file}:{number}: the line has several columns. Give one type a line.")
            indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
            above = [entry for entry in above if entry[0] < indent]
            parent = above[-1][1] if above and name[0] != "/" else _implied_parent(name, separator)
            if parents.setdefault(name, parent) != parent:
                raise FgtError(f"{file}:{number}: {name!r} is in the tree twice. Give each type one parent.")
            above.append((indent, name))
        return cls(parents=parents, separator=separator)

    def including(self, names: Iterable[str]) -> "Taxonomy":
        """This tree with more types."""
        return Taxonomy(names, self.parents, self.separator)

    def path(self, name: str) -> tuple[str, ...]:
        """The type's ancestors from the top down, then the type. It need not be in the tree."""
        if name in self._paths:
            return self._paths[name]
        path = [name]
        while (parent := self._parent(path[-1])) is not None:
            if parent in path:
                raise FgtError(f"The type {parent!r} is its own ancestor. Remove the cycle from the tree.")
            if len(path) == MOST_DEPTH:
                raise FgtError(f"The type {name!r:.60} is more than {MOST_DEPTH} levels deep. Flatten it.")
            path.append(parent)
        return self._paths.setdefault(name, tuple(reversed(path)))

    def with_ancestors(self, names: Iterable[str]) -> frozenset[str]:
        return frozenset[str]().union(*map(self.path, names))

    def closure(self, names: Iterable[str]) -> tuple[str, ...]:
        """`with_ancestors`, in the tree's order."""
        if (names := tuple(names)) not in self._closures:
            self._closures[names] = tuple(sorted(self.with_ancestors(names), key=self.path))
        return self._closures[names]

    def deepest(self, names: Iterable[str]) -> frozenset[str]:
        """The names that are not an ancestor of another."""
        paths = list(map(self.path, names))
        return frozenset(path[-1] for path in paths) - {above for path in paths for above in path[:-1]}

    @cached_property
    def paths(self) -> np.ndarray:
        """`[types, depth]`: each type's path as numbers, padded with -1. The decoders take this."""
        return pad([[self.index[step] for step in self.path(name)] for name in self.names])

    def _parent(self, name: str) -> str | None:
        return self._placed[name] if name in self._placed else _implied_parent(name, self.separator)


def pad(rows: list[list[int]]) -> np.ndarray:
    """Lists of type numbers as one array, padded with -1."""
    width = max(map(len, rows), default=0)
    return np.array([row + [-1] * (width - len(row)) for row in rows], np.int32)


def _implied_parent(name: str, separator: str) -> str | None:
    mark = "/" if name.startswith("/") else separator
    return (name.rpartition(mark)[0] or None) if mark else None
