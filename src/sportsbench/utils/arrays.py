"""Array operations that NumPy lacks."""

import math

import numpy as np


def rank_occurrences(values: np.ndarray) -> np.ndarray:
    """Return, for each entry of `values`, how many earlier entries are equal to it."""
    order = values.ravel().argsort(stable=True)
    ordered = values.ravel()[order]
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return ranks.reshape(values.shape)


def normalize_rows(arrays: np.ndarray) -> np.ndarray:
    """Flatten each of `arrays` to a vector of unit length."""
    vectors = arrays.reshape(len(arrays), math.prod(arrays.shape[1:]))
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def split_chunks(array: np.ndarray, max_rows: int) -> list[np.ndarray]:
    """Split `array` into one or more parts of at most `max_rows` rows."""
    return np.array_split(array, len(array) // max_rows + 1)
