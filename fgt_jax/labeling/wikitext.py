"""The running text of a wiki page, and where its links are."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import mwparserfromhell
from mwparserfromhell import nodes

from fgt_jax.labeling.words import BLANK_LINE, spaced

_NOT_PROSE = frozenset(
    "ref references table gallery math chem timeline imagemap score source syntaxhighlight pre".split()
)
_FILES_AND_CATEGORIES = ("file", "image", "media", "category")
_REDIRECT = re.compile(r"\s*#redirect\s*:?\s*\[\[([^\]|]+)", re.IGNORECASE)
# Citations are a third of a page, so they go before it is parsed.
_UNSEEN = re.compile(r"<ref\b[^<>]*(?<!/)>[^<]*</ref>|(?<=\]\])''(?='s\b)|'{2,}|__[A-Z]+__")
_TRAIL = re.compile("[a-z]*")  # "[[bus]]es" links the whole word.


class Link(NamedTuple):
    start: int
    end: int
    title: str


def page_title(title: str) -> str:
    """A title as MediaWiki stores it: "new_York" is "New York"."""
    title = " ".join(title.replace("_", " ").split())
    return title[:1].upper() + title[1:]


def redirect_target(text: str) -> str | None:
    return match[1] if (match := _REDIRECT.match(text)) else None


def parse(text: str, namespaces: tuple[str, ...] = ()) -> tuple[list[str], list[list[Link]]]:
    """Each paragraph as `spaced` tokens, and its links. Templates, tables, notes and headings go.

    `namespaces` are the wiki's own names for files and categories. The English ones hold in every wiki.
    """
    hidden = {page_title(name).lower() for name in (*_FILES_AND_CATEGORIES, *namespaces)}
    runs: list[list[str]] = []  # Each is a text and the title that it links to, if any.
    for words, title in _runs(mwparserfromhell.parse(_UNSEEN.sub("", text), skip_style_tags=True), hidden):
        if runs and not title:
            glued = _TRAIL.match(words)[0] if runs[-1][1] else words  # type: ignore[index]
            runs[-1][0], words = runs[-1][0] + glued, words[len(glued) :]
        if words:
            runs.append([words, title])
    tokens: list[list[str]] = [[]]
    links: list[list[Link]] = [[]]
    for words, title in runs:
        for number, part in enumerate([words] if title else BLANK_LINE.split(words)):
            if number and tokens[-1]:
                tokens.append([])
                links.append([])
            start = len(tokens[-1])
            tokens[-1] += spaced(part).split()
            if title and len(tokens[-1]) > start:
                links[-1].append(Link(start, len(tokens[-1]), title))
    kept = len(tokens) - (not tokens[-1])
    return list(map(" ".join, tokens[:kept])), links[:kept]


def _runs(code: Any, hidden: set[str]) -> Iterator[tuple[str, str]]:
    for node in code.nodes:
        if isinstance(node, nodes.Text):
            yield node.value, ""
        elif isinstance(node, nodes.Wikilink):
            target = _plain(node.title, hidden)
            space, colon, _ = target.partition(":")
            is_translation = node.text is None and re.fullmatch("[a-z]{2,3}(-[a-z-]+)?|simple", space)
            if not (colon and (is_translation or page_title(space).lower() in hidden)):
                # A link to a section is about a part of the page, not its subject.
                title = "" if "#" in target else page_title(target.lstrip(":"))
                yield _plain(node.text or node.title, hidden), title
        elif isinstance(node, nodes.HTMLEntity):
            yield node.normalize().encode(errors="replace").decode(), ""
        elif isinstance(node, nodes.Heading):
            yield "\n\n", ""
        elif isinstance(node, nodes.ExternalLink) and node.title:
            yield from _runs(node.title, hidden)
        elif isinstance(node, nodes.Tag) and (tag := str(node.tag).lower()) not in _NOT_PROSE:
            yield {"li": "\n\n", "dd": "\n\n", "dt": "\n\n", "br": " "}.get(tag, ""), ""
            yield from _runs(node.contents, hidden) if node.contents else ()


def _plain(code: Any, hidden: set[str]) -> str:
    return "".join(words for words, _ in _runs(code, hidden))
