"""Put every class in every partition, or else leave the least costly absences.

A local search in the manner of WalkSAT comes first, because it moves few groups, and backtracking
follows if it fails. The problem includes graph colouring, so both have a budget.
"""

from collections import deque
from random import Random

from sportsbench.data.partitioning.backtracking import find_covering_assignment
from sportsbench.data.partitioning.problem import Assignment, Problem, draw_index

MAX_CANDIDATES = 24  # groups compared for one move
RANDOM_MOVE_PROBABILITY = 0.1
# The budget counts the (group, class) pairs that are evaluated.
BUDGET_PER_PAIR = 200
MAX_BUDGET = 500_000


def repair_coverage(problem: Problem, assignment: Assignment, rng: Random) -> Assignment:
    """Return `assignment` with the lowest absence cost found; unchanged if no class is absent."""
    search = _CoverageSearch(problem, assignment, rng)
    budget = min(MAX_BUDGET, BUDGET_PER_PAIR * sum(map(len, problem.members)))
    unit_costs = [[1] * len(problem.shares)] * len(problem.absence_costs)
    search.minimize_absences(unit_costs, budget, allow_uphill=True)
    if all(map(all, search.group_counts)):
        return search.assignment
    if covering := find_covering_assignment(problem, search.assignment):
        return covering
    search.minimize_absences(problem.absence_costs, budget, allow_uphill=False)
    return search.assignment


class _CoverageSearch:
    """An assignment, with the number of groups of each class in each partition."""

    def __init__(self, problem: Problem, assignment: Assignment, rng: Random) -> None:
        self.problem = problem
        self.assignment = list(assignment)
        self.rng = rng
        self.members = [*problem.members, range(len(assignment))]
        self.group_counts = [[0] * len(problem.shares) for _ in self.members]
        for counts, members in zip(self.group_counts, self.members, strict=True):
            for group in members:
                counts[assignment[group]] += 1

    def minimize_absences(self, costs: list[list[int]], budget: int, allow_uphill: bool) -> None:
        """Move a group into each absence in turn, and end at the cheapest assignment visited.

        Args:
            costs: The cost of an absence, by class index and partition.
            budget: The number of evaluations, beyond one attempt at each initial absence.
            allow_uphill: Whether a move may raise the cost.
        """
        queue = deque(
            (index, partition)
            for index, counts in enumerate(self.group_counts)
            for partition, count in enumerate(counts)
            if not count
        )
        initial_count = len(queue)
        undo_log: list[tuple[int, int]] = []  # the moves since the cheapest assignment
        excess_cost = 0
        while queue and budget > 0:
            index, target = queue.popleft()
            initial_count -= 1
            if self.group_counts[index][target]:
                continue
            candidates = self._draw_candidates(index)
            if initial_count < 0:
                budget -= sum(len(self.problem.class_counts[group]) + 1 for group in candidates)
            deltas = {group: self._compute_delta(group, target, costs) for group in candidates}
            group = self._select_group(deltas, undo_log[-1][0] if undo_log else None)
            if deltas[group] > 0 and not allow_uphill:
                queue.append((index, target))
                continue
            undo_log.append((group, self.assignment[group]))
            queue.extend(self._move_group(group, target))
            excess_cost += deltas[group]
            if excess_cost < 0:
                undo_log.clear()
                excess_cost = 0
        for group, partition in reversed(undo_log):
            self._move_group(group, partition)

    def _draw_candidates(self, class_index: int) -> list[int]:
        members = self.members[class_index]
        if len(members) <= MAX_CANDIDATES:
            return list(members)
        return [members[draw_index(self.rng, len(members))] for _ in range(MAX_CANDIDATES)]

    def _select_group(self, deltas: dict[int, int], last_moved: int | None) -> int:
        """Select the smallest group whose move lowers the cost most, or else one at random."""
        best = min(deltas, key=lambda group: (deltas[group], self.problem.group_sizes[group]))
        if deltas[best] < 0 and best != last_moved:
            return best
        groups = [group for group in deltas if group != last_moved] or [best]
        if self.rng.random() >= RANDOM_MOVE_PROBABILITY:
            min_delta = min(deltas[group] for group in groups)
            groups = [group for group in groups if deltas[group] == min_delta]
        return groups[draw_index(self.rng, len(groups))]

    def _compute_delta(self, group: int, target: int, costs: list[list[int]]) -> int:
        source = self.assignment[group]
        delta = 0
        for index in (*self.problem.class_counts[group], self.problem.total_index):
            counts = self.group_counts[index]
            if counts[source] == 1:
                delta += costs[index][source]
            if counts[target] == 0:
                delta -= costs[index][target]
        return delta

    def _move_group(self, group: int, target: int) -> list[tuple[int, int]]:
        """Move `group`, and return the (class index, partition) absences that this creates."""
        source = self.assignment[group]
        self.assignment[group] = target
        indices = (*self.problem.class_counts[group], self.problem.total_index)
        for index in indices:
            self.group_counts[index][source] -= 1
            self.group_counts[index][target] += 1
        return [(index, source) for index in indices if not self.group_counts[index][source]]
