"""Assign groups of samples to partitions: the splits, or the folds.

The result depends only on the groups and the seed. Random numbers come from SHA-256 and from
`random.Random.random`, whose sequence Python guarantees, and searches are bounded by operation
counts, never by time.
"""

from collections.abc import Sequence
from random import Random

import pandas as pd

from sportsbench.data.partitioning.coverage import repair_coverage
from sportsbench.data.partitioning.greedy import (
    draw_assignment,
    fit_to_capacity,
    redraw_by_capacity,
)
from sportsbench.data.partitioning.problem import Problem
from sportsbench.data.partitioning.refinement import refine_assignment


def assign_groups(
    samples: pd.DataFrame,
    ratios: Sequence[float],
    priorities: Sequence[int],
    seed: int,
    refine_ratios: bool,
) -> pd.Series:
    """Assign every group to one partition, with every class in every partition if possible.

    Args:
        samples: The `label` and `group` of each sample, sorted by id.
        ratios: The relative size of each partition.
        priorities: For each partition, 0, 1 or 2. If a class must be absent somewhere, it is
            absent from a partition of the lowest possible priority.
        seed: Selects the random assignment.
        refine_ratios: Whether to move groups to bring the sizes closer to `ratios`.

    Returns:
        Each sample's partition, as an index into `ratios`.
    """
    problem = Problem(samples, ratios, priorities, seed)
    rng = Random(seed)
    drawn = draw_assignment(problem)
    if refine_ratios:
        drawn = redraw_by_capacity(problem, drawn, rng)
        assignment = repair_coverage(problem, fit_to_capacity(problem, drawn, rng), rng)
        assignment = refine_assignment(problem, assignment, drawn, rng)
    else:
        assignment = repair_coverage(problem, drawn, rng)
    return samples.group.map(dict(zip(problem.group_names, assignment, strict=True)))
