"""Training: the optimizer, the step and the loop."""

from fgt_jax.training.loop import train
from fgt_jax.training.optimizer import RowTransformation, SparseRows, apply_updates, row_adagrad
from fgt_jax.training.step import Batch, TrainState, train_step

__all__ = [
    "Batch",
    "RowTransformation",
    "SparseRows",
    "TrainState",
    "apply_updates",
    "row_adagrad",
    "train",
    "train_step",
]
