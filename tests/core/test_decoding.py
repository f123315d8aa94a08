import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fgt_jax import Taxonomy, core

TREE = Taxonomy(["/a/b/c", "/a/d", "/e/f", "/g"])  # In order: a, b, c, d, e, f, g.
scores = st.lists(st.integers(-40, 40), min_size=7, max_size=7, unique=True).map(
    lambda each: jnp.array(each) / 8
)


def names(path):
    return [TREE.names[number] for number in path.tolist() if number >= 0]


@pytest.mark.parametrize(
    ("values", "threshold", "expected"),
    [
        ([9, 8, 0, 0, 7, 0, 0], 1, ["/a", "/a/b"]),  # The paper's example: person, artist, location.
        ([9, 8, 0, 0, 7, 0, 0], 8, ["/a"]),
        ([9, 8, 0, 0, 7, 0, 0], 9, []),
        ([0, 0, 9, 8, 7, 0, 0], 1, ["/a", "/a/b", "/a/b/c"]),
        ([9, 0, 0, 6, 8, 7, 0], 1, ["/a"]),  # /a/d is fourth, and k is 3.
    ],
)
def test_top_k_by_hand(values, threshold, expected):
    assert names(core.decode_top_k(jnp.array(values, float), TREE.paths, threshold)) == expected


@given(scores, st.integers(-5, 5))
def test_top_k_matches_a_greedy_loop(values, threshold):
    kept = ()
    for score, name in sorted(zip(values.tolist(), TREE.names, strict=True), reverse=True)[:3]:
        shorter, longer = sorted([kept, TREE.path(name)], key=len)
        if score > threshold and longer[: len(shorter)] == shorter:
            kept = longer
    assert names(jax.jit(core.decode_top_k)(values, TREE.paths, threshold)) == list(kept)


def test_probabilities_by_hand():
    c, d, f, g = (math.exp(mean) for mean in [(1 + 2 * 2 + 3 * 3) / 6, (1 + 2 * 4) / 3, (5 + 2 * 6) / 3, 7])
    expected = np.array([c + d, c, c, d, f, f, g]) / (c + d + f + g)
    np.testing.assert_allclose(core.type_probabilities(jnp.arange(1.0, 8), TREE.paths), expected, rtol=1e-5)


@pytest.mark.parametrize(("threshold", "depth"), [(0.1, 3), (0.25, 2), (0.4, 1), (1.0, 1)])
def test_best_path_backs_off_but_always_gives_a_type(threshold, depth):
    probabilities = jnp.array([0.6, 0.35, 0.2, 0.25, 0.4, 0.4, 0.0])
    assert (
        names(core.decode_best_path(probabilities, TREE.paths, threshold)) == ["/a", "/a/b", "/a/b/c"][:depth]
    )


@given(scores, st.sampled_from([1, 1e6]), st.floats(0, 1))
def test_best_path_is_a_path_whose_probabilities_never_rise(values, scale, threshold):
    probabilities = core.type_probabilities(values * scale, TREE.paths)
    found = names(jax.jit(core.decode_best_path)(probabilities, TREE.paths, threshold))
    assert tuple(found) == TREE.path(found[-1])
    along = [probabilities[TREE.index[name]] for name in found]
    assert along == sorted(along, reverse=True)
    assert 0 < along[0] <= 1


def test_ties_go_to_the_first_type_and_flat_types_work():
    paths = Taxonomy(["x", "y", "z"]).paths
    decode = jax.vmap(core.decode_best_path, (0, None, None))
    assert decode(jnp.array([[0.2, 0.4, 0.4], [0.1, 0.2, 0.7]]), paths, 0.9).tolist() == [[1], [2]]
