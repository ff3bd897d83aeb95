"""Selection operators against worked examples."""

import numpy as np
from numpy import array
from numpy.testing import assert_allclose

from sportsbench.search import search_state


def test_fitness_and_selection():
    assert_allclose(search_state.compute_fitness(array([2, 4, 10, np.inf])), [1, 0.75, 0, 0])
    assert_allclose(search_state.compute_fitness(array([3.0, 3.0])), [1, 1])
    points, values = search_state.select_greedily(
        array([[0], [1]]), array([5, 5]), array([[8], [9]]), array([4, 6])
    )
    assert (points.tolist(), values.tolist()) == ([[8], [1]], [4, 5])
    best, _ = search_state.select_best(
        2, (array([[0], [1]]), array([7, 3])), (array([[2]]), array([5]))
    )
    assert best.tolist() == [[1], [2]]
