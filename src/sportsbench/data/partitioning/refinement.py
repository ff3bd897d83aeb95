"""Bring the partition sizes close to their targets, by large neighbourhood search.

Each round tries every assignment of a few groups. It minimises first the absence cost, and then

    deviation(all samples) + sum of deviation(class) + MOVE_COST * samples moved from the draw

where deviation = sqrt(sum over partitions of (count - target)^2 / share). The last term keeps the
random draw unless another assignment is clearly closer, so seeds do not converge on one optimum.
"""

from functools import cache
from itertools import cycle, product
from random import Random

import numpy as np

from sportsbench.data.partitioning.problem import Assignment, Problem, draw_index

# Moving one sample to a partition that lacks it lowers the two deviations by about 5 in all.
MOVE_COST = 0.3
# Costs are summed as integers, because the order of a floating-point sum depends on the CPU.
COST_SCALE = 1024
MAX_ROUND_GROUPS = 8
MAX_ROUND_PARTITIONS = 3
MIN_STALLED_ROUNDS = 80
# Work is counted in cells: one class under one candidate assignment.
MAX_ROUND_CELLS = 60_000
ROUND_OVERHEAD_CELLS = 8_000
MAX_TOTAL_CELLS = 40_000_000


def refine_assignment(
    problem: Problem, assignment: Assignment, drawn: Assignment, rng: Random
) -> Assignment:
    """Improve `assignment` until rounds stall or the budget ends. `drawn` is the random draw."""
    search = _NeighbourhoodSearch(problem, assignment, drawn, rng)
    class_count = len(problem.class_sizes)
    is_grouped = max(problem.group_sizes) > 1
    max_stalled_rounds = 2 * class_count + MIN_STALLED_ROUNDS * is_grouped
    stalled_rounds = 0
    for class_index in cycle(sorted(range(class_count), key=lambda _: rng.random())):
        partitions = search.select_partitions(class_index)
        groups = search.select_groups(class_index, partitions)
        stalled_rounds = 0 if search.reassign_groups(groups, partitions) else stalled_rounds + 1
        is_exhaustive = (len(groups), len(partitions)) == (len(drawn), len(problem.shares))
        if is_exhaustive or stalled_rounds > max_stalled_rounds or search.cells > MAX_TOTAL_CELLS:
            break
    return search.assignment.tolist()


class _NeighbourhoodSearch:
    """An assignment, with its sample `counts` by partition and class index."""

    def __init__(
        self, problem: Problem, assignment: Assignment, drawn: Assignment, rng: Random
    ) -> None:
        self.problem = problem
        self.assignment = np.array(assignment)
        self.drawn = np.array(drawn)
        self.rng = rng
        self.cells = 0
        self.members = [np.array(members) for members in problem.members]
        self.group_sizes = np.array(problem.group_sizes)
        self.absence_costs = np.array(problem.absence_costs).T
        self.targets = np.outer(problem.shares, [*problem.class_sizes, sum(problem.class_sizes)])
        counts = [[0] * (problem.total_index + 1) for _ in problem.shares]
        for partition, class_counts in zip(assignment, problem.class_counts, strict=True):
            for index, count in class_counts.items():
                counts[partition][index] += count
                counts[partition][problem.total_index] += count
        self.counts = np.array(counts, dtype=float)

    def select_partitions(self, class_index: int) -> list[int]:
        """Select the partition with the most or the least of a class, and others at random."""
        surplus = self.counts[:, class_index] - self.targets[:, class_index]
        first = int(surplus.argmax() if self.rng.random() < 0.5 else surplus.argmin())
        others = sorted(set(range(len(surplus))) - {first})
        others.sort(key=lambda _: self.rng.random())
        return [first, *others][:MAX_ROUND_PARTITIONS]

    def select_groups(self, class_index: int, partitions: list[int]) -> list[int]:
        """Draw groups from each of `partitions` in turn, those that contain the class first."""
        members = self.members[class_index]
        is_grouped = len(members) < self.problem.class_sizes[class_index]
        is_small = len(self.assignment) <= 4 * MAX_ROUND_GROUPS
        limit = MAX_ROUND_GROUPS if is_grouped or is_small else len(partitions)
        groups = self._draw_groups(members, partitions, limit)
        if is_small:
            others = np.setdiff1d(np.arange(len(self.assignment)), groups)
            groups += self._draw_groups(others, partitions, limit - len(groups))
        while len(groups) > 2 and (
            len(partitions) ** len(groups) * len(self._list_classes(groups)) > MAX_ROUND_CELLS
        ):
            groups.pop()
        return groups

    def _draw_groups(self, groups: np.ndarray, partitions: list[int], limit: int) -> list[int]:
        current = self.assignment[groups]
        pools = [groups[current == partition] for partition in partitions]
        self.cells += len(groups)
        drawn: list[int] = []
        while len(drawn) < limit and any(map(len, pools)):
            for position, pool in enumerate(pools):
                if len(pool):
                    index = draw_index(self.rng, len(pool))
                    drawn.append(int(pool[index]))
                    pool[index] = pool[-1]
                    pools[position] = pool[:-1]
        return drawn[:limit]

    def _list_classes(self, groups: list[int]) -> list[int]:
        return sorted({index for group in groups for index in self.problem.class_counts[group]})

    def reassign_groups(self, groups: list[int], partitions: list[int]) -> bool:
        """Apply the best assignment of `groups` to `partitions`; return whether it is new."""
        classes = self._list_classes(groups)
        columns = [*classes, self.problem.total_index]
        group_counts = np.array(
            [
                [self.problem.class_counts[group].get(index, 0) for group in groups]
                for index in classes
            ]
            + [self.group_sizes[groups]],
            dtype=float,
        )
        # Column 0 is the current assignment, which therefore wins a tie.
        current = self.assignment[groups]
        candidates = np.array(partitions)[_enumerate_assignments(len(groups), len(partitions))]
        candidates = np.column_stack([current, candidates])
        self.cells += candidates.shape[1] * len(columns) + ROUND_OVERHEAD_CELLS

        squares = np.zeros((len(columns), candidates.shape[1]))
        absence_costs = np.zeros(candidates.shape[1], dtype=np.int64)
        for partition, share in enumerate(self.problem.shares):
            counts = self.counts[partition, columns, None]
            if partition in partitions:  # products of small integers are exact in any order
                is_member = (candidates == partition).astype(float)
                counts = counts + group_counts @ (is_member - is_member[:, :1])
                absence_costs += self.absence_costs[partition, columns] @ (counts == 0)
            squares += np.square(counts - self.targets[partition, columns, None]) / share
        costs = (np.sqrt(squares) * COST_SCALE).astype(np.int64).sum(axis=0)
        moved_counts = self.group_sizes[groups] @ (candidates != self.drawn[groups, None])
        costs += int(MOVE_COST * COST_SCALE) * moved_counts
        eligible = np.flatnonzero(absence_costs == absence_costs.min())
        best = eligible[costs[eligible].argmin()]

        for position, target in enumerate(candidates[:, best]):
            self.counts[current[position], columns] -= group_counts[:, position]
            self.counts[target, columns] += group_counts[:, position]
        self.assignment[groups] = candidates[:, best]
        return bool(best)


@cache
def _enumerate_assignments(group_count: int, partition_count: int) -> np.ndarray:
    """Return every assignment as a column of `group_count` partition indices."""
    rows = list(product(range(partition_count), repeat=group_count))
    return np.array(rows, dtype=np.intp).T.copy()
