"""Simulated subjects, written in PAMAP2's file format."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy.signal import lfilter

# By PAMAP2's activity id: motion amplitude, steps per second, and heart rate above rest in bpm.
# Pairs with equal motion and different heart rates make the activity informative given the sensors.
ACTIVITIES = {
    2: (0.2, 0.3, 0),
    3: (0.2, 0.3, 12),
    4: (2.5, 1.8, 30),
    12: (2.5, 1.8, 60),
    6: (1.5, 1.3, 50),
    5: (7.0, 2.7, 85),
}
COLUMN_COUNT = 54
COLUMNS_PER_IMU = 17
HEART_RATE_HERTZ = 9
LAG_SECONDS = 8


def write_wearables(
    output_directory: Path,
    subjects: int = 6,
    bout_seconds: float = 75,
    hertz: int = 25,
    effect: float = 1,
    seed: int = 0,
) -> None:
    """Write one `Protocol/subject<N>.dat` file for each simulated subject.

    Args:
        output_directory: The directory in which to create `Protocol`.
        subjects: The number of subjects.
        bout_seconds: The duration of each activity.
        hertz: The sampling rate.
        effect: Scales how far an activity raises the heart rate above the subject's resting rate.
        seed: Seeds the simulation.
    """
    rng = np.random.default_rng(seed)
    (output_directory / "Protocol").mkdir(parents=True)
    for index in range(subjects):
        rows = simulate_subject(round(bout_seconds * hertz), hertz, effect, rng)
        table = pa.table(list(rows.T), names=list(map(str, range(COLUMN_COUNT))))
        buffer = pa.BufferOutputStream()
        csv.write_csv(table, buffer, csv.WriteOptions(include_header=False, delimiter=" "))
        content = buffer.getvalue().to_pybytes().replace(b"nan", b"NaN")
        (output_directory / "Protocol" / f"subject{101 + index}.dat").write_bytes(content)


def simulate_subject(
    bout_rows: int, hertz: int, effect: float, rng: np.random.Generator
) -> np.ndarray:
    """Simulate one subject who performs all `ACTIVITIES` in random order.

    Args:
        bout_rows: The number of rows for each activity.
        hertz: The sampling rate.
        effect: Scales how far an activity raises the heart rate.
        rng: The random number generator.

    Returns:
        A rows x `COLUMN_COUNT` array: time, activity id, heart rate, then the sensor channels.
    """
    order = rng.permutation(list(ACTIVITIES))
    parameters = [ACTIVITIES[activity_id] for activity_id in order]
    amplitude, step_rate, elevation = np.repeat(parameters, bout_rows, axis=0).T
    row_count = bout_rows * len(order)
    activity = np.repeat(order, bout_rows)
    activity[np.arange(row_count) % bout_rows < bout_rows // 5] = 0  # transient, as in PAMAP2
    time = np.arange(row_count) / hertz

    smoothing = 1 / (LAG_SECONDS * hertz)
    target = elevation * effect * rng.uniform(0.85, 1.15)
    response = lfilter([smoothing], [1, smoothing - 1], target)
    heart_rate = np.round(rng.normal(72, 8) + response + rng.normal(0, 1.5, row_count))
    heart_rate[np.arange(row_count) % round(hertz / HEART_RATE_HERTZ) > 0] = np.nan

    channel_count = COLUMN_COUNT - 3
    phase = rng.uniform(0, 2 * np.pi, channel_count)
    oscillation = np.sin(2 * np.pi * (step_rate * time)[:, None] + phase)
    # The subject's offset and gain appear in every window, so a model can identify the subject.
    offset = rng.normal(0, 3, channel_count)
    gain = rng.uniform(0.8, 1.2, channel_count)
    noise = rng.normal(0, 0.6, (row_count, channel_count))
    sensors = offset + gain * amplitude[:, None] * oscillation + noise
    is_dropped = rng.random((row_count, channel_count // COLUMNS_PER_IMU)) < 0.003
    sensors[is_dropped.repeat(COLUMNS_PER_IMU, axis=1)] = np.nan
    return np.column_stack([time.round(2), activity, heart_rate, sensors.round(5)])
