"""Baseline optimisers: random search, and SciPy's differential evolution."""

import numpy as np
from numpy import ndarray as Array

from sportsbench.search.search_state import SearchState, SearchSteps, select_best, select_greedily


def run_random_search(state: SearchState) -> SearchSteps:
    """Sample every point uniformly."""
    while True:
        yield state.sample_uniform(state.population_size)


def run_differential_evolution(state: SearchState) -> SearchSteps:
    """Run differential evolution with SciPy's default strategy and deferred updating."""
    points = state.sample_uniform(state.population_size)
    values = yield points
    while True:
        points, values = select_best(len(points), (points, values))
        trials = _generate_trials(state, points)
        trial_values = yield trials
        points, values = select_greedily(points, values, trials, trial_values)


def _generate_trials(state: SearchState, sorted_points: Array) -> Array:
    """Run one generation and record its trial points, as SciPy has no ask-and-tell interface."""
    from scipy import optimize  # slow to import, and not needed by the other methods

    batches: list[Array] = []

    def record_batch(columns: Array) -> Array:
        batches.append(columns.T)
        return np.arange(len(sorted_points), dtype=float)

    optimize.differential_evolution(
        record_batch,
        optimize.Bounds(state.low, state.high),
        init=sorted_points,
        rng=state.rng,
        updating="deferred",
        vectorized=True,
        polish=False,
        maxiter=1,
    )
    return state.clip_points(batches[1])  # batch 0 is the initial population
