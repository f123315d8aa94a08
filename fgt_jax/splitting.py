"""`split`: training and test data that share no entity, no document, or neither."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from tqdm.auto import tqdm

from fgt_jax.corpus import Data, Record, read
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.overwriting import refuse_overwrite
from fgt_jax.corpus.records import squeeze, units_of
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, write_whole
from fgt_jax.labeling.spool import Spool

_SIDES = ("train", "test")


def split(
    data: Data,
    train: PathLike,
    test: PathLike,
    *,
    by: str | Collection[str] = "entity",
    share: float = 0.2,
    seed: int = 0,
) -> dict[str, dict[str, int]]:
    """Write the two sides as JSON Lines, and return their counts.

    A record goes to each side with that side's mentions. Split by both, a test entity's mentions in
    training documents go to neither side, nor do a training entity's in test documents.
    """
    by = [by] if isinstance(by, str) else list(by)
    if not by or not set(by) <= {"entity", "document"}:
        raise FgtError(f"There is no split by {','.join(by)!r}. Choose entity, document, or both.")
    if not 0 < share < 1:
        raise FgtError(f"The share is {share}. It must be above 0 and below 1.")
    refuse_overwrite({"train": train, "test": test}, {"input": data})
    with Spool[Record](dict) as records, write_whole(train) as first, write_whole(test) as second:
        # Entities are drawn class by class, so that even a short list has each class on both sides.
        strata: dict[str, dict[str, Any]] = {kind: {} for kind in by}
        for record in records.keep(read(data).records("labels")):
            for mention in record["mentions"]:
                for kind, key in _keys(record, mention, by).items():
                    strata[kind].setdefault(key, frozenset(mention["labels"] if kind == "entity" else ()))
        chosen = {kind: _draw(each, share, seed) for kind, each in strata.items()}
        counts = {side: {"records": 0, "mentions": 0} for side in _SIDES}
        for record in tqdm(records, "Splitting", unit=" records", disable=None, delay=1, leave=False):
            sides = [
                {key in chosen[kind] for kind, key in _keys(record, each, by).items()}
                for each in record["mentions"]
            ]
            for side, file in zip(_SIDES, (first, second), strict=True):
                if kept := [
                    each
                    for each, its in zip(record["mentions"], sides, strict=True)
                    if its == {side == "test"}
                ]:
                    file.write(encode_jsonl([record | {"mentions": kept}]))
                    counts[side]["records"] += 1
                    counts[side]["mentions"] += len(kept)
        for side, count in counts.items():
            if not count["mentions"]:
                raise FgtError(
                    f"The {side} side would be empty. Give more data, or change the share or the seed."
                )
    return counts


def _keys(record: Record, mention: Record, by: list[str]) -> dict[str, str]:
    """With no key to say, equal names are one entity and equal texts one document."""
    keys = {}
    for kind in by:
        given = (mention if kind == "entity" else record).get(kind)
        part = slice(mention["start"], mention["end"]) if kind == "entity" else slice(None)
        keys[kind] = squeeze(units_of(record)[part]).casefold() if given is None else str(given)
    return keys


def _draw(strata: dict[str, Any], share: float, seed: int) -> set[str]:
    """Every (1 / share)th key, in a random order that keeps each stratum together."""
    groups = defaultdict(list)
    for key in sorted(
        strata, key=lambda key: hashlib.sha256(f"{seed} {key}".encode(errors="replace")).digest()
    ):
        groups[strata[key]].append(key)
    keys = [key for group in groups.values() for key in group]
    return {
        key for place, key in enumerate(keys) if int((place + 1) * share + 0.5) > int(place * share + 0.5)
    }
