"""Load the windows of all subjects under a path, with the features of their sensors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from sportsbench.data.spelling import require_consistent_spelling
from sportsbench.utils.errors import UserError
from sportsbench.wearables.headers import normalize_roles
from sportsbench.wearables.stand_ins.detection import StandInDetector
from sportsbench.wearables.subjects import load_subjects
from sportsbench.wearables.table import IGNORED_REASON
from sportsbench.wearables.windows import select_features


@dataclass
class Windows:
    """The windows of a data set.

    Attributes:
        metadata: The subject, activity, start time and observed heart rate of each window.
        features: The motion features of each window, in the same row order.
        audit: The row and window counts of each subject.
        unused_columns: The reason for excluding each column that is not a sensor channel.
        forced_sensors: The reason that the study's `columns` overrides, by channel.
        invalid_codes: The invalid-value codes that count as missing, by sensor channel.
    """

    metadata: pd.DataFrame
    features: pd.DataFrame
    audit: list[dict[str, Any]]
    unused_columns: dict[str, str]
    forced_sensors: dict[str, str] = field(default_factory=dict)
    invalid_codes: dict[str, list[float]] = field(default_factory=dict)


def load_windows(path: Path, seconds: float, columns: Mapping[str, str] | None = None) -> Windows:
    """Extract the windows of every recording under `path`, sorted by subject.

    Args:
        path: A table, a PAMAP2 file, an archive, or a directory of them.
        seconds: The length of a window.
        columns: The study's role for each header, as the user typed it.
    """
    roles = normalize_roles(columns or {})
    detector = StandInDetector()
    subjects = load_subjects(path, seconds, roles, detector)
    channels = {name for subject in subjects for name in subject.channels}
    _require_known_headers(path, roles, channels.union(*(s.headers for s in subjects)))
    metadata = pd.concat([subject.metadata for subject in subjects], ignore_index=True)
    require_consistent_spelling("activities", set(metadata.activity.unique()))

    stand_ins = detector.find_stand_ins()
    forced = {name: reason for name, reason in stand_ins.items() if roles.get(name) == "sensor"}
    # A column that is empty in one file may be a channel in another.
    unused = {n: r for s in subjects for n, r in s.unused_columns.items() if n not in channels}
    unused |= {name: reason for name, reason in stand_ins.items() if name not in forced}
    unused |= {name: IGNORED_REASON for name in sorted(channels) if roles.get(name) == "ignore"}
    sensors = sorted(channels - set(unused))
    features = pd.concat([subject.features for subject in subjects], ignore_index=True)
    features = select_features(features, sensors)
    if features.columns.empty:
        reasons = "; ".join(f"'{name}': {reason}" for name, reason in unused.items())
        raise UserError(
            f"{path} has no sensor column with values; excluded: {reasons or 'none'}. Add a motion "
            "sensor, or declare a column to be one in the study: `columns: {HEADER: sensor}`"
        )
    invalid_codes = {
        name: sorted(codes)
        for name in sensors
        if (codes := {code for s in subjects for code in s.invalid_codes.get(name, ())})
    }
    return Windows(metadata, features, [s.audit for s in subjects], unused, forced, invalid_codes)


def _require_known_headers(path: Path, roles: dict[str, str], headers: set[str]) -> None:
    for header, role in roles.items():
        # An ignored column may belong to the study's label sheet.
        if header not in headers and role != "ignore":
            raise UserError(
                f"`columns` gives '{header}' the role {role}, but {path} has no such column; "
                f"it has: {', '.join(sorted(headers))[:200]}"
            )
