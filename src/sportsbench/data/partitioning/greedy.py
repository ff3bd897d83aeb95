"""Single passes over the groups: the random stratified draws, and their correction for overflow."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from sportsbench.data.partitioning.problem import Assignment, Problem

ROUNDING_SLACK = 0.5  # samples by which a partition may exceed its target for a class


def draw_assignment(problem: Problem) -> Assignment:
    """Assign each group, in seeded order, to the partition least filled with its classes.

    A group with the majority of a class comes first, and so goes to the first partition. Studies
    with `refine_ratios: false` reuse their runs only while this function's result is unchanged.
    """
    class_sizes = problem.class_sizes
    fill_levels = [[0.0] * len(class_sizes) for _ in problem.ratios]
    assignment = [0] * len(problem.class_counts)

    def is_minority(group: int) -> bool:
        counts = problem.class_counts[group].items()
        return all(2 * count <= class_sizes[index] for index, count in counts)

    for group in sorted(range(len(assignment)), key=is_minority):
        counts = problem.class_counts[group].items()
        costs = [sum([count * levels[index] for index, count in counts]) for levels in fill_levels]
        partition = assignment[group] = costs.index(min(costs))
        ratio = problem.ratios[partition]
        for index, count in counts:
            fill_levels[partition][index] += count / (class_sizes[index] * ratio)
    return assignment


def redraw_by_capacity(problem: Problem, drawn: Assignment, rng: Random) -> Assignment:
    """Draw each group of several samples again, with probabilities that follow the free capacity.

    A group then reaches a partition with a probability of about its share, whatever the group's
    size. `draw_assignment` overfills small partitions, and correcting that favours large groups.
    """
    capacities = _Capacities(problem)
    assignment = list(drawn)
    for group in _sort_by_size(problem):
        if problem.group_sizes[group] > 1:
            counts = problem.class_counts[group]
            assignment[group] = capacities.draw_partition(counts, range(len(problem.shares)), rng)
            capacities.add_group(counts, assignment[group])
    return assignment


def fit_to_capacity(problem: Problem, drawn: Assignment, rng: Random) -> Assignment:
    """Move the groups that overflow their partition in `drawn` to one with free capacity.

    The largest groups come first, so that a large group leaves its partition only if it cannot
    fit, and small groups fill the remainder.
    """
    capacities = _Capacities(problem)
    partitions = range(len(problem.shares))
    assignment = list(drawn)
    for group in _sort_by_size(problem):
        counts = problem.class_counts[group]
        if capacities.compute_overflow(counts, drawn[group]):
            overflows = [capacities.compute_overflow(counts, index) for index in partitions]
            min_overflow = min(overflows)
            if overflows[drawn[group]] > min_overflow:
                best = [index for index in partitions if overflows[index] == min_overflow]
                assignment[group] = capacities.draw_partition(counts, best, rng)
        capacities.add_group(counts, assignment[group])
    return assignment


def _sort_by_size(problem: Problem) -> list[int]:
    sizes = problem.group_sizes
    return sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)


class _Capacities:
    """The samples that each partition still lacks, by class index. `counts` is one group's."""

    def __init__(self, problem: Problem) -> None:
        self.free = [[size * share for size in problem.class_sizes] for share in problem.shares]

    def add_group(self, counts: dict[int, int], partition: int) -> None:
        free = self.free[partition]
        for index, count in counts.items():
            free[index] = max(0, free[index] - count)

    def compute_overflow(self, counts: dict[int, int], partition: int) -> float:
        free = self.free[partition]
        return sum([max(0, n - free[index] - ROUNDING_SLACK) for index, n in counts.items()])

    def draw_partition(self, counts: dict[int, int], partitions: Sequence[int], rng: Random) -> int:
        weights = (
            sum([count * self.free[partition][index] for index, count in counts.items()])
            for partition in partitions
        )
        cumulative = list(accumulate(weights))
        return partitions[bisect_left(cumulative, rng.random() * cumulative[-1])]
