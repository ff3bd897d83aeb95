"""Search for an assignment with every class in every partition, by backtracking.

Forward checking, conflict weights and restarts make it effective where the classes have hardly
more groups than there are partitions, which is where local search fails.
"""

from sportsbench.data.partitioning.problem import Assignment, Problem

FIRST_RESTART_CONFLICTS = 50
MAX_OPERATIONS = 3_000_000  # classes and (group, class) pairs that are evaluated


def find_covering_assignment(problem: Problem, preferred: Assignment) -> Assignment | None:
    """Return a covering assignment near `preferred`, or None if none exists or the budget ends."""
    if min(map(len, problem.members)) < len(problem.shares):
        return None
    search = _Backtracking(problem, preferred)
    max_conflicts = FIRST_RESTART_CONFLICTS
    while not search.is_exhausted and search.operation_count < MAX_OPERATIONS:
        if search.cover_classes(max_conflicts):
            return [search.fixed.get(group, default) for group, default in enumerate(preferred)]
        max_conflicts += max_conflicts // 2
    return None


class _Backtracking:
    """A partial assignment. Sets of partitions are bit masks.

    Attributes:
        fixed: The partition of each group that is decided.
        missing: For each class, the partitions in which no fixed group contains it.
        free_counts: For each class, the number of its groups that are not fixed.
        weights: For each class, 1 plus the number of conflicts in which it took part.
        is_exhausted: Whether a complete search has shown that there is no covering assignment.
    """

    def __init__(self, problem: Problem, preferred: Assignment) -> None:
        self.problem = problem
        self.preferred = preferred
        self.all_partitions = (1 << len(problem.shares)) - 1
        self.weights = [1] * len(problem.members)
        self.operation_count = 0
        self.is_exhausted = False

    def cover_classes(self, max_conflicts: int) -> bool:
        """Fix groups, starting with none, until no class is missing. Return whether that worked."""
        self.fixed: dict[int, int] = {}
        self.missing = [self.all_partitions] * len(self.weights)
        self.free_counts = list(map(len, self.problem.members))
        # Each decision: its group, its untried partitions, and the previous masks of its classes.
        stack: list[tuple[int, list[int], dict[int, int]]] = []
        while (class_index := self._select_class()) is not None:
            group, partitions = self._select_group(class_index)
            if not partitions:
                max_conflicts -= 1
                for index in filter(self._is_tight, self.problem.class_counts[group]):
                    self.weights[index] += 1
            while not partitions and stack:
                group, partitions, previous = stack.pop()
                self._release_group(group, previous)
            self.is_exhausted = not partitions
            if self.is_exhausted or max_conflicts < 0 or self.operation_count >= MAX_OPERATIONS:
                return False
            stack.append((group, partitions, self._fix_group(group, partitions.pop(0))))
        return True

    def _is_tight(self, class_index: int) -> bool:
        """Whether the class needs each of its free groups in a different missing partition."""
        return self.free_counts[class_index] == self.missing[class_index].bit_count()

    def _select_class(self) -> int | None:
        """Select the most constrained class that is still missing from a partition."""
        self.operation_count += len(self.missing)
        keys = (
            (free - mask.bit_count(), free > 1, free / weight, index)
            for index, (mask, free, weight) in enumerate(
                zip(self.missing, self.free_counts, self.weights, strict=True)
            )
            if mask
        )
        return min(keys, default=(None,))[-1]

    def _select_group(self, class_index: int) -> tuple[int, list[int]]:
        """Select the class's free group with the fewest allowed partitions, and list those."""
        missing = self.missing[class_index]
        free_groups = (g for g in self.problem.members[class_index] if g not in self.fixed)
        masks = {group: self._get_allowed_partitions(group) for group in free_groups}
        group = min(
            masks, key=lambda g: (masks[g].bit_count(), not missing >> self.preferred[g] & 1)
        )
        partitions = [p for p in range(len(self.problem.shares)) if masks[group] >> p & 1]
        partitions.sort(key=lambda p: (not missing >> p & 1, p != self.preferred[group]))
        # Partitions without a fixed group are interchangeable, so one of them is enough to try.
        used = set(self.fixed.values())
        redundant = [partition for partition in partitions if partition not in used][1:]
        return group, [partition for partition in partitions if partition not in redundant]

    def _get_allowed_partitions(self, group: int) -> int:
        classes = self.problem.class_counts[group]
        self.operation_count += len(classes)
        mask = self.all_partitions
        for index in filter(self._is_tight, classes):
            mask &= self.missing[index]
        return mask

    def _fix_group(self, group: int, partition: int) -> dict[int, int]:
        self.fixed[group] = partition
        previous = {index: self.missing[index] for index in self.problem.class_counts[group]}
        for index in previous:
            self.missing[index] &= ~(1 << partition)
            self.free_counts[index] -= 1
        return previous

    def _release_group(self, group: int, previous: dict[int, int]) -> None:
        del self.fixed[group]
        for index, mask in previous.items():
            self.missing[index] = mask
            self.free_counts[index] += 1
