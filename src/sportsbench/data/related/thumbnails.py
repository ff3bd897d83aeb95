"""Compare whole thumbnails, in any of their eight orientations.

This finds the copies of images that have too few corners for keypoints, and frames that two clips
share.
"""

from collections.abc import Iterator

import numpy as np

from sportsbench.data.related.views import FREQUENCY_COUNT, VIEW_SIZE
from sportsbench.utils.arrays import normalize_rows, split_chunks

MIN_MAGNITUDE_CORRELATION = 0.7
MIN_SPECTRUM_CORRELATION = 0.8
MIN_GRADIENT_CORRELATION = 0.85
MAX_LUMA_DIFFERENCE = 32
MAX_COLOR_DIFFERENCE = 48
MAX_DIFFERENCE_STD = 4
MIN_CHROMA_CORRELATION = 0.8
MAX_GRAY_CHROMA = 2
HASH_ROUNDS = 24
NEIGHBOR_COUNT = 4
CHUNK_SIZE = 4096
# Whether the second thumbnail is transposed, and then the steps along its rows and its columns.
ORIENTATIONS = [(t, y, x) for t in (False, True) for y in (1, -1) for x in (1, -1)]


def propose_pairs(spectra: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find frames of different `owners` whose `spectra` correlate, positively or negatively.

    Returns:
        Their n x 2 indices, and for each pair an index into `ORIENTATIONS`.
    """
    # Flips change only the signs of a spectrum, and these terms do not change with a transposition.
    magnitudes = np.abs(spectra)
    transposed = magnitudes.swapaxes(1, 2)
    terms = (
        (magnitudes + transposed)[:, *np.triu_indices(FREQUENCY_COUNT)],
        np.abs(magnitudes - transposed)[:, *np.triu_indices(FREQUENCY_COUNT, 1)],
    )
    invariants = normalize_rows(np.hstack([t - t.mean(axis=1, keepdims=True) for t in terms]))
    found = [np.empty((0, 2), np.int64)]
    for pairs in iterate_neighbor_pairs(invariants, MIN_MAGNITUDE_CORRELATION):
        found.append(pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]])
    pairs = np.column_stack(np.divmod(np.unique(np.concatenate(found) @ [2**32, 1]), 2**32))
    correlations = np.concatenate(
        [_correlate_spectra(*spectra[c.T]) for c in split_chunks(pairs, CHUNK_SIZE)]
    )
    best = correlations.max(axis=1)
    order = np.argsort(-best, stable=True)[: np.count_nonzero(best >= MIN_SPECTRUM_CORRELATION)]
    return pairs[order], correlations.argmax(axis=1)[order]


def iterate_neighbor_pairs(vectors: np.ndarray, min_correlation: float) -> Iterator[np.ndarray]:
    """Yield index pairs of correlated unit `vectors` with adjacent random-hyperplane hashes."""
    rng = np.random.RandomState(0)  # its stream never changes with NumPy's version
    for _ in range(HASH_ROUNDS):
        hyperplanes = rng.standard_normal((vectors.shape[1], 32)).astype(np.float32)
        hashes = np.packbits(vectors @ hyperplanes > 0, axis=1).view(">u4").ravel()
        order = hashes.argsort(stable=True)
        ordered = vectors[order]
        for offset in range(1, NEIGHBOR_COUNT + 1):
            is_close = np.vecdot(ordered[:-offset], ordered[offset:]) >= min_correlation
            yield np.sort(np.column_stack([order[:-offset], order[offset:]])[is_close])


def are_near_identical(
    first: np.ndarray, second: np.ndarray, orientations: np.ndarray
) -> np.ndarray:
    """Return whether each pair's gradients correlate, with no pixel differing much in color."""
    second = second.copy()
    for index in range(len(ORIENTATIONS)):
        second[orientations == index] = _orient_thumbnails(second[orientations == index], index)
    difference = np.subtract(first, second, dtype=np.float32)
    # JPEG and WebP subsample chroma by 2, so color is compared at half resolution.
    pooled = sum(difference[:, row::2, column::2] for row in (0, 1) for column in (0, 1)) / 4
    is_copy = np.abs(pooled).max(axis=(1, 2, 3), initial=0) <= MAX_COLOR_DIFFERENCE
    is_copy &= np.abs(compute_luma(difference)).max(axis=(1, 2), initial=0) <= MAX_LUMA_DIFFERENCE
    # Shared padding makes the gradients correlate, however much the rest differs.
    is_copy &= np.std(pooled, axis=(1, 2)).max(axis=1, initial=0) <= MAX_DIFFERENCE_STD
    correlation = np.vecdot(_compute_gradients(first[is_copy]), _compute_gradients(second[is_copy]))
    is_copy[is_copy] = correlation >= MIN_GRADIENT_CORRELATION
    return is_copy


def have_same_colors(first: np.ndarray, second: np.ndarray, orientation: int) -> bool:
    """Return whether the chroma of two samples' first thumbnails correlates, or both are gray."""
    pair = np.concatenate([first[:1], _orient_thumbnails(second[:1], orientation)])
    chroma = pair - compute_luma(pair)[..., None]
    chroma -= chroma.mean(axis=(1, 2), keepdims=True)
    is_gray = chroma.std(axis=(1, 2, 3)).max() <= MAX_GRAY_CHROMA
    return bool(is_gray or np.vecdot(*normalize_rows(chroma)) >= MIN_CHROMA_CORRELATION)


def get_orientation_transform(orientation: int) -> np.ndarray:
    """Return the 2 x 3 affine map from the first view of a pair to the second."""
    is_transposed, row_step, column_step = ORIENTATIONS[orientation]
    steps = np.array([column_step, row_step])
    transform = np.column_stack([np.diag(steps), (steps < 0) * (VIEW_SIZE - 1.0)])
    return transform[::-1].copy() if is_transposed else transform


def compute_luma(thumbnails: np.ndarray) -> np.ndarray:
    """Return the float32 luma of RGB `thumbnails`."""
    return thumbnails @ np.array([0.299, 0.587, 0.114], dtype=np.float32)


def _orient_thumbnails(thumbnails: np.ndarray, orientation: int) -> np.ndarray:
    is_transposed, row_step, column_step = ORIENTATIONS[orientation]
    return (thumbnails.swapaxes(1, 2) if is_transposed else thumbnails)[
        :, ::row_step, ::column_step
    ]


def _correlate_spectra(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the absolute correlation of each pair in each of `ORIENTATIONS`."""
    signs = np.array([[1], [-1]], np.float32) ** np.arange(FREQUENCY_COUNT, dtype=np.float32)
    products = first[:, None] * np.stack([second, second.swapaxes(1, 2)], axis=1)
    return np.abs(signs @ products @ signs.T).reshape(len(first), len(ORIENTATIONS))


def _compute_gradients(thumbnails: np.ndarray) -> np.ndarray:
    luma = compute_luma(thumbnails)
    return normalize_rows(np.concatenate([np.diff(luma), np.diff(luma.swapaxes(1, 2))], axis=1))
