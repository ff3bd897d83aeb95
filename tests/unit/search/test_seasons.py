"""The Seasons Optimizer's equations against worked examples."""

import numpy as np
from numpy import array
from numpy.testing import assert_allclose

from sportsbench.search import seasons


def test_renewal_and_survivor_counts():
    assert [seasons.count_renewals(10, progress) for progress in (0, 0.5, 1)] == [6, 5, 4]
    assert [seasons.count_survivors(40, removal) for removal in (0, 0.25, 1)] == [40, 30, 1]


def test_crowding_and_growth():
    assert seasons.allocate_neighbours(array([1, 0.5, 0.5]), 8).tolist() == [4, 2, 2]
    # Tree 1 gets 1 / 0.5² from the fitter tree, and 0.25 × (1 - 0.2) / 0.25² from the other.
    trees = array([[0], [0.5], [0.75], [0.6]])
    fitness = array([1, 0.5, 0.25, 0.9])
    assert_allclose(
        seasons.compute_crowding(trees, fitness, array([0, 0, 0, 3]), 0.2)[[1, 3]], [7.2, 0]
    )
    assert_allclose(
        seasons.apply_growth(array([[10.0]]), array([[4.0]]), array([[2.0]]), array([3.0])), [[6]]
    )
    assert_allclose(seasons.apply_growth(array([[10.0]]), 0, array([[2.0]]), array([3.0])), [[3]])


def test_mutation_changes_proper_subset():
    seeds = seasons.mutate_parents(np.zeros((500, 4)), np.ones((500, 4)), np.random.default_rng(0))
    assert set(seeds.sum(1)) == {1, 2, 3}
    assert_allclose(seeds.mean(0), 0.5, atol=0.07)


def test_bernoulli_map_and_levy_step():
    assert_allclose(
        [seasons.apply_bernoulli_map(0.35), seasons.apply_bernoulli_map(0.85)], [0.5, 0.5]
    )
    assert_allclose(seasons.LEVY_SIGMA, 0.69657, atol=1e-5)
    assert_allclose(seasons.compute_levy_removal_rate(-1, 8), 1 - 0.69657 / 4, atol=1e-5)
    assert seasons.compute_levy_removal_rate(3, 0.1) == 0
