"""Match detected strokes to labelled ones."""

import numpy as np

TOLERANCE_SECONDS = (
    0.2  # maximum distance in seconds between the midpoints of two matching segments
)
EPSILON = 1e-9


def count_matches(found: np.ndarray, labelled: np.ndarray) -> int:
    """Count the pairs in a maximum one-to-one matching of segments, within `TOLERANCE_SECONDS`.

    Args:
        found: The detected segments, one (start, end) row each, in seconds.
        labelled: The labelled segments, in the same format.
    """
    labelled_midpoints = np.sort(labelled.mean(1))
    match_count = 0
    index = 0  # of the first labelled segment that can still be matched
    for midpoint in np.sort(found.mean(1)):
        earliest = midpoint - TOLERANCE_SECONDS - EPSILON
        latest = midpoint + TOLERANCE_SECONDS + EPSILON
        index = max(index, int(np.searchsorted(labelled_midpoints, earliest)))
        if index < len(labelled_midpoints) and labelled_midpoints[index] <= latest:
            match_count += 1
            index += 1
    return match_count
