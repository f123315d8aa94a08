"""Figures, drawn without a display and written as files."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from fgt_jax.errors import needing_extra
from fgt_jax.files import write_whole
from fgt_jax.taxonomy import Taxonomy

with needing_extra("plots"):
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.colors import to_hex, to_rgb
    from matplotlib.figure import Figure
    from textalloc import allocate

_MARKERS = "osD^vPX*<>h"
_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@rc_context(_STYLE)
def plot_types(names: Sequence[str], vectors: np.ndarray, tree: Taxonomy, file: Path) -> float:
    """The first two principal components, coloured by top-level type. Returns their share of the variance."""
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points, shares = left[:, :2] * sizes[:2], sizes[:2] ** 2 / (sizes**2).sum()
    figure = _figure(15, 12)
    axes, paths = figure.subplots(), list(map(tree.path, names))
    tops = list(dict.fromkeys(path[0] for path in paths))
    for number, (top, marker) in enumerate(zip(tops, cycle(_MARKERS), strict=False)):
        rows = [row for row, path in enumerate(paths) if path[0] == top]
        areas = [130 if len(paths[row]) == 1 else 30 for row in rows]
        axes.scatter(points[rows, 0], points[rows, 1], areas, f"C{number}", marker=marker, label=top)
    axes.margins(0.1)
    axes.set_xlabel(f"First component: {shares[0]:.0%} of the variance")
    axes.set_ylabel(f"Second component: {shares[1]:.0%}")
    figure.legend(loc="outside upper center", ncols=8, frameon=False)
    figure.draw_without_rendering()  # The labels are placed in the final layout.
    style: dict[str, Any] = {
        "textcolor": [_darker(f"C{tops.index(path[0])}") for path in paths],
        "fontweight": ["bold" if len(path) == 1 else "normal" for path in paths],
        **{"textsize": 11, "linecolor": "0.7", "linewidth": 0.5},
        **{"margin": 0.003, "min_distance": 0.008, "max_distance": 0.3, "nbr_candidates": 2000},
    }
    x, y = points.T
    allocate(axes, x, y, [name.rpartition("/")[2] for name in names], x_scatter=x, y_scatter=y, **style)
    _save(figure, file)
    return float(shares.sum())


@rc_context(_STYLE)
def plot_curves(
    steps: Sequence[float],
    panels: Mapping[str, Mapping[str, Sequence[float]]],
    labels: tuple[str, str],
    file: Path,
) -> None:
    """A panel for each title, with a named curve for each system."""
    figure = _figure(4.5 * len(panels), 3.8)
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, curves) in zip(row, panels.items(), strict=True):
        for (name, values), marker in zip(curves.items(), cycle(_MARKERS), strict=False):
            axes.plot(steps, values, marker=marker, label=name)
        axes.set(title=title, xlabel=labels[0], xticks=steps)
        axes.grid(alpha=0.3)
    row[0].set_ylabel(labels[1])
    row[0].legend(frameon=False)
    _save(figure, file)


@rc_context(_STYLE)
def plot_trade_off(
    groups: Mapping[str, Mapping[str, tuple[float, float]]], labels: tuple[str, str], file: Path
) -> None:
    """Named points, a colour for each group, on a logarithmic x axis."""
    figure = _figure(8, 4.6)
    axes = figure.subplots()
    for (group, points), marker, side in zip(groups.items(), cycle(_MARKERS), cycle((1, -1)), strict=False):
        x, y = np.transpose(list(points.values()))
        axes.scatter(x, y, 70, marker=marker, label=group, zorder=2)
        for name, point in points.items():
            align = "left" if side > 0 else "right"
            axes.annotate(name, point, (8 * side, 0), textcoords="offset points", ha=align, va="center")
    axes.set(xscale="log", xlabel=labels[0], ylabel=labels[1])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlim(axes.get_xlim()[0] / 2, axes.get_xlim()[1] * 2)  # Room for the names.
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    _save(figure, file)


def _darker(colour: str) -> str:
    red, green, blue = np.multiply(to_rgb(colour), 0.65)
    return to_hex((red, green, blue))


def _figure(width: float, height: float) -> Figure:
    return FigureCanvasAgg(Figure((width, height), dpi=100, layout="constrained")).figure


def _save(figure: Figure, file: Path) -> None:
    with write_whole(file) as stream:
        figure.savefig(stream, format=file.suffix[1:])
