"""`label`: training records from raw text and a list of names, or from a wiki and a table of its entities."""

import logging
import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import batched, chain, islice
from typing import IO, Any, NamedTuple

import msgspec

import fgt_jax
from fgt_jax.corpus import Data, Record, read
from fgt_jax.corpus.formats.jsonl import encode_jsonl
from fgt_jax.corpus.overwriting import refuse_overwrite
from fgt_jax.corpus.reading import Source
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike, write_whole
from fgt_jax.labeling.documents import Document, Page, read_documents, read_pages, with_progress
from fgt_jax.labeling.entities import Wiki, count_links
from fgt_jax.labeling.gazetteer import Gazetteer
from fgt_jax.labeling.guessing import Guesser, with_votes
from fgt_jax.labeling.mentions import Finder
from fgt_jax.labeling.names import Entry, Names, read_names
from fgt_jax.labeling.pruning import RULES, Pruner
from fgt_jax.labeling.report import make_report
from fgt_jax.labeling.spool import Spool
from fgt_jax.labeling.usage import Counted, Survey, total_uses
from fgt_jax.outputs import Outputs, open_outputs
from fgt_jax.parallel import in_processes, plan
from fgt_jax.taxonomy import Taxonomy

logger = logging.getLogger(__name__)


class _Job(NamedTuple):
    names: list[Entry]
    is_wiki: bool
    tree: Taxonomy
    rules: list[str]
    guess: bool


def label(
    corpus: Data,
    output: PathLike | IO[bytes] | None = None,
    *,
    folder: PathLike | None = None,
    seeds: Names | Source | None = None,
    entities: Names | Source | None = None,
    taxonomy: Taxonomy | PathLike | None = None,
    prune: Collection[str] | None = None,
    guess: bool = True,
    workers: int | None = 1,
) -> dict[str, Any]:
    """Find the names in a corpus, and write their paragraphs as JSON Lines. Returns the report.

    Args:
        corpus: files or records of raw text or wikitext, or a MediaWiki dump.
        folder: in place of `output`, it gets a file for each file of the corpus. See docs/scale.md.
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
    if (output is None) == (folder is None):
        raise FgtError("Give an output or a folder: one of the two.")
    refuse_overwrite({"output": output}, {"corpus": corpus, "seeds": seeds, "entities": entities})
    table = read(entities if seeds is None else seeds)
    rules = sorted(prune if prune is not None else ["general"] if seeds is None else [])
    job = _Job(
        list(read_names(table.data, table.options)), seeds is None, Taxonomy.of(taxonomy), rules, guess
    )
    if output is None:
        if "coarse" in rules:
            raise FgtError(
                "The rule coarse trains on all the labels at once. Write one output, or leave it out."
            )
        with open_outputs(folder or "", corpus, job, is_joint=True) as outputs:
            return _label_files(job, outputs, workers)
    with write_whole(output) if isinstance(output, str | os.PathLike) else nullcontext(output) as stream:
        return _label_whole(job, corpus, stream, workers)


def _label_whole(job: _Job, corpus: Data, output: IO[bytes], workers: int | None) -> dict[str, Any]:
    """The corpus is read once, so it may be a stream."""
    wiki = None
    with Spool[Document](Document) as documents:
        if job.is_wiki:
            with Spool[Document](Document) as parsed:
                wiki = Wiki(job.names, job.tree, [count_links(parsed.keep(_tokenized(corpus, workers)))])
                survey = Survey(wiki.gazetteer)
                documents.extend(
                    survey.add(survey.count([each]) for each in with_progress(parsed, "Checking names"))
                )
        else:
            survey = Survey(Gazetteer.from_seeds(job.names, job.tree))
            documents.extend(survey.add(_counted(survey, corpus, workers)))
        found = _from_wiki(job, wiki, survey, documents) if wiki else _from_seeds(survey, documents, workers)
        records = _pruned(found, wiki.title_records() if wiki else (), job.rules, Pruner(survey.gazetteer))
        return {"documents": len(documents), **make_report(_written(records, output), survey)}


def _label_files(job: _Job, outputs: Outputs, workers: int | None) -> dict[str, Any]:
    """Each stage goes over each file by itself, and the next one starts from the results of them all."""
    corpus, wiki = outputs.inputs, None
    if job.is_wiki:
        links = outputs.from_each("links", lambda file: count_links(_tokenized(file, workers)))
        wiki = Wiki(job.names, job.tree, links)
    survey = Survey(wiki.gazetteer if wiki else Gazetteer.from_seeds(job.names, job.tree))
    totals = outputs.from_each("uses", lambda file: total_uses(_counted(survey, file, workers)))
    count = survey.add_totals(totals, read_documents(corpus))

    def documents(files: Data) -> Iterator[Document]:
        return chain.from_iterable(each.documents for each in _counted(survey, files, workers))

    if wiki:
        finder, vote = _wiki_finder(job, wiki, survey)

        def unvoted(files: Data) -> Iterator[Record]:
            yield from chain.from_iterable(map(finder, documents(files)))

        votes = vote(
            lambda stage, work: outputs.from_each(stage, lambda file: work(unvoted(file))), unvoted(corpus)
        )

    def label_file(file: Source, output: IO[bytes], is_last: bool) -> None:
        voted = (list(with_votes(finder(each), votes)) for each in documents(file)) if wiki else None
        titles = wiki.title_records() if wiki and is_last else ()
        found = voted or _from_seeds(survey, documents(file), workers)
        deque(_written(_pruned(found, titles, job.rules, Pruner(survey.gazetteer)), output), 0)

    outputs.write(label_file)
    return {"documents": count, **make_report(chain.from_iterable(map(_read_back, outputs.files)), survey)}


def _tokenized(corpus: Data, workers: int | None) -> Iterator[Document]:
    pages = with_progress(read_pages(corpus), "Reading")
    return chain.from_iterable(in_processes(_tokenize, *plan(pages, _size, workers)))


def _counted(survey: Survey, corpus: Data, workers: int | None) -> Iterator[Counted]:
    pages = with_progress(read_pages(corpus), "Reading")
    return in_processes(partial(_count, survey), *plan(pages, _size, workers))


def _from_seeds(survey: Survey, documents: Iterable[Document], workers: int | None) -> Iterator[list[Record]]:
    find = partial(_find, Finder(survey.gazetteer, survey.personal_types()))
    return chain.from_iterable(
        in_processes(find, *plan(with_progress(documents, "Labelling"), _size, workers))
    )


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


def _wiki_finder(job: _Job, wiki: Wiki, survey: Survey) -> tuple[Finder, Callable[..., Any]]:
    """With it comes `Guesser.vote`, for the names that it leaves untyped."""
    guesser, pruner = Guesser(wiki.gazetteer), Pruner(wiki.gazetteer)
    vote = partial(
        guesser.vote, train=lambda data, config: fgt_jax.train(pruner.general(data), config=config)
    )
    finder = Finder(wiki.gazetteer, survey.personal_types(), wiki.resolve, guesser if job.guess else None)
    return finder, vote if job.guess else lambda *_: {}


def _from_wiki(job: _Job, wiki: Wiki, survey: Survey, documents: Spool[Document]) -> Iterator[list[Record]]:
    """The records of each document."""
    finder, vote = _wiki_finder(job, wiki, survey)
    with Spool[Record](dict) as spool:
        sizes = [spool.extend(finder(each)) for each in with_progress(documents, "Labelling")]
        votes = vote(lambda _, work: [work(spool)], spool)
        records = iter(spool)
        for size in sizes:
            yield list(with_votes(islice(records, size), votes))


def _pruned(
    documents: Iterator[list[Record]], titles: Iterable[Record], rules: Collection[str], pruner: Pruner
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


def _written(records: Iterator[Record], output: IO[bytes]) -> Iterator[Record]:
    for batch in batched(records, 100, strict=False):
        output.write(encode_jsonl(list(batch)))
        yield from batch


def _read_back(file: Any) -> Iterator[Record]:
    with file.open("rb") as lines:
        yield from map(msgspec.json.decode, lines)
