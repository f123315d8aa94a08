"""How the corpus uses each name, which tells the names that mostly mean something else."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from fgt_jax.labeling.documents import Document
from fgt_jax.labeling.frames import TELLING, VOTES, Fit, Frame, Sides, frame_at, measure_fit
from fgt_jax.labeling.gazetteer import Gazetteer
from fgt_jax.labeling.matching import Match, Paragraph, name_key
from fgt_jax.labeling.words import is_capital, opens_sentence

_BACKGROUND = 30_000  # Frames of other words to compare with.
_LEAST_FIT_OF_TITLE = -0.15  # A title is a word's main meaning, so it takes more to drop one than a seed.
_PERSONAL = frozenset({"person", "persons", "people", "per", "human"})
_NOT_BEFORE_PEOPLE = ("the", "a", "an", "in", "at")


@dataclass
class _Uses:
    lower: int = 0
    within: int = 0  # As part of some other name.
    bare: int = 0  # Capitalised, and a name by itself. The next three count some of these.
    capital: int = 0  # Not at the start of a sentence.
    own: int = 0  # In a document that has another name of the entity.
    rival: int = 0  # In a document where it ends someone else's name.
    example: str = ""  # One such name.
    # By whether it is in lower case. `own` uses are not in doubt, and are left out.
    frames: dict[bool, Counter[Frame]] = field(default_factory=lambda: {False: Counter(), True: Counter()})

    def add(self, other: _Uses) -> None:
        for name in ("lower", "within", "bare", "capital", "own", "rival"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.example = other.example or self.example
        for is_lower, frames in other.frames.items():
            self.frames[is_lower].update(frames)


class Counted(NamedTuple):
    documents: list[Document]
    uses: dict[str, _Uses]


def total_uses(batches: Iterable[Counted]) -> tuple[int, dict[str, _Uses]]:
    """The number of documents, and the uses in them."""
    count, totals = 0, defaultdict[str, _Uses](_Uses)
    for batch in batches:
        count += len(batch.documents)
        _add_uses(totals, batch.uses)
    return count, totals


def _add_uses(totals: defaultdict[str, _Uses], uses: dict[str, _Uses]) -> None:
    for key, each in uses.items():
        totals[key].add(each)


class Survey:
    """Counts whose size depends on the names, and not on the corpus."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer
        self._uses: defaultdict[str, _Uses] = defaultdict(_Uses)
        self._background: dict[bool, Counter[Frame]] = {False: Counter(), True: Counter()}  # By lower case.
        self._wanted = _BACKGROUND
        # "WHO" is not "who", unless the whole table was typed in capitals.
        names = gazetteer.spellings
        is_shouted = all(map(str.isupper, names.values())) and any(len(name) > 6 for name in names)
        self._acronyms = {
            key for key, name in names.items() if name.isupper() and " " not in key and not is_shouted
        }

    def count(self, documents: Iterable[Document]) -> Counted:
        """The documents with their `matches`, and the uses in them. Any process may run this."""
        counted = Counted(list(documents), defaultdict(_Uses))
        for document in counted.documents:
            self._read(document, counted.uses)
        return counted

    def add(self, batches: Iterable[Counted]) -> Iterator[Document]:
        """The counted documents. After the last, the ambiguous names are dropped."""
        for documents, uses in batches:
            _add_uses(self._uses, uses)
            for document in documents:
                self._sample_from(document)
                yield document
        self._settle()

    def add_totals(self, totals: Iterable[Any], documents: Iterable[Document]) -> int:
        """`add`, from the `total_uses` of each part. It reads the first `documents`, and counts all."""
        count = 0
        for size, uses in totals:
            count += size
            _add_uses(self._uses, {key: _Uses(**each) for key, each in uses.items()})
        for document in takewhile(lambda _: self._wanted > 0, documents):
            self._sample_from(document)
        self._settle()
        return count

    def _sample_from(self, document: Document) -> None:
        for number, text in enumerate(document.paragraphs if self._wanted > 0 else ()):
            if self._wanted > 0 and (number % 8 == 7 or self._wanted > _BACKGROUND * 0.9):
                self._sample(Paragraph(text))

    def _settle(self) -> None:
        if not self.gazetteer.is_cased:
            self._find_common_nouns()
        self._drop_ambiguous()
        self._drop_misfits()

    def _read(self, document: Document, all_uses: dict[str, _Uses]) -> None:
        gazetteer = self.gazetteer
        bare: defaultdict[str, list[Frame]] = defaultdict(list)
        rivals: Counter[tuple[str, str]] = Counter()
        for paragraph in map(Paragraph, document.paragraphs):
            reached, keys = 0, paragraph.keys
            document.matches.append(self._matches(paragraph))
            for start, end, key in document.matches[-1]:
                if end <= reached:
                    continue
                reached, tokens, uses = end, paragraph.tokens, all_uses[key]
                if not paragraph.is_capitalised(start, end):
                    if start and keys[start - 1] in (".", "/", "@"):
                        continue  # An address.
                    uses.lower += 1
                    uses.frames[True][frame_at(keys, start, end)] += 1
                elif not paragraph.is_part_of_name(start, end):
                    uses.bare += 1
                    uses.capital += end - start > 1 or not opens_sentence(tokens, start)
                    bare[key].append(frame_at(keys, start, end))
                elif end - start == 1 and keys[max(start - 1, 0)] != "of":
                    is_last = paragraph.continues_name(start)
                    if is_last and keys[max(start - 2, 0)] == "the":
                        continue  # "the River Thames" is no one else.
                    if not gazetteer.is_own_word(key, keys[start - 1 if is_last else end]):
                        uses.within += not (is_last and opens_sentence(tokens, start - 1))
                        if is_last and keys[start - 1] != "." and not paragraph.continues_name(start - 1):
                            rivals[key, " ".join(tokens[start - 1 : end])] += 1
        names = Counter(map(gazetteer.owners.__getitem__, bare))
        for key, frames in bare.items():
            if names[gazetteer.owners[key]] > 1 and " " not in key:
                all_uses[key].own += len(frames)
            else:
                all_uses[key].frames[False].update(frames)
        title = name_key(document.title)
        for key, rival in {key: rival for (key, rival), count in rivals.items() if count > 1}.items():
            if names[gazetteer.owners[key]] == 1 and key != title:
                all_uses[key].rival += len(bare[key])
                all_uses[key].example = rival

    def _matches(self, paragraph: Paragraph) -> list[Match]:
        found = self.gazetteer.matcher(paragraph.keys)
        return [
            (at, end, key)
            for at, end, key in found
            if key not in self._acronyms or paragraph.tokens[at].isupper()
        ]

    def _sample(self, paragraph: Paragraph) -> None:
        tokens, start = paragraph.tokens, 0
        while start < len(tokens):
            end, is_name = start + 1, is_capital(tokens[start])
            while is_name and end < len(tokens) and is_capital(tokens[end]):
                end += 1
            if tokens[start].isalpha() and paragraph.keys[start] not in TELLING:
                self._background[not is_name][frame_at(paragraph.keys, start, end)] += 1
                self._wanted -= is_name
            start = end

    def _find_common_nouns(self) -> None:
        """Settle each seed's case by its class's: users type "Aspirin" and "mozart" too."""
        gazetteer = self.gazetteer
        is_lower = {key: uses.lower > uses.capital for key, uses in self._uses.items()}
        votes = defaultdict(list)
        for key, vote in is_lower.items():
            votes[gazetteer[key].types[0]].append(vote)
        shares = {top: (sum(each) / len(each), len(each)) for top, each in votes.items()}
        for key, vote in is_lower.items():
            share, voters = shares[gazetteer[key].types[0]]
            if gazetteer.spellings[key].islower():
                is_common = share > 0.5 or (vote and share > 0.2)
            else:
                is_common = vote and share >= 0.8 and voters >= 3
            if is_common:
                gazetteer.lower_case.add(key)

    def _drop_ambiguous(self) -> None:
        gazetteer = self.gazetteer
        for key, uses in self._uses.items():
            if key in gazetteer.lower_case:
                if uses.capital > uses.lower and " " not in key:
                    gazetteer.dropped.setdefault(key, "mostly a proper name, unlike others of its type")
            elif uses.lower > uses.capital:
                cure = "" if gazetteer.is_cased else "; if that is what you mean, list it so"
                gazetteer.dropped.setdefault(key, f"mostly in lower case{cure}")
            elif uses.rival > max(uses.own, uses.bare / 3):
                gazetteer.dropped.setdefault(key, f'often short for another name, such as "{uses.example}"')
            elif uses.within > 2 * uses.bare + 2:
                gazetteer.dropped.setdefault(key, "mostly part of other names")

    def _drop_misfits(self) -> None:
        """Drop the single words that are used much less as their class is than its other names are."""
        gazetteer, usual = self.gazetteer, self._usual()
        background = {is_lower: Sides(frames) for is_lower, frames in self._background.items()}
        classes: defaultdict[tuple[str, bool], dict[str, Fit]] = defaultdict(dict)
        for key, uses in self._uses.items():
            is_lower = key in gazetteer.lower_case
            if key not in gazetteer.dropped and (frames := uses.frames[is_lower]):
                group = gazetteer[key].types[0], is_lower
                classes[group][key] = measure_fit(frames, usual[group], background[is_lower])
        for fits in classes.values():
            typical = statistics.median(fit.mean for fit in fits.values())
            least = _LEAST_FIT_OF_TITLE if gazetteer.is_cased else max(typical, 0) / 3
            for key, (mean, error, (before, after)) in fits.items():
                if " " not in key and mean + 2 * error < max(least, 0) and mean < least:
                    phrase = f"{before} {gazetteer.spellings[key]} {after}".strip()
                    gazetteer.dropped[key] = f'mostly used unlike others of its type, as in "{phrase}"'

    def personal_types(self) -> set[str]:
        """The types whose names end in a surname: by their own name, or else by how their names are used."""
        types = {name for entity in self.gazetteer.entities.values() for name in entity.types}
        named = {name for name in types if name.strip("/").lower() in _PERSONAL}
        return named or {
            top
            for (top, is_lower), sides in self._usual(full_names=True).items()
            if not is_lower and sum(sides.counts[0][word] for word in _NOT_BEFORE_PEOPLE) < 0.12 * sides.total
        }

    def dropped(self) -> list[dict[str, Any]]:
        """Each dropped name, why, and how often it occurs. The commonest come first."""
        uses = {key: each.lower + each.bare + each.within for key, each in self._uses.items()}
        return [
            {"name": self.gazetteer.spellings[key], "reason": reason, "uses": uses.get(key, 0)}
            for key, reason in sorted(self.gazetteer.dropped.items(), key=lambda item: -uses.get(item[0], 0))
        ]

    def _usual(self, full_names: bool = False) -> defaultdict[tuple[str, bool], Sides]:
        usual: defaultdict[tuple[str, bool], Sides] = defaultdict(Sides)
        for key, uses in self._uses.items():
            if key not in self.gazetteer.dropped and (" " in key or not full_names):
                is_lower = key in self.gazetteer.lower_case
                usual[self.gazetteer[key].types[0], is_lower].add(uses.frames[is_lower], VOTES)
        return usual
