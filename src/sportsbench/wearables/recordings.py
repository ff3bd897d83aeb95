"""One subject's sensor data, independent of the file format."""

from dataclasses import dataclass, field

import numpy as np

MIN_HEART_RATE = 20
MAX_HEART_RATE = 250


@dataclass
class Recording:
    """One subject's rows, in order of time. Missing values are NaN.

    Attributes:
        subject: The subject's name.
        time: Each row's time in seconds.
        activity: Each row's index into `activities`, or -1 for a row to exclude.
        activities: The activity names.
        heart_rate: Each row's heart rate in beats per minute, as recorded.
        sensors: The signals, by channel name.
        unused_columns: The reason for excluding each column that is not a sensor channel.
        invalid_codes: The invalid-value codes that were replaced with NaN, by channel name.
        headers: All columns of a user's table. A format with known channels has none.
    """

    subject: str
    time: np.ndarray
    activity: np.ndarray
    activities: list[str]
    heart_rate: np.ndarray
    sensors: dict[str, np.ndarray]
    unused_columns: dict[str, str] = field(default_factory=dict)
    invalid_codes: dict[str, list[float]] = field(default_factory=dict)
    headers: list[str] = field(default_factory=list)

    @property
    def period(self) -> float:
        """The median interval between rows, in seconds."""
        return float(np.median(np.diff(self.time))) if len(self.time) > 1 else 0.0

    def get_valid_heart_rate(self) -> np.ndarray:
        """Return the heart rate with NaN for out-of-range values, such as a monitor's 0 or 255."""
        is_valid = (self.heart_rate >= MIN_HEART_RATE) & (self.heart_rate <= MAX_HEART_RATE)
        return np.where(is_valid, self.heart_rate, np.nan)
