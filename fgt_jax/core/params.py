"""The weights. They are apart from `scoring.py`, so that opening a model loads no JAX."""

from typing import Any, NamedTuple


class Params(NamedTuple):
    """The paper's A and B, transposed: one row a feature, and one row a type."""

    features: Any  # [rows, dim]
    types: Any  # [types, dim]
