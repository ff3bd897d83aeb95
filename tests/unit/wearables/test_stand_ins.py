"""Columns that derive from heart rate, time, subject or activity are excluded; sensors are not."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import simulated_wearables as simulation
from pytest import approx

from sportsbench.analysis.heart_rate import compute_heart_rate_tables
from sportsbench.demo.wearables import write_wearables
from sportsbench.wearables.dataset import load_windows
from sportsbench.wearables.pamap2 import read_subject
from sportsbench.wearables.regression import cross_validate
from sportsbench.wearables.stand_ins.detection import StandInDetector
from sportsbench.wearables.stand_ins.names import has_stand_in_name

pytestmark = pytest.mark.usefixtures("workdir")


def find_stand_ins(recordings):
    detector = StandInDetector()
    for recording in recordings:
        detector.add_recording(recording)
    return detector.find_stand_ins()


@pytest.mark.parametrize("protocol", simulation.DEVELOPMENT_PROTOCOLS[:2])
def test_simulated_columns(protocol):
    recordings, names = simulation.simulate_recordings(
        protocol, 7, simulation.simulate_development_sensors
    )
    assert len(names) == 10
    assert find_stand_ins(recordings) == {}
    recordings, names = simulation.simulate_recordings(
        protocol, 7, simulation.simulate_development_stand_ins
    )
    reasons = find_stand_ins(recordings)
    assert [kind for kind, name in names.items() if name not in reasons] == []
    assert "heart rate" in reasons[names["lagged 40 s with noise"]]
    assert "subject" in reasons[names["noisy weight"]]


def test_demo_channels_are_sensors_under_any_name(workdir):
    write_wearables(workdir, subjects=3)
    recordings = [read_subject(path, path.name) for path in workdir.glob("Protocol/*")]
    renamed = [
        replace(r, sensors={f"c{index}": v for index, v in enumerate(r.sensors.values())})
        for r in recordings
    ]
    assert find_stand_ins(renamed) == {}


def test_names():
    stand_ins = ["ecg", "ppg_green", "hr_zone", "unnamed:_0"]
    sensors = ["speed_km/hr", "activity_counts", "index_finger_x", "cadence_bpm", "c1"]
    assert list(filter(has_stand_in_name, stand_ins + sensors)) == stand_ins


def create_table():
    """Heart rate is 70 when sitting and 120 when running, and `acc` is noise."""
    rng = np.random.default_rng(0)
    time = np.tile(np.arange(600), 3)
    is_running = time // 100 % 2
    return pd.DataFrame(
        {
            "subject": np.repeat(["s0", "s1", "s2"], 600),
            "time": time,
            "activity": np.where(is_running, "run", "sit"),
            "heart_rate": np.round(70 + 50 * is_running + rng.normal(0, 2, 1800)),
            "acc": rng.normal(size=1800).round(2),
        }
    )


def test_stand_ins_do_not_lower_the_error():
    table = create_table()
    table["PP-interval [ms]"] = (60000 / table.heart_rate).round()
    table["%HRmax"] = (100 * table.heart_rate / np.repeat([180, 190, 200], 600)).round()
    table["label"] = (table.activity == "run").astype(int)
    table.to_csv("table.csv", index=False)
    windows = load_windows(Path("table.csv"), 5)
    assert windows.unused_columns == {
        "%hrmax": "it is a function of heart rate",
        "label": "it is constant for each activity",
        "pp_interval_[ms]": "it is a function of heart rate",
    }
    assert list(windows.features) == ["acc_mean", "acc_sd", "acc_min", "acc_max"]
    tables = compute_heart_rate_tables(cross_validate(windows, seed=0))
    mae = tables["heart_rate"].set_index(["protocol", "features"]).mae
    assert mae["subject", "imu"] == approx(25, abs=3)
    assert tables["heart_rate_comparisons"].difference[0] == approx(-24, abs=3)


def test_decision_covers_all_files_and_the_magnitude():
    table = create_table()
    noise = np.random.default_rng(1).normal(size=(2, 1800))
    table = table.assign(acc_x=noise[0], acc_y=noise[1], acc_z=60000 / table.heart_rate)
    table["c1"] = np.repeat([60, 75, 90], 600) + noise[0, ::-1]  # plain noise in any one file
    Path("data").mkdir()
    for subject, rows in table.groupby("subject"):
        rows.to_csv(f"data/{subject}.csv", index=False)
    windows = load_windows(Path("data"), 5)
    assert set(windows.unused_columns) == {"acc_z", "c1"}
    assert {name.rpartition("_")[0] for name in windows.features} == {"acc", "acc_x", "acc_y"}
