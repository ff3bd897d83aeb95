"""State and selection operators shared by all methods.

A method is a generator that yields batches of points and is sent their objective values.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

SearchSteps = Generator[Array, Array, None]


@dataclass
class SearchState:
    """The bounds, budget and random generator of one optimisation.

    Attributes:
        low: Each variable's lower bound.
        high: Each variable's upper bound.
        population_size: The number of points in a generation.
        budget: The total number of evaluations.
        rng: The source of all random draws.
        evaluation_count: The number of evaluations so far.
    """

    low: Array
    high: Array
    population_size: int
    budget: int
    rng: np.random.Generator
    evaluation_count: int = 0

    @property
    def width(self) -> Array:
        """Each variable's range."""
        return self.high - self.low

    @property
    def progress(self) -> float:
        """The papers' t / T, counted in evaluations so that all methods have the same budget."""
        return self.evaluation_count / self.budget

    def sample_uniform(self, count: int) -> Array:
        """Draw `count` points uniformly within the bounds."""
        return self.clip_points(self.rng.uniform(self.low, self.high, (count, len(self.low))))

    def clip_points(self, points: Array) -> Array:
        """Clip `points` to the bounds."""
        return np.clip(points, self.low, self.high)


def select_best(count: int, *groups: tuple[Array, Array]) -> tuple[Array, Array]:
    """Select the `count` lowest of the (points, values) `groups`, in stable ascending order."""
    points, values = map(np.concatenate, zip(*groups, strict=True))
    order = values.argsort(stable=True)[:count]
    return points[order], values[order]


def select_greedily(
    points: Array, values: Array, candidates: Array, candidate_values: Array
) -> tuple[Array, Array]:
    """Replace each point by its candidate, unless the candidate's value is higher."""
    is_accepted = candidate_values <= values
    return np.where(is_accepted[:, None], candidates, points), np.minimum(candidate_values, values)


def compute_fitness(values: Array) -> Array:
    """Scale `values` linearly to 1 for the lowest and 0 for the highest. Non-finite ones get 0."""
    is_finite = np.isfinite(values)
    if not is_finite.any() or not np.ptp(values[is_finite]):
        return is_finite.astype(float)
    return np.where(is_finite, (values[is_finite].max() - values) / np.ptp(values[is_finite]), 0)
