"""Typed records for people: in a terminal, and in a notebook."""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fgt_jax.corpus import Record
from fgt_jax.corpus.records import text_of, units_of
from fgt_jax.errors import FgtError
from fgt_jax.reports.markup import Html, html
from fgt_jax.taxonomy import Taxonomy

if TYPE_CHECKING:
    from fgt_jax.inference.explaining import Explanation

# What could drive a terminal, or turn its text round.
_CONTROL = re.compile("[\0-\b\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PARAGRAPH = re.compile(r"(?<=\n)\s*\n")
_COLOURS = (33, 166, 35, 162, 37, 136, 99, 160, 64, 129, 31)  # Of xterm's, those that read on dark and light.


def highlight(records: Record | Iterable[Record]) -> Html:
    """The text with each mention marked and typed. It is a string of HTML, which a notebook draws."""
    if isinstance(records, str):
        raise FgtError("highlight shows typed records. Type the text first: highlight(typer(text)).")
    style = "white-space: pre-wrap; line-height: 1.9"
    paragraphs = (
        html(t'<p style="{style}">{marked(each)}</p>')
        for each in ([records] if isinstance(records, dict) else records)
    )
    # The classes keep a notebook from reading text between dollar signs as a formula.
    return html(t'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}</div>')


def marked(record: Record) -> list[str]:
    return [_mark(text, mention) if mention else text for text, mention in _runs(record)]


def _mark(text: str, mention: Record) -> Html:
    labels = mention.get("labels") or []
    style = f"background: hsl({_shade(mention) * 360 // len(_COLOURS)} 80% 55% / 30%); color: inherit"
    tag = html(t' <small style="opacity: 0.75">{labels[-1]}</small>') if labels else ""
    box = "padding: 0.1em 0.3em; border-radius: 0.3em"
    return html(t'<mark style="{style}; {box}" title="{_verdict(mention)}">{text}{tag}</mark>')


def format_record(record: Record, *, colour: bool, tree: Taxonomy | None = None) -> str:
    """Each paragraph, then a line for each of its mentions. With their `tree`, all its paths show."""

    def paint(text: str, mention: Record) -> str:
        return f"\x1b[1;38;5;{_COLOURS[_shade(mention)]}m{text}\x1b[0m" if colour else text

    if not record["mentions"]:
        return f"{_harmless(text_of(record)).rstrip()}\n  (no mentions)\n"
    paragraphs: list[tuple[list[str], list[Record]]] = [([], [])]
    for text, mention in _runs(record):
        if mention:
            paragraphs[-1][0].append(paint(_harmless(text), mention))
            paragraphs[-1][1].append(mention)
        else:
            first, *rest = _PARAGRAPH.split(_harmless(text))
            paragraphs[-1][0].append(first)
            paragraphs += [([each], []) for each in rest]
    lines = []
    for texts, mentions in paragraphs:
        names = [_one_line(mention["text"]) for mention in mentions]
        width = min(max(map(len, names), default=0), 40)
        lines.append("".join(texts).rstrip())
        for name, mention in zip(names, mentions, strict=True):
            lines.append(f"  {paint(name.ljust(width), mention)}  {_one_line(_verdict(mention, tree))}")
        lines.append("")
    return "\n".join(lines)


def format_explanation(explanation: Explanation, count: int) -> str:
    """The `count` strongest reasons on each side, and the sum of the rest."""
    reasons = explanation.reasons
    shown = [each for each in reasons[:count] if each.weight > 0]
    shown += [each for each in reasons[-count:] if each.weight < 0]
    rest = explanation.score - sum(each.weight for each in shown)
    lines = [
        _one_line(f"{explanation.mention}: {explanation.type}, score {explanation.score:.2f}"),
        *(f"  {each.weight:+6.2f}  {each.group:<16} {_one_line(each.words)}".rstrip() for each in shown),
        f"  {rest:+6.2f}  {len(reasons) - len(shown)} others",
    ]
    return "\n".join(lines)


def _runs(record: Record) -> Iterator[tuple[str, Record | None]]:
    """The text, cut into mentions and what lies between. What two mentions share goes to the first."""
    units, done = units_of(record), 0
    space = " " * isinstance(units, list)
    for mention in sorted(record.get("mentions", ()), key=lambda each: (each["start"], -each["end"])):
        between = units[done : mention["start"]]
        yield space * bool(done) + text_of(record, done, mention["start"]) + space * bool(between), None
        yield text_of(record, max(mention["start"], done), mention["end"]), mention
        done = max(done, mention["end"])
    yield space * (0 < done < len(units)) + text_of(record, done), None


def _verdict(mention: Record, tree: Taxonomy | None = None) -> str:
    labels, scores = mention.get("labels") or ["(no type)"], mention.get("scores") or []
    others = [each for each in mention.get("alternatives", ()) if each["score"] > 0.005]
    others = [each for each in others if each["label"] != labels[-1]]
    ends, shares = tree.deepest(labels) if tree else labels[-1:], dict(zip(labels, scores, strict=False))
    shown = [
        name + (f" {shares[name]:.0%}" if name in shares else "") for name in labels[::-1] if name in ends
    ]
    parts = [" and ".join(shown)]
    return ", or ".join(parts + [f"{each['label']} {each['score']:.0%}" for each in others])


def _shade(mention: Record) -> int:
    return zlib.crc32((mention.get("labels") or [""])[0].encode(errors="replace")) % len(_COLOURS)


def _harmless(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def _one_line(text: str) -> str:
    return _harmless(" ".join(text.split()))
