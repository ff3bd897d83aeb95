"""Connected components, as an array with one component id for each node."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def join_pairs(components: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return `components` after merging those of each of the n x 2 `pairs` of nodes."""
    shape = (len(components),) * 2
    graph = coo_array((np.ones(len(pairs), bool), tuple(components[pairs].T)), shape=shape)
    return connected_components(graph, directed=False)[1][components]


def select_separate_pairs(components: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return the `pairs` whose nodes are in different components."""
    return pairs[components[pairs[:, 0]] != components[pairs[:, 1]]]


def join_equal_keys(keys: pd.DataFrame) -> pd.Series:
    """Return each row's component, joining rows that share a non-null value in any column."""
    nodes = np.arange(len(keys))
    components = nodes
    for _, column in keys.items():
        codes = pd.factorize(column)[0]
        first_rows = np.unique(codes, return_index=True)[1][-(codes.max(initial=0) + 1) :]
        has_key = codes >= 0
        pairs = np.column_stack([nodes[has_key], first_rows[codes[has_key]]])
        components = join_pairs(components, pairs)
    return pd.Series(components, keys.index)
