"""Hashed features of mentions in context."""

from fgt_jax.features.extractor import Extractor
from fgt_jax.features.groups import GROUPS

__all__ = ["GROUPS", "Extractor"]
