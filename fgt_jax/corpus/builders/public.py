"""The builders for public data sets."""

import abc
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fgt_jax.corpus.builders import fetching
from fgt_jax.corpus.builders.base import RecordBuilder
from fgt_jax.corpus.reading import read
from fgt_jax.corpus.records import Record
from fgt_jax.errors import FgtError
from fgt_jax.files import PathLike

_MULTICONER_GROUPS = {
    "Location": "Facility OtherLOC HumanSettlement Station",
    "CreativeWork": "VisualWork MusicalWork WrittenWork ArtWork Software",
    "Group": "MusicalGRP PublicCorp PrivateCorp AerospaceManufacturer SportsGRP CarManufacturer ORG",
    "Person": "Scientist Artist Athlete Politician Cleric SportsManager OtherPER",
    "Product": "Clothing Vehicle Food Drink OtherPROD",
    "Medical": "Medication/Vaccine MedicalProcedure AnatomicalStructure Symptom Disease",
}
MULTICONER_PARENTS = {name: group for group, names in _MULTICONER_GROUPS.items() for name in names.split()}


class _Public(RecordBuilder):
    """A published data set.

    Args:
        source: a mirror's address, or your own copy: the archive, or a folder. The default is the
            variable `FGT_SOURCE_<NAME>`, and then the publisher's address.
    """

    DOWNLOAD: fetching.Download
    FORMAT: str
    split_names = ("train", "dev", "test")

    def __init__(self, *, source: PathLike | None = None, **options: Any) -> None:
        self._variable = f"FGT_SOURCE_{self.name.upper()}"
        self._source = os.fspath(source or os.environ.get(self._variable, ""))
        fingerprint = self.DOWNLOAD.fingerprint(self._source, self.split_names) if self._source else None
        super().__init__(fingerprint, **options)
        self._original_state["source"] = self._source  # What a pickled builder is made from.

    @abc.abstractmethod
    def _path(self, label: str) -> str | None:
        """The publisher's label as a path, or None if this data set has no such label."""

    def _splits(self, scratch: Path) -> Iterator[tuple[str, Iterable[Record]]]:
        try:
            files = self.DOWNLOAD.fetch(self._source, self.split_names, scratch)
        except FgtError as error:
            raise FgtError(f"{error} Set {self._variable} to a mirror, or to a sound copy.") from None
        return zip(self.split_names, map(self._records, files), strict=True)

    def _records(self, file: Path) -> Iterator[Record]:
        # Nobody can mend a publisher's faulty rows, so they are counted and left out.
        for record in read(file, format=self.FORMAT, skip_faulty=True):
            for mention in record["mentions"]:
                paths = list(map(self._path, mention["labels"]))
                if None in paths:
                    raise FgtError(
                        f"{file.name}: {mention['labels'][paths.index(None)]!r:.40} is not a type of "
                        f"{self.name}. Set {self._variable} to the files as they were published."
                    )
                mention["labels"] = paths
            yield record


class _Shimaoka(_Public, skip_registration=True):  # type: ignore[call-arg]
    """One of the two corpora in the archive of Shimaoka et al. 2017."""

    ADDRESS = "http://www.cl.ecei.tohoku.ac.jp/~shimaoka/corpus.zip"
    FORMAT = "nfgec"
    HOMEPAGE = "https://github.com/shimaokasonse/NFGEC"

    def _path(self, label: str) -> str | None:
        return label if label.startswith("/") else None


class Figer(_Shimaoka):
    """FIGER: Wikipedia links typed through Freebase, and a gold test of news. A record a mention."""

    DOWNLOAD = fetching.Download(_Shimaoka.ADDRESS, "Wiki/{}.txt")
    CITATION = "Ling and Weld 2012, as prepared by Shimaoka et al. 2017"


class Ontonotes(_Shimaoka):
    """OntoNotes with the GFT types. A record a mention."""

    DOWNLOAD = fetching.Download(_Shimaoka.ADDRESS, "OntoNotes/{}.txt")
    CITATION = "Gillick et al. 2014, as prepared by Shimaoka et al. 2017"


class FewNerd(_Public):
    """Few-NERD's supervised split: Wikipedia sentences with 8 coarse and 66 fine types."""

    DOWNLOAD = fetching.Download(
        "https://huggingface.co/datasets/DFKI-SLT/few-nerd/resolve/main/data/supervised.zip",
        "supervised/{}.txt",
    )
    FORMAT = "conll"
    HOMEPAGE = "https://github.com/thunlp/Few-NERD"
    CITATION = "Ding et al. 2021"

    def _path(self, label: str) -> str | None:
        match = re.fullmatch(r"(\w+)-(\S+)", label)
        return _joined(match[1], match[2]) if match else None


class Multiconer2(_Public):
    """MultiCoNER 2 in English: short lower-cased texts with 33 types in 6 groups."""

    DOWNLOAD = fetching.Download(
        "https://multiconer.s3.amazonaws.com/multiconer2023/EN-English", "en_{}.conll"
    )
    FORMAT = "conll"
    HOMEPAGE = "https://multiconer.github.io"
    CITATION = "SemEval-2023 task 2"

    def _path(self, label: str) -> str | None:
        return _joined(MULTICONER_PARENTS[label], label) if label in MULTICONER_PARENTS else None


def _joined(parent: str, name: str) -> str:
    """In "artist/author" the slash means "or". In a path it would start another level."""
    return f"/{parent}/{name.replace('/', '_')}"
