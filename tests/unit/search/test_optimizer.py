"""The guarantees of `minimize` and `Optimizer`, for every method."""

from typing import get_args

import numpy as np
import pytest
from numpy import array
from numpy.testing import assert_allclose

from sportsbench.config.settings import Method
from sportsbench.search import Optimizer, minimize
from sportsbench.search.optimizer import METHODS
from sportsbench.utils.errors import UserError

SHIFT = np.linspace(-60, 70, 10)
BOUNDS = [(-100, 100)] * 10


def evaluate_sphere(points):
    return ((points - SHIFT) ** 2).sum(-1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("budget", [1, 7, 333])
def test_seed_bounds_budget_and_nan(method, budget):
    bounds = [(-3, 5), (2, 2), (100, 101)]
    evaluated_points = []

    def evaluate_with_nan(x):
        evaluated_points.append(x.copy())
        return np.nan if x[0] < 0 else (x[0] - 1) ** 2 + x[2]

    result = minimize(evaluate_with_nan, bounds, method=method, evaluations=budget, seed=3)
    points = array(evaluated_points)
    assert len(points) == result.nfev == budget
    assert ((points >= array(bounds)[:, 0]) & (points <= array(bounds)[:, 1])).all()
    assert result.fun == min(
        [np.inf, *(v for v in map(evaluate_with_nan, points) if not np.isnan(v))]
    )
    assert np.isinf(result.fun) or evaluate_with_nan(result.x) == result.fun
    assert_allclose(minimize(evaluate_with_nan, bounds, method, budget, 3).x, result.x)
    assert (minimize(evaluate_with_nan, bounds, method, budget, 4).x != result.x).any()


@pytest.mark.parametrize("method", METHODS)
def test_all_nan_objective_terminates(method):
    assert minimize(lambda _: np.nan, [(0, 1)], method, 60).fun == np.inf


def test_aso_outperforms_random_search():
    aso, random_search = (
        [
            minimize(evaluate_sphere, BOUNDS, method, 3000, seed, vectorized=True).fun
            for seed in range(8)
        ]
        for method in ("aso", "random")
    )
    assert max(aso) < min(random_search)


def test_literal_growth_has_origin_bias():
    def compute_error(optimum):
        return minimize(lambda x: ((x - optimum) ** 2).sum(), BOUNDS, "so_literal", 1000).fun

    assert compute_error(0) < 1e-2 * compute_error(SHIFT)


def test_ask_and_tell():
    optimizer = Optimizer(BOUNDS, "gwo", 45, population=30)
    assert_allclose(optimizer.ask(), optimizer.ask())
    with pytest.raises(UserError, match="30 points were asked for, but 2"):
        optimizer.tell([1, 2])
    optimizer.tell(evaluate_sphere(optimizer.ask()))
    assert len(optimizer.ask()) == 15
    assert set(get_args(Method)) == set(METHODS)


@pytest.mark.parametrize("bounds", [[], [(1, 0)], [(0, np.inf)], [0, 1]])
def test_invalid_bounds(bounds):
    with pytest.raises(UserError, match="bounds must be"):
        minimize(evaluate_sphere, bounds)
