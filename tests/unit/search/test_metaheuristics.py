"""The update equations of GWO, WOA, POA, MVO and TSA against worked examples."""

import numpy as np
from numpy import array
from numpy.testing import assert_allclose

from sportsbench.search import metaheuristics


def test_update_equations():
    # a = 1, A = 0.5, C = 0.5: 4 - 0.5 × |2 - 10|.
    assert metaheuristics.encircle_target(array(10), array(4), 0.5, array(0.75), array(0.25)) == 0
    assert_allclose(
        metaheuristics.move_on_spiral(array(10), array(4), array(0.5)), 4 - 6 * np.exp(0.5)
    )
    moved = metaheuristics.move_relative_to_target(
        array([[2], [2]]), array([[10]]), array([True, False]), array([[2], [2]]), array(0.5)
    )
    assert moved.tolist() == [[5], [-2]]
    assert metaheuristics.perturb_locally(array(8), 0.5, array(0.75)) == 10
    swapped = metaheuristics.exchange_variables(
        array([[1, 2], [3, 4]]), array([[1, 1], [0, 1]]), array([1, 0]), array(0.5)
    )
    assert swapped.tolist() == [[1, 2], [1, 4]]
    assert_allclose(
        metaheuristics.sample_around_best(array(5), array(200), 1 / 64, array(0.75)), 30
    )
    # A = (0.9 + 0.7 - 1) / 0.6 = 1, and the distance is |4 - 0.5 × 2|.
    assert_allclose(
        metaheuristics.apply_jet_propulsion(
            array(2), array(4), array(0.5), array(0.9), array(0.7), array(0.5)
        ),
        7,
    )
    assert metaheuristics.average_with_previous(
        array([[1], [4]]), array([[0], [0.5]])
    ).tolist() == [[1], [2]]
