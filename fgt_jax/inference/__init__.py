"""Prediction. Nothing here imports training code."""

from fgt_jax.inference.typer import EntityTyper

__all__ = ["EntityTyper"]
