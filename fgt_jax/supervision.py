"""`label`: training records from raw text and a list of names, or from a wiki and a table of its entities."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import batched, chain, islice
from typing import IO, Any

import msgspec

import fgt_jax
from fgt_jax.corpus import Data, Record, read
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.reading import Source
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, write_whole
from fgt_jax.labeling.documents import Document, Page, read_pages, with_progress
from fgt_jax.labeling.entities import Wiki
from fgt_jax.labeling.gazetteer import Gazetteer
from fgt_jax.labeling.guessing import Guesser, with_votes
from fgt_jax.labeling.mentions import Finder
from fgt_jax.labeling.names import Names, read_names
from fgt_jax.labeling.pruning import RULES, Pruner
from fgt_jax.labeling.spool import Spool
from fgt_jax.labeling.usage import Counted, Survey
from fgt_jax.parallel import in_processes, plan
from fgt_jax.taxonomy import Taxonomy

logger = logging.getLogger(__name__)


def label(
    corpus: Data,
    output: PathLike | IO[bytes],
    *,
    seeds: Names | Source | None = None,
    entities: Names | Source | None = None,
    taxonomy: Taxonomy | None = None,
    prune: Collection[str] | None = None,
    guess: bool = True,
    workers: int | None = 1,
) -> dict[str, Any]:
    """Find the names in a corpus, and write their paragraphs as JSON Lines. Returns the report.

    Args:
        corpus: files or records of raw text or wikitext, or a MediaWiki dump.
        seeds: a table of names and types, or `{type: names}`. `fgt_jax.read(table, ...)` gives it options.
        entities: in place of seeds, such a table of a wiki's page titles.
        prune: any of "general", "siblings", "coarse" and "rare". Default: "general" for entities alone.
        guess: with `entities`, also label dates, and model-label the names that the table lacks.
        workers: processes to use; None follows the cores and the corpus. Two or more need the calling
            script's `if __name__ == "__main__"` guard.
    """
    if (seeds is None) == (entities is None):
        raise FgtError("Give seeds or entities: one of the two.")
    if unknown := set(prune or ()) - set(RULES):
        raise FgtError(f"There is no pruning rule {min(unknown)!r}. Choose from: {', '.join(RULES)}.")
    if isinstance(output, str | os.PathLike):
        with write_whole(output) as file:
            options: dict[str, Any] = {
                "taxonomy": taxonomy,
                "prune": prune,
                "guess": guess,
                "workers": workers,
            }
            return label(corpus, file, seeds=seeds, entities=entities, **options)
    tree, table = taxonomy or Taxonomy(), read(entities if seeds is None else seeds)
    names = read_names(table.data, table.options)
    pages = with_progress(read_pages(corpus), "Reading")
    with Spool[Document](Document) as documents:
        if seeds is None:
            with Spool[Document](Document) as parsed:
                batches = in_processes(_tokenize, *plan(pages, _size, workers))
                wiki = Wiki(names, tree, parsed.keep(chain.from_iterable(batches)))
                survey = Survey(wiki.gazetteer)
                documents.extend(
                    survey.add(survey.count([each]) for each in with_progress(parsed, "Checking names"))
                )
            found, titles = _from_wiki(wiki, survey, documents, guess), wiki.title_records()
        else:
            survey = Survey(Gazetteer.from_seeds(names, tree))
            documents.extend(survey.add(in_processes(partial(_count, survey), *plan(pages, _size, workers))))
            find = partial(_find, Finder(survey.gazetteer, survey.personal_types()))
            jobs = plan(with_progress(documents, "Labelling"), _size, workers)
            found, titles = chain.from_iterable(in_processes(find, *jobs)), iter(())
        rules = prune if prune is not None else ["general"] if seeds is None else []
        records = _pruned(found, titles, rules, Pruner(survey.gazetteer))
        return {"documents": len(documents), **_write(records, output, survey)}


def _size(item: Page | Document) -> int:
    return 200 + (len(item.text) if isinstance(item, Page) else sum(map(len, item.paragraphs)))


def _tokenize(pages: list[Page]) -> list[Document]:
    return list(map(Page.tokenized, pages))


def _count(survey: Survey, pages: list[Page]) -> Counted:
    return survey.count(_tokenize(pages))


def _find(finder: Finder, documents: list[Document]) -> list[list[Record]]:
    found = list(map(finder, documents))
    for record in chain.from_iterable(
        found
    ):  # Sending the tokens one by one would cost more than finding them.
        record["tokens"] = msgspec.Raw(msgspec.json.encode(record["tokens"]))
    return found


def _from_wiki(wiki: Wiki, survey: Survey, documents: Spool[Document], guess: bool) -> Iterator[list[Record]]:
    """The records of each document."""
    guesser = Guesser(wiki.gazetteer)
    finder = Finder(wiki.gazetteer, survey.personal_types(), wiki.resolve, guesser if guess else None)
    with Spool[Record](dict) as spool:
        sizes = [spool.extend(finder(each)) for each in with_progress(documents, "Labelling")]
        pruner = Pruner(wiki.gazetteer)
        votes = (
            guesser.vote(spool, lambda data, config: fgt_jax.train(pruner.general(data), config=config))
            if guess
            else {}
        )
        records = iter(spool)
        for size in sizes:
            yield list(with_votes(islice(records, size), votes))


def _pruned(
    documents: Iterator[list[Record]], titles: Iterator[Record], rules: Collection[str], pruner: Pruner
) -> Iterator[Record]:
    records: Iterator[Record] = chain(
        chain.from_iterable(map(pruner.rare, documents) if "rare" in rules else documents), titles
    )
    if "general" in rules:
        records = pruner.general(records)
    if "siblings" in rules:
        records = pruner.siblings(records)
    if "coarse" not in rules:
        yield from records
        return
    with Spool[Record](dict) as spool:
        logger.info("Training the coarse classifier")
        config = {"epochs": 4, "holdout": 0.0, "finder": "none"}
        typer = fgt_jax.train(pruner.with_one_top(spool.keep(records)), config=config)
        for batch in batched(spool, 2000, strict=False):
            for record, typed in zip(batch, typer(batch), strict=True):
                yield from pruner.coarse(record, typed)


def _write(records: Iterator[Record], output: IO[bytes], survey: Survey) -> dict[str, Any]:
    by_types: Counter[tuple[str, ...]] = Counter()
    by_source: Counter[str] = Counter()
    found: dict[str, list[str]] = {}  # The types of each entity that the table lists.
    gazetteer = survey.gazetteer
    for batch in batched(records, 100, strict=False):
        output.write(encode_jsonl(list(batch)))
        for mention in [mention for record in batch for mention in record["mentions"]]:
            by_types[tuple(mention["labels"])] += 1
            by_source[mention["source"]] += 1
            if mention["entity"] in gazetteer.entities:
                found[mention["entity"]] = mention["labels"]
    if not by_source:
        why = "".join(f" {each['name']!r} was dropped: {each['reason']}." for each in survey.dropped()[:3])
        raise FgtError(f"No name was labelled in the corpus, so nothing was written.{why} Add names or text.")
    listed = gazetteer.taxonomy.closure({name for each in gazetteer.entities.values() for name in each.types})
    entities = Counter(chain.from_iterable(found.values()))
    mentions: Counter[str] = Counter()
    for types, count in by_types.items():
        mentions.update(dict.fromkeys(types, count))
    return {
        "mentions": by_source.total(),
        "by_source": dict(by_source.most_common()),
        "by_type": {name: {"mentions": mentions[name], "entities": entities[name]} for name in listed},
        "dropped": survey.dropped(),
        "unseen": [] if gazetteer.is_cased else gazetteer.unseen(found),
    }
