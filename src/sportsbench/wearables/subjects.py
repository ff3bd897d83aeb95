"""Reduce each recording to its windows and row counts, with one file in memory at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sportsbench.data.spelling import require_consistent_spelling
from sportsbench.utils.errors import UserError
from sportsbench.utils.parallel import map_with_prefetch
from sportsbench.wearables.files import read_recordings
from sportsbench.wearables.recordings import MAX_HEART_RATE, MIN_HEART_RATE, Recording
from sportsbench.wearables.stand_ins.detection import StandInDetector
from sportsbench.wearables.windows import extract_windows

MIN_SPARSE_ROWS = 5
UNIT_ADVICE = (
    "if the time is not in seconds, put its unit in the header, as in 'time_ms' or 'time_min'"
)


@dataclass
class Subject:
    """What is kept of a recording once its rows are released."""

    file_name: str
    metadata: pd.DataFrame
    features: pd.DataFrame
    audit: dict[str, Any]
    problem: str  # why it has no window
    channels: list[str]
    headers: list[str]
    unused_columns: dict[str, str]
    invalid_codes: dict[str, list[float]]


def load_subjects(
    path: Path, seconds: float, roles: dict[str, str], detector: StandInDetector
) -> list[Subject]:
    """Return the subjects under `path` in order of name, and add each table's to `detector`."""

    def process_recording(named_recording: tuple[str, Recording]) -> Subject:
        file_name, recording = named_recording
        if recording.headers:
            detector.add_recording(recording)
        metadata, features = extract_windows(recording, seconds)
        problem = "" if len(metadata) else _explain_missing_windows(file_name, recording, seconds)
        return Subject(
            file_name,
            metadata,
            features,
            _count_rows(recording) | {"windows": len(metadata)},
            problem,
            list(recording.sensors),
            recording.headers,
            recording.unused_columns,
            recording.invalid_codes,
        )

    subjects: dict[str, Subject] = {}
    # One thread computes a recording's windows while the next recording is parsed.
    for subject in map_with_prefetch(process_recording, read_recordings(path, roles), 1, 0):
        name = subject.audit["subject"]
        if name in subjects:
            raise UserError(
                f"two files hold the subject '{name}': {subjects[name].file_name} and "
                f"{subject.file_name}; remove one if it is a copy, and otherwise join them"
            )
        subjects[name] = subject
    if not subjects:
        raise UserError(
            f"the archives in {path} hold no PAMAP2 subject file (.dat) and no CSV or xlsx table"
        )
    require_consistent_spelling("subjects", set(subjects))
    if sum(len(subject.metadata) for subject in subjects.values()) < 2:
        problem = max(subject.problem for subject in subjects.values())
        raise UserError(
            f"{path} gives fewer than two windows of {seconds:g} seconds: "
            f"{problem or 'record for longer, or lower `heart_rate.window_seconds`'}"
        )
    return [subjects[name] for name in sorted(subjects)]


def _explain_missing_windows(file_name: str, recording: Recording, seconds: float) -> str:
    """Return why a recording has no window. Raise if only its sampling period is the cause."""
    subject = f"subject '{recording.subject}'"
    if (recording.activity < 0).all():
        return f"{subject} has no row with an activity"
    if np.isnan(recording.get_valid_heart_rate()[recording.activity >= 0]).all():
        return (
            f"{subject} has no row with both an activity and a heart rate from {MIN_HEART_RATE} "
            f"to {MAX_HEART_RATE}; heart rate must be in beats per minute"
        )
    period = round(recording.period, 6)
    if 2 * period > seconds and len(recording.time) >= MIN_SPARSE_ROWS:
        raise UserError(
            f"{file_name}: {subject} has a sampling period of {period:g} s, but a window of "
            f"{seconds:g} s needs two rows; set `heart_rate.window_seconds` to {2 * period:g} or "
            f"more, or, {UNIT_ADVICE}"
        )
    return (
        f"{subject} has {len(recording.time)} rows over {np.ptp(recording.time):g} s, and no "
        "activity lasts a whole window without a gap; lower `heart_rate.window_seconds`, or, "
        f"{UNIT_ADVICE}"
    )


def _count_rows(recording: Recording) -> dict[str, Any]:
    has_nan = np.logical_or.reduce([np.isnan(signal) for signal in recording.sensors.values()])
    return {
        "subject": recording.subject,
        "rows": len(recording.time),
        "without_activity": int((recording.activity < 0).sum()),
        "with_heart_rate": int(np.isfinite(recording.get_valid_heart_rate()).sum()),
        "missing_sensor_values": int(has_nan.sum()),
    }
