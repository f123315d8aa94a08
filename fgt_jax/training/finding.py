"""A model's finder: which kinds of name are its own, the names that it knows, and data for its tagger."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fgt_jax.checkpoint import BUNDLED, bundled_model
from fgt_jax.corpus import Corpus, Record
from fgt_jax.corpus.reading import Sound
from fgt_jax.features.hashing import SliceHasher, scramble
from fgt_jax.features.tables import WordTable
from fgt_jax.features.tokens import Tokens
from fgt_jax.inference.finding import TAGS, MentionFinder
from fgt_jax.inference.known_names import GOES_ON, LONGEST, WITH_CAPITAL, WITHOUT_CAPITAL, match_names
from fgt_jax.inference.scorer import Scorer
from fgt_jax.model import Finder, Model
from fgt_jax.taxonomy import Taxonomy
from fgt_jax.training.parts import Labelled, LabelSets, Part, number_sets

OWN_TAGGER = {"epochs": 0, "max_epochs": 20, "min_count": 1, "learning_rate": 0.2}
_MOST_PARTS = 64  # About five million words.
_SEARCHED_POINTS = 500_000  # The text in which other names are sought.
_MOST_GUIDED = 200  # Names for each label set.
_PRIOR_NAMES = 300  # A text with few other names is taken to have Wikipedia's.
_TOP_SHARE = 0.4  # The part of a kind's ratio that is its top-level type's.
_LEAST_RATIO, _MOST_SAY = 0.2, 3.0


class Sample:
    """The training text, kept as it is read. Of a large set that is an even part, unless it is complete."""

    def __init__(self, finder: str) -> None:
        self._parts: list[tuple[Part, int]] = []
        self.is_complete, self._is_needed = finder == "own", finder != "none"
        self._seen, self._stride = 0, 1

    def note(self, part: Part, source: int) -> Part:
        if self._is_needed and not self._seen % self._stride:
            self._parts.append((part, source))
        self._seen += 1
        if len(self._parts) == _MOST_PARTS and not self.is_complete:
            self._parts, self._stride = self._parts[::2], 2 * self._stride
        return part

    def batches(self) -> list[Labelled]:
        return [part.labelled for part, _ in self._parts if len(part.labelled.corpus.points)]

    def main_corpora(self) -> Iterator[Corpus]:
        """The first source, with the mentions that have a type."""
        return (
            _typed(each.labelled) for each, n in self._parts if not n and len(each.labelled.corpus.points)
        )


def fit_finder(sample: Sample, start: Model | None, taxonomy: Taxonomy) -> Finder | None:
    """The bundled tagger and typer, fitted to the sample. A start whose types stay keeps its names."""
    if not (batches := sample.batches()):
        return None
    bundled = bundled_model()
    assert bundled.finder
    guide = replace(bundled, finder=None)
    earlier = start.finder if start and taxonomy.index.keys() >= set(start.taxonomy.names) else None
    wanted, names = _wanted_kinds(batches, bundled), _known_names(batches)
    if not earlier:
        return Finder(bundled.finder.tagger, guide, wanted, names)
    wanted = np.maximum(wanted, _MOST_SAY if earlier.wanted is None else earlier.wanted)
    return Finder(earlier.tagger, guide, wanted, _merged(names, earlier.names or names))


def _wanted_kinds(batches: Sequence[Labelled], bundled: Model) -> np.ndarray:
    """`Finder.wanted`: how much likelier each of the guide's types is among mentions than among other names.

    The other names hold the model's own kinds too, so a ratio is judged against the mentions' median.
    """
    assert bundled.finder
    guide, tree = Scorer(bundled), bundled.taxonomy
    shares, weights = _distinct_mentions(batches, guide)
    if not len(shares):
        return np.zeros(len(tree.names), np.float32)
    ours = weights @ shares**2  # The guide's sure answers count most.
    others = guide.shares(_other_names(_some_text(batches), MentionFinder(bundled.finder))).sum(axis=0)
    usual = json.loads((BUNDLED / "shares.json").read_bytes())
    others += (others.sum() + _PRIOR_NAMES) * np.array([usual[name] for name in tree.names]) + 0.01

    tops = tree.paths[:, 0]
    by_top = np.bincount(tops, ours)[tops] / np.bincount(tops, others)[tops]
    ratios = (1 - _TOP_SHARE) * ours / others + _TOP_SHARE * by_top
    return np.minimum(ratios / (_LEAST_RATIO * np.median(shares @ ratios)), _MOST_SAY).astype(np.float32)


def _distinct_mentions(batches: Sequence[Labelled], guide: Scorer) -> tuple[np.ndarray, np.ndarray]:
    """The guide's shares for a sample of each label set's names, and weights that favour the small sets."""
    sets = LabelSets()
    labels = np.concatenate(
        [number_sets(each.label_sets, sets)[each.labels] for each in batches], dtype=np.int64
    )
    corpora = [each.corpus for each in batches]
    names = np.concatenate(
        [SliceHasher(each.points)(each.mention_starts, each.mention_ends) for each in corpora]
    )
    distinct = np.unique(labels << 32 | scramble(names), return_index=True)[1]
    distinct = distinct[labels[distinct] >= 0]
    _, firsts, groups, sizes = np.unique(labels[distinct], True, True, True)
    is_drawn = np.arange(len(distinct)) - firsts[groups] < _MOST_GUIDED
    weights = np.zeros(len(labels))
    weights[distinct[is_drawn]] = (np.sqrt(sizes) / np.minimum(sizes, _MOST_GUIDED))[groups[is_drawn]]
    parts = np.split(weights > 0, np.cumsum([len(each.labels) for each in batches])[:-1])
    return np.concatenate(list(map(guide.shares, map(_only, corpora, parts, strict=True)))), weights[
        weights > 0
    ]


def _only(corpus: Corpus, is_kept: np.ndarray) -> Corpus:
    return corpus.with_mentions(corpus.mention_starts[is_kept], corpus.mention_ends[is_kept])


def _typed(batch: Labelled) -> Corpus:
    return _only(batch.corpus, batch.labels >= 0)


def _some_text(batches: Sequence[Labelled]) -> Corpus:
    """The records in the middle, however the text was cut into batches."""
    corpus = Corpus.joined(list(map(_typed, batches)))
    starts = corpus.record_starts
    first = int(starts.searchsorted(max(starts[-1] - _SEARCHED_POINTS, 0) // 2, "right")) - 1
    return corpus.records(first, int(starts[:-1].searchsorted(starts[first] + _SEARCHED_POINTS)))


def _other_names(marked: Corpus, finder: MentionFinder) -> Corpus:
    """The names in the text that touch none of its mentions."""
    none = np.zeros(0, np.intp)
    found = finder.find(marked.with_mentions(none, none))
    opened = np.sort(marked.mention_starts).searchsorted(found.mention_ends)
    return _only(found, opened == np.sort(marked.mention_ends).searchsorted(found.mention_starts, "right"))


def _known_names(batches: Sequence[Labelled]) -> WordTable:
    """The mentions' words, where at least half of their uses in that case are marked."""
    corpora, beginnings, marks = list(map(_typed, batches)), [], []
    for tokens in map(Tokens, corpora):
        hasher, lengths = SliceHasher(tokens.word), tokens.stop - tokens.first
        for length in range(1, LONGEST):
            first = tokens.first[(length < lengths) & (lengths <= LONGEST)]
            beginnings.append(hasher(first, first + length))
        marks.append((hasher(tokens.first, tokens.stop), tokens.is_capital[tokens.first]))
    hashes, capitals = map(np.concatenate, zip(*marks, strict=True))
    going_on = _table(np.concatenate(beginnings), GOES_ON)
    names = _merged(going_on, _table(hashes, WITH_CAPITAL | WITHOUT_CAPITAL))

    marked, uses = np.zeros((2, 2, len(names.hashes)))
    np.add.at(marked, (capitals.astype(int), names.rows(hashes)), 1)
    for tokens in map(Tokens, corpora):
        first, stop = match_names(tokens, names)[0]
        np.add.at(
            uses, (tokens.is_capital[first].astype(int), names.rows(SliceHasher(tokens.word)(first, stop))), 1
        )
    lower, capital = (marked > 0) & (2 * marked >= uses)
    capital |= lower & (uses[1] == 0)  # "aspirin" may open a sentence.
    return names._replace(
        values=(names.values & GOES_ON | WITHOUT_CAPITAL * lower | WITH_CAPITAL * capital).astype(np.uint8)
    )


def _table(hashes: np.ndarray, bits: int) -> WordTable:
    return WordTable.of(hashes, np.full(len(hashes), bits, np.uint8))


def _merged(first: WordTable, second: WordTable) -> WordTable:
    hashes = np.append(first.hashes[:-1], second.hashes[:-1])
    return WordTable.of(hashes, first(hashes) | second(hashes))


def tag_records(corpora: Iterable[Corpus]) -> Sound:
    """The records with each token as a mention, whose type is its place in a name."""
    return Sound(_tag_records(corpora))


def _tag_records(corpora: Iterable[Corpus]) -> Iterator[Record]:
    begin, end, inside, outside, single = range(len(TAGS))
    for corpus in corpora:
        tokens, text = Tokens(corpus), corpus.points.tobytes().decode("utf-32-le", "surrogatepass")
        tags = np.full(tokens.record_bounds[-1], outside)
        spans = np.column_stack([tokens.first, tokens.stop]).tolist()
        for first, stop in sorted(
            spans, key=lambda span: span[1] - span[0]
        ):  # The longest has the last word.
            if stop > first:
                tags[first:stop] = (
                    [begin, *[inside] * (stop - first - 2), end] if stop > first + 1 else single
                )
        rows = np.column_stack([*tokens.offsets, tags]).tolist()
        for (low, high), (first, stop) in zip(
            pairwise(corpus.record_starts.tolist()), pairwise(tokens.record_bounds.tolist()), strict=True
        ):
            yield {
                "text": text[low:high],
                "mentions": [
                    {"start": a - low, "end": b - low, "labels": [TAGS[tag]]}
                    for a, b, tag in rows[first:stop]
                ],
            }
