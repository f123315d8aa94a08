"""Scores as table cells, and a verdict on a claim."""

from collections.abc import Iterable
from typing import Any

import fgt_jax
from fgt_jax.experiments import Outcome
from fgt_jax.reports.markdown import table
from fgt_jax.reports.tables import format_difference, percent

Claim = tuple[str, str, str]  # What is claimed, the verdict, and the evidence.

_LEVEL = 0.05


def slashed(*fractions: float, digits: int = 2) -> str:
    return " / ".join(percent(each, digits) for each in fractions)


def micro(scores: dict[str, Any], prefix: str = "micro_") -> str:
    return slashed(*(scores[prefix + measure] for measure in ("precision", "recall", "f1")))


def settings(changes: Any) -> str:
    return ", ".join(f"{key}={value}" for key, value in changes.items())


def difference(first: Outcome, second: Any, **options: Any) -> tuple[str, str]:
    """Whether `first` has the higher micro F1, by a paired test, and the evidence."""
    other = second.predictions() if isinstance(second, Outcome) else second
    test = fgt_jax.compare(first.gold, first.predictions(), other, **options)["micro_f1"]
    verdict = "not shown" if test["p_value"] >= _LEVEL else holds(test["difference"] > 0)
    return verdict, format_difference(test)


def holds(is_true: bool) -> str:
    return "holds" if is_true else "does not hold"


def section(results: str, rows: Iterable[Claim]) -> str:
    return (
        results
        + "\n"
        + table(
            ["Claim", "Here", "Evidence"], ((claim, f"**{verdict}**", why) for claim, verdict, why in rows)
        )
    )
