"""Decide whether a stored heart-rate result was computed from given windows."""

from pathlib import Path

import numpy as np

from sportsbench.artifacts.records import read_record
from sportsbench.artifacts.tables import read_frame
from sportsbench.wearables.dataset import Windows


def has_same_inputs(result_directory: Path, windows: Windows) -> bool:
    """Return whether a result of 0.3.0, from the same files, used these windows and features.

    It stores no feature values. They are equal if the same rows and channels were read, and no
    value was replaced.
    """
    record = read_record(result_directory)
    if windows.invalid_codes or windows.forced_sensors:
        return False
    if record["features"] != list(windows.features) or record["subjects"] != windows.audit:
        return False
    stored = read_frame(result_directory / "predictions.csv").head(len(windows.metadata))
    labels, numbers = ["subject", "activity"], ["time", "observed_bpm"]
    return np.array_equal(stored[labels], windows.metadata[labels]) and np.allclose(
        stored[numbers], windows.metadata[numbers], rtol=0, atol=1e-6
    )
