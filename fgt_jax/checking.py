"""`check`: what is in labelled data, and what is wrong with it, before training."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from tqdm.auto import tqdm

from fgt_jax.corpus.offsets import shifted_mentions
from fgt_jax.corpus.options import Tally
from fgt_jax.corpus.reading import SHIFTED, Data, read
from fgt_jax.corpus.records import Record, merge_mentions, squeeze, units_of
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike
from fgt_jax.taxonomy import Taxonomy

_EXAMPLES = 5
_CONFLICT = "Mentions that have other labels in a copy of their text"
_UNTYPED = "Mentions with no type, which training skips"
_UNMARKED = "Records that do not say where their mentions are"


@dataclass
class _Survey:
    tree: Taxonomy
    counts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    label_sets: Counter[frozenset[str]] = field(default_factory=Counter)
    texts: defaultdict[str, dict[int, Any]] = field(default_factory=lambda: defaultdict(dict))
    first_labels: dict[tuple[int, int, int], tuple[frozenset[str], str]] = field(default_factory=dict)
    findings: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, file: str, place: str, record: Record) -> None:
        units = units_of(record)
        self.texts[file].setdefault(hash(squeeze(units)), place)
        self.counts[file]["records"] += 1
        if "mentions" not in record:
            self.findings[_UNMARKED].append(place)
            return
        for mention in shifted_mentions(record) if "text" in record else ():
            self.findings[SHIFTED].append(f"{place}: {units[mention['start'] : mention['end']]!r:.60}")
        listed = len(record["mentions"])
        merge_mentions(record)
        self.counts[file]["mentions"] += len(record["mentions"])
        self.counts[file]["repeats"] += listed - len(record["mentions"])
        key = hash(units if isinstance(units, str) else tuple(units))
        for mention in record["mentions"]:
            start, end = mention["start"], mention["end"]
            labels = self.tree.with_ancestors(mention.get("labels", ()))
            self.label_sets[labels] += 1
            if not labels:
                self.findings[_UNTYPED].append(place)
                continue
            first, first_place = self.first_labels.setdefault((key, start, end), (labels, place))
            if not (first <= labels or labels <= first):
                self.findings[_CONFLICT].append(
                    f"{place}: {units[start:end]!r:.60} is {sorted(labels - first)}, "
                    f"and {sorted(first - labels)} at {first_place}"
                )


def check(data: Data, *, taxonomy: Taxonomy | PathLike | None = None) -> dict[str, Any]:
    """Counts by file and by type, every fault, and warnings. Faults stop training; warnings do not."""
    source, survey, tally = read(data), _Survey(Taxonomy.of(taxonomy)), Tally()
    faults: list[str] = []
    with tqdm(desc="Checking", unit=" records", unit_scale=True, disable=None, delay=1) as progress:
        for part in source.by_file():
            try:
                for prefix, place, record in part.located(tally, faults.append):
                    survey.add(prefix.rpartition(":")[0] or prefix.strip(), f"{prefix}{place}", record)
                    progress.update()
            except FgtError as fault:  # The rest of this file cannot be read, but the next may.
                faults.append(str(fault))

    frequencies: Counter[str] = Counter()
    for labels, count in survey.label_sets.items():
        frequencies.update(dict.fromkeys(labels, count))
    tree = survey.tree.including(frequencies)
    tally["Repeated spans, each merged into one mention"] = sum(
        each["repeats"] for each in survey.counts.values()
    )
    findings = survey.findings
    del tally[SHIFTED]  # The findings have these with their places.
    findings["Pairs of types with nearly the same name"] = list(_near_duplicates(tree))
    for one, other in combinations(survey.texts, 2):
        places, others = survey.texts[one], survey.texts[other]
        shared = [f"{place} and {others[key]}" for key, place in places.items() if key in others]
        findings[f"Texts in both {one} and {other}"] = shared
    warnings = [{"what": what, "count": count, "examples": []} for what, count in tally.items() if count]
    warnings += [
        {"what": what, "count": len(found), "examples": found[:_EXAMPLES]}
        for what, found in findings.items()
        if found
    ]
    return {
        "files": {
            file: {key: each[key] for key in ("records", "mentions")} for file, each in survey.counts.items()
        },
        "types": {
            name: {"level": len(tree.path(name)), "mentions": frequencies[name]} for name in tree.names
        },
        "faults": faults,
        "warnings": warnings,
    }


def _near_duplicates(tree: Taxonomy) -> Iterator[str]:
    """Names that differ in case, punctuation or a plural, or siblings that are one slip of the pen apart."""
    groups: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)
    for name in tree.names:
        whole = "".join(re.findall(r"[^\W_]+", name.casefold()))
        groups[None, whole.removesuffix("s") or name].append(name)
        parent = tree.parents[name] or ""
        own = "".join(re.findall(r"[^\W_]+", name.removeprefix(parent).casefold()))
        if 5 <= len(own) <= 60 and own.isalpha():
            for variant in {own} | {own[:at] + own[at + 1 :] for at in range(len(own))}:
                groups[parent, variant].append(name)
    pairs = sorted({(names[0], other) for names in groups.values() for other in names[1:]})
    return (f"{one!r} and {other!r}" for one, other in pairs)
