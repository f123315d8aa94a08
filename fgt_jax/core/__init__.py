"""The method as pure functions, each written for one mention: `jit`, `vmap` and `grad` accept them."""

from fgt_jax.core.affinity import Affinity, affinity_score, affinity_weights, make_affinity
from fgt_jax.core.decoding import (
    decode_best_path,
    decode_several_paths,
    decode_top_k,
    own_probabilities,
    type_probabilities,
)
from fgt_jax.core.kernel import Kernel, kernel_score, kernel_weights, make_kernel, top_n_mask
from fgt_jax.core.losses import (
    best_candidate,
    logistic_loss,
    margin_rank,
    maxent_loss,
    rank_weight,
    sampled_warp_loss,
    softmax_loss,
    teacher_loss,
    threshold_loss,
    warp_loss,
)
from fgt_jax.core.metrics import (
    Scores,
    loose_macro,
    loose_micro,
    mean_reciprocal_rank,
    melamed_resnik,
    scores_from_counts,
    strict,
)
from fgt_jax.core.scoring import Params, embed, score

__all__ = [
    "Affinity",
    "Kernel",
    "Params",
    "Scores",
    "affinity_score",
    "affinity_weights",
    "best_candidate",
    "decode_best_path",
    "decode_several_paths",
    "decode_top_k",
    "embed",
    "kernel_score",
    "kernel_weights",
    "logistic_loss",
    "loose_macro",
    "loose_micro",
    "make_affinity",
    "make_kernel",
    "margin_rank",
    "maxent_loss",
    "mean_reciprocal_rank",
    "melamed_resnik",
    "own_probabilities",
    "rank_weight",
    "sampled_warp_loss",
    "score",
    "scores_from_counts",
    "softmax_loss",
    "strict",
    "teacher_loss",
    "threshold_loss",
    "top_n_mask",
    "type_probabilities",
    "warp_loss",
]
