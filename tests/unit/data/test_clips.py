import numpy as np
import pytest

from sportsbench.data.clips import select_key_frames


@pytest.mark.parametrize(
    ("motion", "expected"),
    [
        (np.ones(8), [0, 2, 4, 6]),
        (np.array([0, 0, 0, 0, 0, 9, 9, 9, 0, 0]), [5, 6, 7]),
        (np.array([0, 0, 0, 0, 99]), [2, 3, 4]),
    ],
)
def test_key_frames_follow_cumulative_motion(motion, expected):
    assert select_key_frames(motion, len(expected)).tolist() == expected
