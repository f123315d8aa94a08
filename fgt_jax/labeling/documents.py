"""A corpus as a stream of tokenized documents: from plain text, records, wikitext or a MediaWiki dump."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from tqdm.auto import tqdm

from fgt_jax.corpus import Data, Record, read
from fgt_jax.corpus.options import Tally, report
from fgt_jax.corpus.reading import Source
from fgt_jax.corpus.records import text_of
from fgt_jax.errors import FgtError
from fgt_jax.files import is_tfds, open_bytes, suffix
from fgt_jax.labeling import wikitext, words
from fgt_jax.labeling.matching import Match
from fgt_jax.labeling.wikitext import Link, page_title

_LINK = re.compile(r"\[\[(?:\d+ )?[^\W\d][^\[\]\n]*\]\]")
_WIKITEXT = (".wiki", ".wikitext", ".mediawiki")
_FILE_AND_CATEGORY = ("6", "14")  # The keys of their namespaces.


@dataclass
class Document:
    name: str
    title: str = ""
    paragraphs: list[str] = field(default_factory=list)  # Each is `words.spaced` tokens.
    links: list[list[Link]] = field(default_factory=list)  # For each paragraph, if it is wikitext.
    matches: list[list[Match]] = field(default_factory=list)  # For each paragraph, once it is surveyed.
    redirect: str = ""  # The title that this page stands for.


class Page(NamedTuple):
    """A document as it was read."""

    name: str
    title: str
    text: str
    is_wikitext: bool
    namespaces: tuple[str, ...] = ()  # What its wiki calls files and categories.

    def tokenized(self) -> Document:
        if not (self.is_wikitext or _LINK.search(self.text)):
            return Document(self.name, self.title, words.paragraphs(self.text))
        if target := wikitext.redirect_target(self.text):
            return Document(self.title, self.title, redirect="" if "#" in target else page_title(target))
        return Document(self.name, self.title, *wikitext.parse(self.text, self.namespaces))


def read_documents(corpus: Data) -> Iterator[Document]:
    return map(Page.tokenized, read_pages(corpus))


def read_pages(corpus: Data) -> Iterator[Page]:
    """Each file of text, record or page is a document."""
    tally = Tally()
    for source in read(corpus).by_file():
        path = Path(source.data) if isinstance(source.data, str | os.PathLike) else None
        if path and _is_dump(path):
            yield from _read_dump(path)
            continue
        is_wikitext = path is not None and suffix(path.name) in _WIKITEXT
        format = "text" if is_wikitext else source.options.format
        source = Source(source.data, replace(source.options, format=format, in_parts=True))
        for prefix, place, record in source.located(tally):
            is_file = path and record.get("file") == path.name
            title = path.name.rsplit(".", 1)[0] if path and is_file else ""
            yield _from_record(record, str(path) if is_file else f"{prefix}{place}", title, is_wikitext)
    report(tally)


def with_progress[Item](documents: Iterable[Item], task: str) -> Iterable[Item]:
    return tqdm(documents, task, unit=" documents", disable=None, delay=1, leave=False)


def _from_record(record: Record, name: str, title: str, is_wikitext: bool) -> Page:
    given = (str(record[key]) for key in ("document", "id", "title") if record.get(key) not in (None, ""))
    name, title = next(given, name), page_title(str(record.get("title") or title))
    return Page(name, title, text_of(record), is_wikitext)


def _is_dump(path: Path) -> bool:
    if str(path) == "-" or is_tfds(path):
        return False
    try:
        with open_bytes(path) as stream:
            return bool(re.match(rb"\W*(\?xml[^>]*>\s*<)?mediawiki\b[^>]*>", stream.peek(2000)))
    except FgtError as error:
        raise FgtError(f"{path}: {error}") from None


def _read_dump(path: Path) -> Iterator[Page]:
    """The last revision of each article. Other namespaces are skipped."""
    try:
        with open_bytes(path) as stream:
            events = ElementTree.iterparse(stream, ("start", "end"))
            root, text = next(events)[1], ""
            namespaces: tuple[str, ...] = ()
            for event, element in events:
                tag = element.tag.rpartition("}")[2] if event == "end" else ""
                if tag == "namespace" and element.get("key") in _FILE_AND_CATEGORY and element.text:
                    namespaces += (element.text,)
                elif tag == "revision":
                    text = element.findtext("{*}text") or ""
                    element.clear()
                elif tag == "page":
                    title, redirect = (
                        page_title(element.findtext("{*}title", "")),
                        element.find("{*}redirect"),
                    )
                    if element.findtext("{*}ns", "0") == "0":
                        # The text tells a redirect to a section; the element, one in any language.
                        if redirect is not None and not wikitext.redirect_target(text):
                            text = f"#redirect [[{redirect.get('title', '#')}]]"
                        yield Page(title, title, text, is_wikitext=True, namespaces=namespaces)
                    root.clear()
                    text = ""
    except ElementTree.ParseError as error:
        raise FgtError(
            f"{path}:{error.position[0]}: the dump is damaged or cut short ({error}). Fetch it again."
        ) from None
    except FgtError as error:
        raise FgtError(f"{path}: {error}") from None
