"""The Seasons Optimizer and its advanced form, reconstructed as docs/seasons.md describes.

In the paper's terms, a tree is a point of the population, a seed is a mutated copy of a tree, and
a core is one of the fittest trees, to which the other trees are assigned as neighbours.
"""

import math

import numpy as np
from numpy import ndarray as Array

from sportsbench.search.search_state import (
    SearchState,
    SearchSteps,
    compute_fitness,
    select_best,
    select_greedily,
)

RENEWAL_RATE_RANGE = (0.6, 0.4)  # at the first and the last evaluation
SELECTION_FRACTION_RANGE = (0.1, 0.5)
GROWTH_NOISE = 0.1  # as a fraction of each variable's range
MIN_DISTANCE = 1e-6  # as a fraction of each variable's range
BERNOULLI_LAMBDA = 0.3
LEVY_BETA = 1.5
LEVY_SIGMA = (
    math.gamma(1 + LEVY_BETA)
    * math.sin(math.pi * LEVY_BETA / 2)
    / (math.gamma((1 + LEVY_BETA) / 2) * LEVY_BETA * 2 ** ((LEVY_BETA - 1) / 2))
) ** (1 / LEVY_BETA)


def run_seasons(state: SearchState, advanced: bool = False, literal: bool = False) -> SearchSteps:
    """Run the Seasons Optimizer.

    Args:
        state: The bounds, budget and random generator.
        advanced: Take the asymmetry from a Bernoulli map and the removal rate from a Lévy step.
        literal: Centre the growth equation on the origin, as printed, and not on the core.
    """
    rng = state.rng
    trees = state.sample_uniform(state.population_size)
    values = yield trees
    asymmetry = rng.random()
    seeds = trees[:0]
    while True:
        # Spring: renewal.
        new_trees = state.sample_uniform(count_renewals(len(seeds), state.progress))
        new_values = yield new_trees
        tree_count = len(trees) + len(new_trees)
        trees, values = select_best(tree_count, (trees, values), (new_trees, new_values))

        # Summer: competition.
        asymmetry = apply_bernoulli_map(asymmetry) if advanced else rng.random()
        core_count = _count_selected(tree_count, rng.uniform(*SELECTION_FRACTION_RANGE))
        fitness = compute_fitness(values)
        candidates = _move_neighbours(state, trees, fitness, core_count, asymmetry, literal)
        candidate_values = yield candidates
        trees[core_count:], values[core_count:] = select_greedily(
            trees[core_count:], values[core_count:], candidates, candidate_values
        )

        # Autumn: seeding.
        seeding_rate = rng.uniform(*SELECTION_FRACTION_RANGE)
        parents, _ = select_best(_count_selected(tree_count, seeding_rate), (trees, values))
        seeds = mutate_parents(parents, state.sample_uniform(len(parents)), rng)
        seed_values = yield seeds

        # Winter: removal of the worst, and refilling to the population size.
        removal_rate = compute_levy_removal_rate(*rng.normal(size=2)) if advanced else seeding_rate
        survivor_count = count_survivors(tree_count + len(seeds), removal_rate)
        survivor_count = min(state.population_size, survivor_count)
        trees, values = select_best(survivor_count, (trees, values), (seeds, seed_values))
        new_trees = state.sample_uniform(state.population_size - survivor_count)
        new_values = yield new_trees
        trees, values = select_best(state.population_size, (trees, values), (new_trees, new_values))


def count_renewals(seed_count: int, progress: float) -> int:
    """Count the random trees to add, given the previous iteration's seeds (Equations 12, 13)."""
    return round(seed_count * float(np.interp(progress, (0, 1), RENEWAL_RATE_RANGE)))


def _count_selected(count: int, fraction: float) -> int:
    return max(1, round(count * fraction))


def _move_neighbours(
    state: SearchState,
    trees: Array,
    fitness: Array,
    core_count: int,
    asymmetry: float,
    literal: bool,
) -> Array:
    """Compute candidate positions for the trees after the first `core_count`."""
    cores = np.arange(core_count)
    neighbour_counts = allocate_neighbours(fitness[:core_count], len(trees) - core_count)
    neighbour_cores = state.rng.permutation(np.repeat(cores, neighbour_counts))
    core_indices = np.concatenate([cores, neighbour_cores])
    crowding = compute_crowding(trees / state.width, fitness, core_indices, asymmetry)
    noise = GROWTH_NOISE * state.width * state.rng.uniform(-1, 1, trees.shape)
    centres = 0 if literal else trees[core_indices]
    return state.clip_points(apply_growth(trees, centres, noise, crowding))[core_count:]


def allocate_neighbours(fitness: Array, neighbour_count: int) -> Array:
    """Divide `neighbour_count` exactly among cores, by their `fitness` (Equations 15, 16)."""
    weights = fitness if fitness.any() else np.ones(len(fitness))
    cumulative_counts = (neighbour_count * weights.cumsum() / weights.sum()).round()
    return np.diff(cumulative_counts, prepend=0).astype(int)


def compute_crowding(trees: Array, fitness: Array, core_indices: Array, asymmetry: float) -> Array:
    """Compute each tree's crowding by the other trees of its core (Equations 20-22)."""
    squared_distances = np.maximum(((trees[:, None] - trees) ** 2).sum(-1), MIN_DISTANCE**2)
    influence = np.where(fitness >= fitness[:, None], 1, 1 - asymmetry)
    is_competitor = (core_indices[:, None] == core_indices) & ~np.eye(len(trees), dtype=bool)
    return np.where(is_competitor, fitness * influence / squared_distances, 0).sum(1)


def apply_growth(trees: Array, centres: Array | float, noise: Array, crowding: Array) -> Array:
    """Contract noisy trees towards `centres` (Equations 18, 19, where the centre is the origin)."""
    return centres + (trees - centres + noise) / (1 + crowding[:, None])


def mutate_parents(parents: Array, replacements: Array, rng: np.random.Generator) -> Array:
    """Copy each parent, with a random proper subset of its variables from `replacements`."""
    parent_count, dimension_count = parents.shape
    mutation_counts = rng.integers(1, max(2, dimension_count), (parent_count, 1))
    return np.where(rng.random(parents.shape).argsort() < mutation_counts, replacements, parents)


def count_survivors(tree_count: int, removal_rate: float) -> int:
    """Count the trees that remain after removal, which is at least 1."""
    return max(1, tree_count - round(tree_count * removal_rate))


def apply_bernoulli_map(value: float) -> float:
    """Iterate the Bernoulli shift map once (Equation 30)."""
    threshold = 1 - BERNOULLI_LAMBDA
    return value / threshold if value <= threshold else (value - threshold) / BERNOULLI_LAMBDA


def compute_levy_removal_rate(u: float, v: float) -> float:
    """Apply Mantegna's method to the standard normal draws `u` and `v` (Equations 32-34)."""
    return max(0, 1 - abs(LEVY_SIGMA * u) / abs(v) ** (1 / LEVY_BETA))
