"""One ask-and-tell interface to all methods, which tracks the budget and the best point."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray as Array
from numpy.typing import ArrayLike

from sportsbench.search import baselines, metaheuristics
from sportsbench.search.search_state import SearchState, SearchSteps
from sportsbench.search.seasons import run_seasons
from sportsbench.utils.errors import UserError, create_unknown_name_error

METHODS: dict[str, Callable[[SearchState], SearchSteps]] = {
    "aso": partial(run_seasons, advanced=True),
    "so": run_seasons,
    "aso_literal": partial(run_seasons, advanced=True, literal=True),
    "so_literal": partial(run_seasons, literal=True),
    "gwo": metaheuristics.run_grey_wolf,
    "woa": metaheuristics.run_whale,
    "poa": metaheuristics.run_pelican,
    "mvo": metaheuristics.run_multiverse,
    "tsa": metaheuristics.run_tunicate,
    "de": baselines.run_differential_evolution,
    "random": baselines.run_random_search,
}
MIN_POPULATION = 5
MAX_DEFAULT_POPULATION = 30
TARGET_GENERATION_COUNT = 10


@dataclass(frozen=True)
class Result:
    """The best point `x`, its value `fun`, and the `history` of best values per evaluation."""

    x: Array
    fun: float
    history: Array

    @property
    def nfev(self) -> int:
        """The number of evaluations."""
        return len(self.history)


class Optimizer:
    """A minimiser for an external loop: `ask` for points and `tell` their values until `done`.

    Args:
        bounds: A finite (low, high) pair for each variable.
        method: A key of `METHODS`.
        evaluations: The exact number of points to evaluate.
        seed: The seed of all random draws.
        population: The population size; by default a tenth of `evaluations`, from 5 to 30.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        method: str = "aso",
        evaluations: int = 3000,
        seed: int = 0,
        population: int | None = None,
    ) -> None:
        if method not in METHODS:
            raise create_unknown_name_error("method", method, METHODS)
        if population is None:
            population = max(MIN_POPULATION, evaluations // TARGET_GENERATION_COUNT)
            population = min(MAX_DEFAULT_POPULATION, population)
        if evaluations < 1 or population < MIN_POPULATION:
            raise UserError(
                f"give at least 1 evaluation, and a population of at least {MIN_POPULATION}; "
                f"got evaluations={evaluations}, population={population}"
            )
        low, self._high = _parse_bounds(bounds)
        # Methods divide by the range, so a fixed variable gets a non-zero one, which `ask` clips.
        high = np.where(low < self._high, self._high, low + np.abs(low) + 1)
        rng = np.random.default_rng(seed)
        self._state = SearchState(low, high, population, int(evaluations), rng)
        self._steps = METHODS[method](self._state)
        self._pending_points = next(self._steps)
        self._best_point = self.ask()[0]
        self._best_value = np.inf
        self._value_batches: list[Array] = []

    @property
    def done(self) -> bool:
        """Whether the evaluation budget is exhausted."""
        return self._state.evaluation_count >= self._state.budget

    def ask(self) -> Array:
        """Return the points to evaluate, one per row. They change only after `tell`."""
        remaining_count = self._state.budget - self._state.evaluation_count
        return np.minimum(self._pending_points[:remaining_count], self._high)

    def tell(self, values: ArrayLike) -> None:
        """Report the objective `values` of the points from `ask`. NaN counts as infinity."""
        points = self.ask()
        batch = np.asarray(values, dtype=float).ravel()
        if len(batch) != len(points) or self.done:
            raise UserError(f"{len(points)} points were asked for, but {len(batch)} values told")
        batch = np.where(np.isnan(batch), np.inf, batch)
        if batch.min() < self._best_value:
            self._best_point = points[batch.argmin()]
            self._best_value = batch.min()
        self._value_batches.append(batch.copy())
        self._state.evaluation_count += len(batch)
        if not self.done:
            self._pending_points = self._steps.send(batch)
            while not len(self._pending_points):
                self._pending_points = self._steps.send(np.empty(0))

    @property
    def result(self) -> Result:
        """The result of the evaluations so far."""
        history = np.minimum.accumulate(np.concatenate([np.empty(0), *self._value_batches]))
        return Result(self._best_point, float(self._best_value), history)


def _parse_bounds(bounds: ArrayLike) -> tuple[Array, Array]:
    pairs = np.asarray(bounds, dtype=float)
    has_valid_shape = pairs.ndim == 2 and pairs.shape[1] == 2 and pairs.size
    if not has_valid_shape or not np.isfinite(pairs).all() or (pairs[:, 0] > pairs[:, 1]).any():
        raise UserError(f"bounds must be finite (low, high) pairs, low first; got {bounds!r}")
    return pairs[:, 0], pairs[:, 1]


def minimize(
    f: Callable[[Array], ArrayLike],
    bounds: ArrayLike,
    method: str = "aso",
    evaluations: int = 3000,
    seed: int = 0,
    population: int | None = None,
    vectorized: bool = False,
) -> Result:
    """Minimise a function without derivatives.

    Args:
        f: The objective, which maps a point to a value. NaN counts as infinity.
        bounds: A finite (low, high) pair for each variable.
        method: A key of `METHODS`.
        evaluations: The exact number of points to evaluate.
        seed: The seed of all random draws.
        population: The population size; by default a tenth of `evaluations`, from 5 to 30.
        vectorized: Whether `f` takes one point per row and returns one value per row.

    Returns:
        The best point, its value, and the best value after each evaluation.
    """
    optimizer = Optimizer(bounds, method, evaluations, seed, population)
    while not optimizer.done:
        points = optimizer.ask()
        optimizer.tell(f(points) if vectorized else np.array([f(point) for point in points]))
    return optimizer.result
