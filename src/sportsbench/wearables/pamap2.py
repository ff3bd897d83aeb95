"""Read the subject files of PAMAP2 (Reiss and Stricker, 2012)."""

import io
from pathlib import Path, PurePath

import numpy as np
import pyarrow as pa

from sportsbench.utils.csv_tables import CsvError, read_csv
from sportsbench.utils.errors import UserError
from sportsbench.wearables.recordings import Recording

ACTIVITIES = {
    1: "lying",
    2: "sitting",
    3: "standing",
    4: "walking",
    5: "running",
    6: "cycling",
    7: "Nordic walking",
    9: "watching TV",
    10: "computer work",
    11: "car driving",
    12: "ascending stairs",
    13: "descending stairs",
    16: "vacuum cleaning",
    17: "ironing",
    18: "folding laundry",
    19: "house cleaning",
    20: "playing soccer",
    24: "rope jumping",
}
IMU_COLUMNS = [
    "temperature",
    *(f"{sensor}_{axis}" for sensor in ("acc", "acc6", "gyro", "mag") for axis in "xyz"),
    *(f"orientation_{index}" for index in range(4)),
]
COLUMNS = [
    *("time", "activity", "heart_rate"),
    *(f"{location}_{name}" for location in ("hand", "chest", "ankle") for name in IMU_COLUMNS),
]
# Excluded: the 6 g accelerometer (saturates), the orientation (invalid) and the temperature.
SENSORS = [name for name in COLUMNS[3:] if name.split("_")[1] in ("acc", "gyro", "mag")]


def read_subject(source: Path | bytes, name: str) -> Recording:
    """Parse the subject file `name`, or its content. An error names the first invalid line."""
    try:
        table = read_csv(
            source,
            dict.fromkeys(COLUMNS, pa.float32()) | {"time": pa.float64()},
            column_names=COLUMNS,
            # Converting the last column detects a file that is truncated after a separator.
            include_columns=[*COLUMNS[:3], *SENSORS, COLUMNS[-1]],
            separator=" ",
            quoted=False,
        )
    except CsvError:
        raise _find_first_error(source, name) from None
    time = table["time"].to_numpy()
    codes = table["activity"].to_numpy()
    if not (len(time) and np.isin(codes, [0, *ACTIVITIES]).all() and (np.diff(time) > 0).all()):
        raise _find_first_error(source, name)
    return Recording(
        subject=PurePath(name).stem,
        time=time,
        activity=np.where(codes == 0, -1, np.searchsorted(list(ACTIVITIES), codes)),
        activities=list(ACTIVITIES.values()),
        heart_rate=table["heart_rate"].to_numpy(),
        sensors={channel: table[channel].to_numpy() for channel in SENSORS},
    )


def _find_first_error(source: Path | bytes, name: str) -> UserError:
    """Scan line by line, because the bulk reader does not report line numbers."""
    content = source.read_bytes() if isinstance(source, Path) else source
    previous_time = -np.inf
    for line_number, line in enumerate(io.BytesIO(content), start=1):
        if not (stripped_line := line.rstrip(b"\r\n")):
            continue
        location = f"{name}, line {line_number}"
        values = stripped_line.split(b" ")
        if len(values) != len(COLUMNS):
            return UserError(
                f"{location}: {len(values)} values where PAMAP2 has {len(COLUMNS)}, separated by "
                "single spaces; the file is truncated or has another format"
            )
        try:
            time, activity, *_ = map(float, values)
        except ValueError as error:
            return UserError(f"{location}: {error}")
        if activity and activity not in ACTIVITIES:
            return UserError(f"{location}: {activity:g} is no PAMAP2 activity")
        if not time > previous_time:
            return UserError(f"{location}: the time {time:g} does not follow {previous_time:g}")
        previous_time = time
    return UserError(f"{name}, line 1: the file holds no PAMAP2 rows")
