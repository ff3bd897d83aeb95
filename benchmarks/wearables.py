"""Time reading and windowing synthetic files of PAMAP2's size, against pandas with a groupby."""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
from harness import spread, timed

from sportsbench.demo.wearables import write_wearables
from sportsbench.wearables.dataset import load_windows
from sportsbench.wearables.pamap2 import COLUMNS, SENSORS

REPETITIONS = 3
WINDOW_SECONDS = 5
SAMPLE_RATE = 100


def count_windows_with_sportsbench(directory: Path) -> int:
    """Compute the features of every window with `load_windows`, and count the windows."""
    return len(load_windows(directory, WINDOW_SECONDS).metadata)


def count_windows_with_pandas(directory: Path) -> int:
    """Compute the features of every window with pandas alone, and count the windows."""
    window_rows = WINDOW_SECONDS * SAMPLE_RATE
    tables = []
    for path in sorted(directory.rglob("*.dat")):
        rows = pd.read_csv(path, sep=" ", names=COLUMNS, usecols=[*COLUMNS[:3], *SENSORS])
        bout_index = rows.activity.ne(rows.activity.shift()).cumsum()
        window_index = rows.groupby(bout_index).cumcount() // window_rows
        windows = rows[rows.activity > 0].groupby([bout_index, window_index])
        table = windows[["heart_rate", *SENSORS]].agg(["mean", "std", "min", "max"])
        tables.append(table[windows.size() == window_rows])
    return len(pd.concat(tables))


READERS = {"sportsbench": count_windows_with_sportsbench, "pandas": count_windows_with_pandas}


def time_reader(name: str, directory: Path) -> None:
    """Print the window count and the elapsed seconds of the reader `name`."""
    start_time = time.perf_counter()
    window_count = READERS[name](directory)
    print(window_count, time.perf_counter() - start_time)


def compare_readers() -> None:
    """Run the readers alternately, each in a new process, and print their time and memory."""
    with TemporaryDirectory() as directory:
        write_wearables(Path(directory), subjects=9, bout_seconds=537, hertz=SAMPLE_RATE)
        repetitions = [
            {name: timed(__file__, name, directory) for name in READERS} for _ in range(REPETITIONS)
        ]
    medians = {}
    for name in READERS:
        measurements = [repetition[name] for repetition in repetitions]
        outputs = [measurement.lines[-1][1].split() for measurement in measurements]
        seconds = [float(elapsed) for _, elapsed in outputs]
        peak_gb = max(measurement.peak_gb for measurement in measurements)
        medians[name] = median(seconds)
        print(f"{name}: {spread(seconds)} s, {peak_gb:.2f} GB, {outputs[0][0]} windows")
    print(f"pandas / sportsbench: {medians['pandas'] / medians['sportsbench']:.2f}")


if len(sys.argv) > 1:
    time_reader(sys.argv[1], Path(sys.argv[2]))
else:
    compare_readers()
