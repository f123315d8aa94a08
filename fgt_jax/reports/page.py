"""The report of `fgt evaluate`: one page, with no script and nothing to fetch."""

import base64
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fgt_jax.corpus.records import units_of
from fgt_jax.errors import FgtError
from fgt_jax.reports.markup import Html, html
from fgt_jax.reports.tables import MEASURES, overall_rows
from fgt_jax.reports.verdicts import Verdict, calibration
from fgt_jax.reports.views import marked
from fgt_jax.taxonomy import Taxonomy

if TYPE_CHECKING:
    from fgt_jax.model import Model

_SHOWN, _MAPPED = 25, 100
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = Html("""
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse } img { max-width: 100% } h2 { margin-top: 1.8em }
th, td { padding: 0.2em 0.8em; text-align: left; vertical-align: top; border-bottom: 1px solid #ddd }
.number { text-align: right; font-variant-numeric: tabular-nums } meter { width: 10em }
td:has(mark) { width: 50% } td:has(mark) ~ td { overflow-wrap: anywhere }
""")


def format_page(
    scores: dict[str, Any], judged: Sequence[Verdict], tree: Taxonomy, model: Model | None
) -> Html:
    """`scores` is the result of `evaluate`."""
    sections = {
        "Scores": _overall(scores),
        "Down the tree": _down_the_tree(scores["by_type"], tree),
        "Commonest confusions": _confusions(judged),
        "Worst errors": _worst(judged),
        "Calibration": _calibration(judged),
        "Map of the types": _map(model, scores["by_type"]),
    }
    body = (html(t"<h2>{title}</h2>\n{part}\n") for title, part in sections.items())
    return html(t"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>Entity typing report</title><style>{_STYLE}</style>
<h1>Entity typing report</h1><p>{scores["mentions"]:,} mentions. Scores are in per cent.</p>
{body}</html>
""")


def _overall(scores: dict[str, Any]) -> Html:
    rows = overall_rows(scores)
    rows += [[f"level {level}", *map(row.get, MEASURES)] for level, row in scores["by_level"].items()]
    return _table(["Measure", "P", "R", "F1"], rows)


def _down_the_tree(by_type: dict[str, Any], tree: Taxonomy) -> Html:
    rows = (
        [
            html(t'<span style="margin-left: {1.5 * len(tree.path(name)) - 1.5}em">{name}</span>'),
            *map(row.get, ("gold", "predicted", *MEASURES)),
            html(t'<meter value="{row["f1"]:.3f}"></meter>'),
        ]
        for name, row in by_type.items()
    )
    return _table(["Type", "Gold", "Predicted", "P", "R", "F1", ""], rows)


def _confusions(judged: Sequence[Verdict]) -> Html:
    totals = Counter(each.gold for each in judged)
    pairs = Counter((each.gold, each.predicted or "(no type)") for each in judged if not each.is_right)
    rows = ([*pair, count, count / totals[pair[0]]] for pair, count in pairs.most_common(_SHOWN))
    return _table(["Gold", "Predicted", "Mentions", "Share of the gold type"], rows)


def _worst(judged: Sequence[Verdict]) -> Html:
    wrong = sorted((each for each in judged if not each.is_right), key=lambda each: -(each.score or 0))
    rows = (
        [
            _in_context(each),
            each.gold,
            each.predicted or "(no type)",
            "" if each.score is None else float(each.score),
        ]
        for each in wrong[:_SHOWN]
    )
    table = _table(["Mention", "Gold", "Predicted", "Probability"], rows)
    return html(t"<p>The surest wrong answers. Some may be faults in the gold labels.</p>{table}")


def _in_context(verdict: Verdict) -> list[str]:
    units, start, end = units_of(verdict.record), verdict.mention["start"], verdict.mention["end"]
    key, room = ("text", 120) if isinstance(units, str) else ("tokens", 20)
    low = max(start - room, 0)
    return marked({key: units[low : end + room], "mentions": [{"start": start - low, "end": end - low}]})


def _calibration(judged: Sequence[Verdict]) -> Html:
    error, bins = calibration(judged)
    rows = [[int(count), score, right] for count, score, right in bins.tolist() if count]
    if not rows:
        return html(t"<p>The predictions have no probabilities.</p>")
    table = _table(["Mentions", "Mean probability", "Right"], rows)
    return html(t"<p>The expected calibration error of the deepest predicted type is {error:.1%}.</p>{table}")


def _map(model: Model | None, by_type: dict[str, Any]) -> Html:
    if not model or len(model.taxonomy.names) < 3:
        return html(t"<p>The map needs a model with three types or more.</p>")
    try:
        from fgt_jax.reports.plots import plot_types
    except FgtError as error:
        return html(t"<p>{str(error)}</p>")
    from fgt_jax.inference.explaining import type_vectors

    tree = model.taxonomy
    names = tree.closure(sorted(tree.names, key=lambda name: -by_type.get(name, {}).get("gold", 0))[:_MAPPED])
    with tempfile.TemporaryDirectory() as folder:
        vectors = type_vectors(model)[[tree.index[name] for name in names]]
        plot_types(names, vectors, tree, file := Path(folder, "map.png"))
        picture = base64.b64encode(file.read_bytes()).decode()
    text = "Types lie close where the same features speak for them."
    return html(t'<p>{text}</p><img alt="Map of the types" src="data:image/png;base64,{picture}">')


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Html:
    """A float is a share, and an integer a count."""

    def cell(value: Any) -> Html:
        if isinstance(value, int | float):
            text = f"{100 * value:.1f}" if isinstance(value, float) else f"{value:,}"
            return html(t'<td class="number">{text}</td>')
        return html(t"<td>{value}</td>")

    if not (rows := list(rows)):
        return html(t"<p>None.</p>")
    kinds = ("number" if isinstance(each, int | float) else "" for each in rows[0])
    titles = (html(t'<th class="{kind}">{title}</th>') for title, kind in zip(header, kinds, strict=True))
    lines = (html(t"<tr>{map(cell, row)}</tr>\n") for row in rows)
    return html(t"<table><tr>{titles}</tr>\n{lines}</table>")
