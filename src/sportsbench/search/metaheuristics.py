"""The five optimisers that the seasons paper compares with, at the settings of its Table 2.

Parameters named `r`, `r1`, `r2`, `c1`, `c2` and `c3` are the papers' uniform draws from [0, 1).
"""

import numpy as np
from numpy import ndarray as Array

from sportsbench.search.search_state import (
    SearchState,
    SearchSteps,
    compute_fitness,
    select_best,
    select_greedily,
)

PELICAN_RADIUS = 1
WORMHOLE_PROBABILITY_RANGE = (0.2, 1)
TRAVEL_DISTANCE_POWER = 6
TUNICATE_SPEED_RANGE = (0.2, 1)


def run_grey_wolf(state: SearchState) -> SearchSteps:
    """Grey Wolf Optimizer (Mirjalili, Mirjalili and Lewis, 2014): move to the three best points."""
    points = state.sample_uniform(state.population_size)
    values = yield points
    leaders, leader_values = select_best(3, (points, values))
    while True:
        r1, r2 = state.rng.random((2, 3, *points.shape))
        moves = encircle_target(points, leaders[:, None], state.progress, r1, r2)
        points = state.clip_points(moves.mean(0))
        values = yield points
        leaders, leader_values = select_best(3, (leaders, leader_values), (points, values))


def encircle_target(points: Array, target: Array, progress: float, r1: Array, r2: Array) -> Array:
    """Apply the update of GWO and WOA: target - A |C target - points|, with C = 2 r2."""
    return target - _compute_coefficient_a(progress, r1) * np.abs(2 * r2 * target - points)


def _compute_coefficient_a(progress: float, r: Array) -> Array:
    return 2 * (1 - progress) * (2 * r - 1)


def run_whale(state: SearchState) -> SearchSteps:
    """Whale Optimization Algorithm (Mirjalili and Lewis, 2016).

    Each point spirals to the best point, or encircles either it or a random point.
    """
    points = state.sample_uniform(state.population_size)
    values = yield points
    best, best_value = select_best(1, (points, values))
    while True:
        r1, r2, branch_draw, spiral_draw = state.rng.random((4, len(points), 1))
        is_exploring = np.abs(_compute_coefficient_a(state.progress, r1)) >= 1
        targets = np.where(is_exploring, state.rng.choice(points, len(points)), best)
        encircled = encircle_target(points, targets, state.progress, r1, r2)
        spiralled = move_on_spiral(points, best, 2 * spiral_draw - 1)
        points = state.clip_points(np.where(branch_draw < 0.5, encircled, spiralled))
        values = yield points
        best, best_value = select_best(1, (best, best_value), (points, values))


def move_on_spiral(points: Array, best: Array, turns: Array) -> Array:
    """Apply WOA's logarithmic spiral around `best`, with `turns` in [-1, 1]."""
    return best + np.abs(best - points) * np.exp(turns) * np.cos(2 * np.pi * turns)


def run_pelican(state: SearchState) -> SearchSteps:
    """Pelican Optimization Algorithm (Trojovský and Dehghani, 2022).

    Each iteration has a move relative to one random target, and then a local perturbation.
    """
    points = state.sample_uniform(state.population_size)
    values = yield points
    while True:
        target = state.sample_uniform(1)
        target_value = yield target
        r1, r2 = state.rng.random((2, *points.shape))
        intensity = state.rng.integers(1, 3, (len(points), 1))
        moves = move_relative_to_target(points, target, target_value < values, intensity, r1)
        candidates = state.clip_points(moves)
        candidate_values = yield candidates
        points, values = select_greedily(points, values, candidates, candidate_values)
        candidates = state.clip_points(perturb_locally(points, state.progress, r2))
        candidate_values = yield candidates
        points, values = select_greedily(points, values, candidates, candidate_values)


def move_relative_to_target(
    points: Array, target: Array, is_target_better: Array, intensity: Array, r: Array
) -> Array:
    """Apply POA's exploration: move towards a better `target`, and away from a worse one."""
    steps = np.where(is_target_better[:, None], target - intensity * points, points - target)
    return points + r * steps


def perturb_locally(points: Array, progress: float, r: Array) -> Array:
    """Apply POA's exploitation: multiplicative noise that decays with `progress`."""
    return points * (1 + PELICAN_RADIUS * (1 - progress) * (2 * r - 1))


def run_multiverse(state: SearchState) -> SearchSteps:
    """Multi-Verse Optimizer (Mirjalili, Mirjalili and Hatamlou, 2016).

    Points copy variables from fitter points, and resample variables around the best point.
    """
    points = state.sample_uniform(state.population_size)
    values = yield points
    best, best_value = select_best(1, (points, values))
    while True:
        fitness = compute_fitness(values)
        probabilities = fitness / fitness.sum() if fitness.any() else None
        donors = state.rng.choice(len(points), points.shape, p=probabilities)
        exchange_draw, wormhole_draw, step_draw = state.rng.random((3, *points.shape))
        points = exchange_variables(points, donors, fitness, exchange_draw)
        is_resampled = wormhole_draw < np.interp(state.progress, (0, 1), WORMHOLE_PROBABILITY_RANGE)
        resampled = sample_around_best(best, state.width, state.progress, step_draw)
        points = state.clip_points(np.where(is_resampled, resampled, points))
        values = yield points
        best, best_value = select_best(1, (best, best_value), (points, values))


def exchange_variables(points: Array, donors: Array, fitness: Array, r: Array) -> Array:
    """Copy each variable from the point indexed by `donors`, with probability 1 - `fitness`."""
    donated = np.take_along_axis(points, donors, axis=0)
    return np.where(r < 1 - fitness[:, None], donated, points)


def sample_around_best(best: Array, width: Array, progress: float, r: Array) -> Array:
    """Apply MVO's wormhole step, equal to the published ±(low + r × width) for symmetric bounds."""
    return best + (1 - progress ** (1 / TRAVEL_DISTANCE_POWER)) * width * (r - 0.5)


def run_tunicate(state: SearchState) -> SearchSteps:
    """Tunicate Swarm Algorithm (Kaur and others, 2020): jet propulsion, then swarm behaviour."""
    points = state.sample_uniform(state.population_size)
    values = yield points
    best, best_value = select_best(1, (points, values))
    while True:
        c1, c2, c3, r = state.rng.random((4, *points.shape))
        moves = apply_jet_propulsion(points, best, c1, c2, c3, r)
        points = state.clip_points(average_with_previous(moves, c1))
        values = yield points
        best, best_value = select_best(1, (best, best_value), (points, values))


def apply_jet_propulsion(
    points: Array, best: Array, c1: Array, c2: Array, c3: Array, r: Array
) -> Array:
    """Apply TSA's move: best ± A |best - r points|, with the sign chosen by `r`."""
    coefficient_a = (c2 + c3 - 2 * c1) / np.interp(c1, (0, 1), TUNICATE_SPEED_RANGE)
    return best + np.where(r >= 0.5, coefficient_a, -coefficient_a) * np.abs(best - r * points)


def average_with_previous(points: Array, c1: Array) -> Array:
    """Apply TSA's swarm behaviour: (point + previous point) / (2 + c1), except for the first."""
    return np.concatenate([points[:1], (points[1:] + points[:-1]) / (2 + c1[1:])])
