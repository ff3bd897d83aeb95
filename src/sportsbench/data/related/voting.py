"""Propose pairs of samples that share keypoints, in near-linear time.

Sorting all descriptors by a few of their bytes puts similar ones side by side. Two keypoints that
are each other's nearest neighbor are one vote for their samples.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Lock

import numpy as np
import pandas as pd

from sportsbench.utils.arrays import rank_occurrences

TABLES_PER_ROUND = 6
NEIGHBOR_COUNT = 2
MAX_HAMMING_DISTANCE = 48
STRONG_VOTES = 8
MIN_VOTES = 3
# How many pairs of components without `STRONG_VOTES` are proposed in a round.
BASE_BUDGET = 400
BUDGET_PER_SAMPLE = 0.05
PAIRS_PER_COMPONENT_PAIR = 2
MAX_THREADS = 4  # each holds one sort key for every descriptor
CHUNK_SIZE = 2**14
INDEX_BITS = 32
NO_MATCH = np.iinfo(np.int64).max


class KeypointVoting:
    """Each keypoint's nearest neighbor in another component, which every round improves.

    Args:
        descriptors: The keypoint descriptors of all samples.
        owners: The index of each descriptor's sample, in ascending order.
        threads: The number of tables to sort in parallel.
    """

    def __init__(self, descriptors: np.ndarray, owners: np.ndarray, threads: int) -> None:
        self._descriptors = descriptors
        self._owners = owners
        self._threads = min(threads, MAX_THREADS)
        self._rng = np.random.RandomState(0)  # its stream never changes with NumPy's version
        self._lock = Lock()
        # The neighbor's Hamming distance << INDEX_BITS | its index.
        self._matches = np.full(len(descriptors), NO_MATCH)

    def propose_pairs(self, components: np.ndarray) -> np.ndarray:
        """Search further, and return n x 2 samples of different `components`, the best first."""
        labels = components.astype(np.int32)[self._owners]
        indices, neighbors = self._get_neighbors()
        self._matches[indices[labels[indices] == labels[neighbors]]] = NO_MATCH
        del indices, neighbors
        orders = [
            self._rng.permutation(self._descriptors.shape[1]) for _ in range(TABLES_PER_ROUND)
        ]
        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(partial(self._search_table, labels), orders))
        indices, neighbors = self._get_neighbors()
        is_mutual = (indices < neighbors) & (self._matches[neighbors].astype(np.uint32) == indices)
        votes = self._owners[np.column_stack([indices[is_mutual], neighbors[is_mutual]])]
        return _select_pairs(votes, components)

    def _get_neighbors(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the descriptors that have a neighbor, and those neighbors."""
        indices = np.flatnonzero(self._matches != NO_MATCH).astype(np.uint32)
        return indices, self._matches[indices].astype(np.uint32)

    def _search_table(self, labels: np.ndarray, byte_order: np.ndarray) -> None:
        """Sort by the first bytes of `byte_order`, and compare adjacent descriptors."""
        index_mask = np.uint64(2 ** len(labels).bit_length() - 1)
        keys = self._descriptors.take(byte_order[:8], axis=1).view("<u8").ravel()
        keys &= ~index_mask
        keys |= np.arange(len(keys), dtype=np.uint32)
        keys.sort()
        words = self._descriptors.view(np.uint64)
        for start in range(0, len(keys), CHUNK_SIZE):
            indices = (keys[start : start + CHUNK_SIZE + NEIGHBOR_COUNT] & index_mask).view(
                np.int64
            )
            chunk = words.take(indices, axis=0)
            for offset in range(1, NEIGHBOR_COUNT + 1):
                counts = np.bitwise_count(chunk[offset:] ^ chunk[:-offset])
                distances = (
                    counts[:, 0].astype(np.int64) + counts[:, 1] + counts[:, 2] + counts[:, 3]
                )
                close = np.flatnonzero(distances <= MAX_HAMMING_DISTANCE)
                close = close[labels[indices[close]] != labels[indices[close + offset]]]
                pairs = indices[[close, close + offset]]
                matches = distances[close] << INDEX_BITS | pairs[::-1]
                with self._lock:
                    np.minimum.at(self._matches, pairs.ravel(), matches.ravel())


def _select_pairs(votes: np.ndarray, components: np.ndarray) -> np.ndarray:
    """Return the pairs with many `votes`, and the best of those whose components have a few."""
    codes, counts = np.unique(votes @ [2**INDEX_BITS, 1], return_counts=True)
    pairs = np.column_stack(np.divmod(codes, 2**INDEX_BITS))
    links = np.sort(components[pairs]) @ [2**INDEX_BITS, 1]
    totals = pd.Series(counts).groupby(links).transform("sum").to_numpy()
    pairs, counts, links, totals = (a[totals >= MIN_VOTES] for a in (pairs, counts, links, totals))
    # Large components collect more votes by chance.
    scores = totals / np.sqrt(np.bincount(components)[components[pairs]].prod(axis=1) + 4)
    order = np.lexsort((-counts, links, -scores))
    pairs, counts, links = pairs[order], counts[order], links[order]
    budget = BASE_BUDGET + BUDGET_PER_SAMPLE * len(components)
    is_strong = pd.Series(counts).groupby(links).transform("max").to_numpy() >= STRONG_VOTES
    ranks = rank_occurrences(links)
    is_within_budget = np.cumsum((ranks == 0) & ~is_strong) <= budget
    return pairs[(is_strong | is_within_budget) & (ranks < PAIRS_PER_COMPONENT_PAIR)]
