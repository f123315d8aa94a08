"""Plain-text tables."""

from collections.abc import Iterable, Sequence
from typing import Any

MEASURES = ("precision", "recall", "f1")
_SHOWN = 15
_TITLES = {
    "strict": "strict",
    "macro_precision": "loose macro P",
    "macro_recall": "loose macro R",
    "macro_f1": "loose macro F1",
    "micro_f1": "loose micro F1",
    "melamed_resnik": "Melamed-Resnik",
    "mrr": "MRR",
}


def overall_rows(scores: dict[str, Any]) -> list[list[Any]]:
    loose = (
        [f"loose {kind}", *(scores[f"{kind}_{each}"] for each in MEASURES)] for kind in ("macro", "micro")
    )
    return [["strict", *[scores["strict"]] * 3], *loose]


def format_scores(scores: dict[str, Any]) -> str:
    """The result of `evaluate`, in per cent."""
    overall = [[name, *map(percent, row)] for name, *row in overall_rows(scores)]
    others = [[_TITLES[key], percent(scores[key])] for key in ("melamed_resnik", "mrr") if key in scores]
    tables = [
        format_table([f"{scores['mentions']:,} mentions", "P", "R", "F1"], overall),
        format_table(["measure", "score"], others),
    ]
    for part in ("level", "type"):
        rows = [
            [
                name,
                *(percent(row[measure]) for measure in MEASURES),
                f"{row['predicted']:,}",
                f"{row['gold']:,}",
            ]
            for name, row in scores[f"by_{part}"].items()
        ]
        tables.append(format_table([part, "P", "R", "F1", "predicted", "gold"], rows))
    if intervals := scores.get("intervals"):
        rows = [
            [title, percent(scores[key]), span(intervals[key])]
            for key, title in _TITLES.items()
            if key in intervals
        ]
        tables.append(format_table(["measure", "score", "95% interval"], rows))
    if comparison := scores.get("comparison"):
        tables.append(format_comparison(comparison))
    return "\n\n".join(tables)


def format_comparison(comparison: dict[str, Any]) -> str:
    """The result of `compare`, in per cent."""
    rows = [
        [
            _TITLES[key],
            *(percent(row[part]) for part in ("first", "second", "difference")),
            span(row["interval"]),
            f"{row['p_value']:.2g}",
        ]
        for key, row in comparison.items()
    ]
    return format_table(["measure", "score", "against", "difference", "95% interval", "p"], rows)


def format_difference(test: dict[str, Any]) -> str:
    """One measure of `compare`'s result: the difference, its interval and its p-value."""
    p_value = "p < 0.001" if test["p_value"] < 0.001 else f"p = {test['p_value']:.3f}"
    return f"{100 * test['difference']:+.2f} ({span(test['interval'], 1)}), {p_value}"


def format_benchmark(result: dict[str, Any]) -> str:
    """The result of `benchmark`, in per cent."""
    files, found, expected = result["files"], result["mentions"], result["expected_mentions"]
    lines = [f"{result['name']}, in the layout of {result['release']}"]
    lines += [f"{split}: {path}" for split, path in files.items()]
    if "train" in files and "dev" not in files:
        lines.append("There is no dev file, so any tuning used a slice of the training file.")
    lines.append(f"{found:,} test mentions; the standard split has {expected:,}.")
    if found != expected:
        lines.append("The counts differ, so these scores may not compare with published ones.")
    if unknown := result["unknown_types"]:
        lines.append(f"Gold types that the model lacks, which count as misses: {len(unknown):,}.")
    rows = [
        [
            _TITLES[key],
            percent(row["mean"]),
            "-" if row["std"] is None else percent(row["std"]),
            " ".join(map(percent, row["runs"])),
        ]
        for key, row in result["scores"].items()
    ]
    return "\n".join([*map(_printable, lines), "", format_table(["measure", "mean", "std", "runs"], rows)])


def format_check(found: dict[str, Any]) -> str:
    """The result of `check`."""
    files = [[name, f"{row['records']:,}", f"{row['mentions']:,}"] for name, row in found["files"].items()]
    types = [
        ["  " * (row["level"] - 1) + name, f"{row['mentions']:,}"] for name, row in found["types"].items()
    ]
    notes = [f"Fault: {fault}" for fault in found["faults"]]
    for warning in found["warnings"]:
        notes += [
            f"Warning: {warning['what']}: {warning['count']:,}",
            *(f"  {each}" for each in warning["examples"]),
        ]
    return "\n\n".join(
        [
            format_table(["file", "records", "mentions"], files),
            format_table(["type", "mentions"], types),
            "\n".join(map(_printable, notes)) or "No faults and no warnings.",
        ]
    )


def format_labelling(report: dict[str, Any]) -> str:
    """The result of `label`."""
    types = [
        [name, f"{row['mentions']:,}", f"{row['entities']:,}"] for name, row in report["by_type"].items()
    ]
    sources = ", ".join(f"{source} {count:,}" for source, count in report["by_source"].items())
    parts = [format_table(["type", "mentions", "entities"], types)]
    if dropped := report["dropped"]:
        lines = [_printable(f"  {each['name']}: {each['reason']}") for each in dropped[:_SHOWN]]
        more = (
            [f"  and {len(dropped) - _SHOWN:,} more, which --report lists"] if len(dropped) > _SHOWN else []
        )
        parts.append("\n".join(["Names dropped as ambiguous:", *lines, *more]))
    if unseen := report["unseen"]:
        parts.append(
            _printable(f"Seeds never labelled ({len(unseen):,}): {', '.join(unseen[:_SHOWN])}")
            + ", ..." * (len(unseen) > _SHOWN)
        )
    return "\n\n".join(
        [*parts, f"{report['mentions']:,} mentions in {report['documents']:,} documents: {sources}."]
    )


def format_split(counts: dict[str, dict[str, int]]) -> str:
    """The result of `split`."""
    rows = [[side, f"{row['records']:,}", f"{row['mentions']:,}"] for side, row in counts.items()]
    return format_table(["side", "records", "mentions"], rows)


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [list(map(_printable, row)) for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]) for name, *cells in lines
    )


def _printable(text: str) -> str:
    """Control characters are escaped, so that no text can drive the terminal."""
    return text if text.isprintable() else repr(text)


def span(ends: Iterable[float], digits: int = 2) -> str:
    return " to ".join(percent(end, digits) for end in ends)


def percent(fraction: float, digits: int = 2) -> str:
    return f"{100 * fraction:.{digits}f}"
