"""The class counts of the groups, and the targets of the partitions."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

import pandas as pd

type Assignment = list[int]  # the partition index of each group


class Problem:
    """Groups to assign, indexed in an order that depends only on their names and the seed.

    Attributes:
        group_names: The name of each group.
        class_counts: For each group, its sample count by class index.
        group_sizes: The sample count of each group.
        class_sizes: The sample count of each class.
        members: For each class, the indices of the groups that contain it.
        total_index: The index after the last class, for a pseudo-class that holds every sample.
        ratios: The relative size of each partition.
        shares: `ratios`, normalised to a sum of 1.
        absence_costs: By class index and partition, the cost of that class being absent there.
            One absence outweighs all those of lower priority, and an empty partition all others.
    """

    def __init__(
        self, samples: pd.DataFrame, ratios: Sequence[float], priorities: Sequence[int], seed: int
    ) -> None:
        labels = samples.label.tolist()
        label_counts = dict(sorted(Counter(labels).items()))
        class_indices = {label: index for index, label in enumerate(label_counts)}
        counts: dict[str, dict[int, int]] = defaultdict(dict)
        for (group, label), count in Counter(
            zip(samples.group.tolist(), labels, strict=True)
        ).items():
            counts[group][class_indices[label]] = count
        self.group_names = sorted(
            counts, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest()
        )
        self.class_counts = [counts[name] for name in self.group_names]
        self.group_sizes = [sum(group.values()) for group in self.class_counts]
        self.class_sizes = list(label_counts.values())
        self.members: list[list[int]] = [[] for _ in label_counts]
        for group_index, class_counts in enumerate(self.class_counts):
            for class_index in class_counts:
                self.members[class_index].append(group_index)
        self.total_index = len(label_counts)
        self.ratios = ratios
        self.shares = [ratio / sum(ratios) for ratio in ratios]
        base = len(label_counts) + 1
        self.absence_costs = [[base**priority for priority in priorities]] * len(label_counts)
        self.absence_costs.append([base ** (max(priorities) + 1)] * len(ratios))


def draw_index(rng: Random, count: int) -> int:
    """Return a uniform index below `count`. Unlike `randrange`, every Python version agrees."""
    return int(rng.random() * count)
