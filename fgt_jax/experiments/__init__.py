"""Many training runs, each made once and kept: what a sweep and the papers' reproduction share."""

from fgt_jax.experiments.lab import Lab, Outcome, grid
from fgt_jax.experiments.trial import Split, Trial

__all__ = ["Lab", "Outcome", "Split", "Trial", "grid"]
