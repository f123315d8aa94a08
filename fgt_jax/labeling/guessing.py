"""Types for what an entity table lacks: dates, and names whose contexts agree on a type."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from tqdm.auto import tqdm

from fgt_jax.corpus import Record
from fgt_jax.labeling.gazetteer import Entity, Gazetteer
from fgt_jax.labeling.matching import OPENING_WORDS, Paragraph
from fgt_jax.labeling.spans import Span, relabel
from fgt_jax.labeling.words import opens_sentence

logger = logging.getLogger(__name__)

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DATE = re.compile(
    rf"\b(?:(?:\d\d? )?{_MONTH}(?: \d\d?\b)?(?:(?: ,)? \d{{4}})?"
    r"|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b"
)
# Over a letter a token: Capitalised, Initial, "of", "the", another joining word, a stop, or a space.
_NAME = re.compile(r"(?:C|I\.)(?:C|I\.|j(?=C))*(?<=C)(?:ot?C+)?")
_LETTERS = {".": ".", "of": "o", "the": "t"} | dict.fromkeys(
    ["de", "van", "von", "da", "del", "du", "&"], "j"
)

_FEWEST_USES = 3
_SURE_OF_TOP, _SURE_BELOW = 0.75, 0.5  # A type's least mean probability over a name's uses.
_FEWEST_EXAMPLES, _MOST_RECORDS = 1000, 300_000
# The voter must judge a name that it never saw, so it gets only a name's shape, endings and clusters.
_UNSEEN_GROUPS = ("words", "head", "first", "whole", "bigrams", "prefixes", "characters")
_VOTER = {
    "features": dict.fromkeys(_UNSEEN_GROUPS, 0.0) | {"suffixes": 0.4, "word_clusters": 1.0},
    **{"per_entity": 3, "name_dropout": 0.0, "candidates": "all", "epochs": 4, "holdout": 0.0},
    "finder": "none",
    "decoder": "best_path",
}

# Takes a stage's name and a function of records, and gives its result for each part of the corpus.
type FromEach = Callable[[str, Callable[[Iterable[Record]], Any]], Iterable[Any]]


class Guesser:
    """First gives a `Finder` its spans, with no types for names. Then `vote` fills those in."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer
        dates = [entity.types for title, entity in gazetteer.entities.items() if _DATE.fullmatch(title)]
        counts = Counter(name for types in dates for name in types)
        self._date_types = tuple(name for name, count in counts.items() if count > max(len(dates) / 2, 2))
        self._words: Counter[str] = Counter()

    def __call__(self, paragraph: Paragraph) -> Iterator[Span]:
        tokens, keys = paragraph.tokens, paragraph.keys
        self._words.update(tokens)
        for date in _DATE.finditer(paragraph.text):
            start = paragraph.text.count(" ", 0, date.start())
            end = start + date[0].count(" ") + 1
            if " ".join(tokens[start:end]) == date[0] and not paragraph.is_part_of_name(start, end):
                is_date = self._date_types and date[0] != "May"
                yield Span(start, end, Entity(date[0], self._date_types) if is_date else None, "date")
        letters = "".join([_LETTERS.get(t) or ("CI"[len(t) == 1] if t[0].isupper() else " ") for t in tokens])
        for start, end in map(re.Match.span, _NAME.finditer(letters)):
            if opens_sentence(tokens, start) and (keys[start] in OPENING_WORDS or end - start == 1):
                start += 1
            name = " ".join(tokens[start:end])
            if name and letters[start] in "CI":
                yield Span(start, end, Entity(name, ()), "model")

    def vote(
        self, from_each: FromEach, records: Iterable[Record], train: Callable[..., Any]
    ) -> dict[str, tuple[str, ...]]:
        """The types that each unlisted name's uses agree on, by a model of the listed names' contexts.

        It learns from the first of `records`, which are those of the whole corpus.
        """
        uses, tops, words = totals = Counter[str](), Counter[str](), Counter[str]()
        for counts in from_each("names", self._count):
            for total, each in zip(totals, counts, strict=True):
                total.update(each)
        # A model that knows only drugs would call every person a drug.
        is_broad = sum(count >= 0.02 * tops.total() for count in tops.values()) >= 3
        if not (is_broad and tops.total() >= max(_FEWEST_EXAMPLES, uses.total() / 9)):
            logger.info("The table has too few of the corpus's names, or too few kinds, to type the rest by")
            return {}

        def is_wanted(mention: Record) -> bool:
            name = mention["entity"]
            return not mention["labels"] and uses[name] >= max(_FEWEST_USES, 2 * words[name.lower()])

        @cache
        def voter() -> Any:
            logger.info("Training a model to type the names that the table lacks")
            return train(islice(records, _MOST_RECORDS), config=_VOTER)

        def tally(part: Iterable[Record]) -> dict[str, dict[str, float]]:
            typer, shares = voter(), defaultdict[str, Any](Counter)
            unlisted = (record | {"mentions": list(filter(is_wanted, record["mentions"]))} for record in part)
            typed = typer.predict(record for record in unlisted if record["mentions"])
            for record in tqdm(
                typed, "Voting", unit=" records", unit_scale=True, disable=None, delay=1, leave=False
            ):
                for mention in record["mentions"]:
                    for name, score in zip(mention["labels"], mention["scores"], strict=True):
                        shares[mention["entity"]][name] += score / uses[mention["entity"]]
            return shares

        votes = defaultdict[str, Any](Counter)
        for shares in from_each("votes", tally):
            for entity, each in shares.items():
                votes[entity].update(each)
        return {entity: self._agreed(shares) for entity, shares in votes.items()}

    def _count(self, records: Iterable[Record]) -> tuple[dict[str, int], ...]:
        """The uses of unlisted names, of top-level types, and of the words seen since the last count."""
        uses, tops = Counter[str](), Counter[str]()
        for mention in (mention for record in records for mention in record["mentions"]):
            if not mention["labels"]:
                uses[mention["entity"]] += 1
            elif mention["source"] != "date":
                tops[mention["labels"][0]] += 1
        words, self._words = self._words, Counter()
        return uses, tops, words

    def _agreed(self, shares: dict[str, float]) -> tuple[str, ...]:
        path = self._gazetteer.taxonomy.path
        return tuple(
            name
            for name, share in shares.items()
            if share > _SURE_BELOW and shares[path(name)[0]] >= _SURE_OF_TOP
        )


def with_votes(records: Iterable[Record], votes: dict[str, tuple[str, ...]]) -> Iterator[Record]:
    """The records with the voted types filled in, less the names that still have none."""
    return relabel(records, lambda mention: mention["labels"] or votes.get(mention["entity"], ()))
