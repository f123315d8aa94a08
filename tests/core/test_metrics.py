import jax
import numpy as np
import pytest

from fgt_jax import core

GOLD = np.array([[1, 1, 0], [1, 0, 0], [0, 1, 1]], bool)
PREDICTED = np.array([[1, 1, 0], [1, 1, 1], [0, 0, 0]], bool)


@pytest.mark.parametrize("transform", [lambda function: function, jax.jit], ids=["numpy", "jit"])
@pytest.mark.parametrize("padded", [False, True])
def test_measures_by_hand(transform, padded):
    arrays = [
        np.vstack([each, ~each[:1] if each is GOLD else each[:1]]) if padded else each
        for each in (PREDICTED, GOLD)
    ]
    weights = np.array([1, 1, 1, 0]) if padded else None
    assert transform(core.strict)(*arrays, weights=weights) == pytest.approx(1 / 3)
    # The empty prediction has precision 0.
    assert transform(core.loose_macro)(*arrays, weights=weights) == pytest.approx((4 / 9, 2 / 3, 8 / 15))
    assert transform(core.loose_micro)(*arrays, weights=weights) == pytest.approx((3 / 5, 3 / 5, 3 / 5))


def test_no_predictions_score_zero():
    assert core.loose_micro(np.zeros_like(GOLD), GOLD) == (0, 0, 0)
