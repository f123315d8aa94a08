"""Plain-text tables."""

from collections.abc import Sequence
from typing import Any

_MEASURES = ("precision", "recall", "f1")


def format_scores(scores: dict[str, Any]) -> str:
    """The result of `evaluate`, in per cent."""
    overall = [["strict", *[_percent(scores["strict"])] * 3]] + [
        [f"loose {kind}", *(_percent(scores[f"{kind}_{measure}"]) for measure in _MEASURES)]
        for kind in ("macro", "micro")
    ]
    tables = [format_table([f"{scores['mentions']:,} mentions", "P", "R", "F1"], overall)]
    for part in ("level", "type"):
        rows = [
            [
                name,
                *(_percent(row[measure]) for measure in _MEASURES),
                f"{row['predicted']:,}",
                f"{row['gold']:,}",
            ]
            for name, row in scores[f"by_{part}"].items()
        ]
        tables.append(format_table([part, "P", "R", "F1", "predicted", "gold"], rows))
    return "\n\n".join(tables)


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. Control characters in a cell are escaped, so that no text can drive the terminal."""
    lines = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"
