"""What the experiments share: the lab, and each data set, prepared when it is first asked for."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

import fgt_jax
from fgt_jax.config import default_config
from fgt_jax.corpus import Corpus, Record, in_batches
from fgt_jax.digests import code_digest, digest, file_digest
from fgt_jax.errors import FgtError
from fgt_jax.experiments import Lab, Split, Trial
from fgt_jax.features.parsing import parse
from fgt_jax.files import expand
from fgt_jax.parallel import in_processes

logger = logging.getLogger(__name__)

_SAMPLE = Path(__file__).parent.parent / "sample"
_WIKI_MENTIONS = 100_000  # Parsing all of them would take most of an hour.


@dataclass(frozen=True, eq=False)
class Study:
    """`own` holds the user's files by flag, in place of those in `data`. A quick one uses the sample."""

    lab: Lab
    data: Path | None
    own: dict[str, str] = field(default_factory=dict)
    is_quick: bool = False

    def some[Item](self, items: Iterable[Item], count: int = 1) -> list[Item]:
        """All the items, or in a quick run the first few."""
        return list(items)[: count if self.is_quick else None]

    def trial(self, config: str, *folds: Split) -> Trial:
        return Trial(config, folds, {"epochs": 3} if self.is_quick else {})

    @property
    def name(self) -> str:
        """What the tables call `main`."""
        return "the sample" if self.is_quick else self.own.get("test", "Few-NERD")

    @cached_property
    def main(self) -> Split:
        """What stands in for GFT."""
        if self.is_quick:
            return self._parsed(
                *(fgt_jax.read(_SAMPLE / f"{name}.jsonl") for name in ("train", "test", "test"))
            )
        files = (self.own.get(name) or self.file(f"fewnerd/{name}.conll.gz") for name in Split._fields)
        return self._parsed(*map(fgt_jax.read, files))

    @cached_property
    def figer(self) -> Split:
        if self.is_quick:
            return self.main
        test = fgt_jax.read(self.file("figer/test.bio"))
        if "figer_train" in self.own:
            return self._parsed(*(fgt_jax.read(self.own[f"figer_{name}"]) for name in ("train", "dev")), test)
        dev = fgt_jax.read(
            self.file("figer/wiki_gold_dev.json"), type_map=self.file("figer/wiki_gold_to_figer.txt")
        )
        labelled = self._labelled("wikipedia", entities=self.file("figer/entity_types.tsv.xz"))
        share = _WIKI_MENTIONS / sum(len(record["mentions"]) for record in labelled)
        random = np.random.default_rng(0)
        return self._parsed((record for record in labelled if random.random() < share), dev, test)

    def people(self) -> Iterator[Record]:
        """Records whose mentions of people have an entity, and a source that tells full names."""
        if not self.is_quick:
            yield from self._labelled("wikipedia/articles.jsonl.xz", seeds=self.file("people/seeds.tsv"))
            return
        for record in fgt_jax.read(_SAMPLE / "train.jsonl"):
            tokens, mentions = record["text"].split(), []
            for mention in record["mentions"]:
                start, end = (len(record["text"][: mention[key]].split()) for key in ("start", "end"))
                if mention["labels"][0].startswith("/person"):
                    known = {"labels": mention["labels"], "entity": mention["text"], "source": "name"}
                    mentions.append({"start": start, "end": end, **known})
            yield {"tokens": tokens, "mentions": mentions}

    def file(self, name: str) -> Path:
        if self.data is None or not (self.data / name).exists():
            raise FgtError(
                f"{Path(self.data or 'DIR', name)}: no such file. docs/results.md lists what --data holds."
            )
        return self.data / name

    def parse(self, records: Iterable[Record]) -> None:
        """Fill the cache of parses, lest every worker parse the same text at once."""
        batches = list(map(Corpus.from_records, in_batches(records, 100_000)))
        done = in_processes(_parse, batches, min(self.lab.workers, len(batches)))
        for _ in tqdm(done, "Parsing", len(batches), leave=False, disable=None, delay=1):
            pass

    def _parsed(self, *sets: Iterable[Record]) -> Split:
        files = [self.lab.keep(fgt_jax.read(each).records("labels")) for each in sets]
        self.parse(fgt_jax.read(files))
        return Split(*files)

    def _labelled(self, corpus: str, **table: Any) -> Iterable[Record]:
        key = digest(code_digest(), list(map(file_digest, expand([self.file(corpus), *table.values()]))))
        output = self.lab.folder / "data" / f"labelled-{key[:16]}.jsonl"
        if not output.exists():
            logger.info("Labelling %s", corpus)
            fgt_jax.label(self.file(corpus), output, workers=self.lab.workers, **table)
        return fgt_jax.read(output)


def relabelled(records: Iterable[Record], change: Any) -> Iterator[Record]:
    """Copies in which each mention has the labels `change(mention)`."""
    for record in records:
        yield record | {"mentions": [each | {"labels": change(each)} for each in record["mentions"]]}


def _parse(corpus: Corpus) -> None:
    parse(corpus, default_config().parser)
