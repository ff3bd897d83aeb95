"""Short simulated tables, in which heart rate follows effort without a physiological delay."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sportsbench.wearables.dataset import load_windows

pytestmark = pytest.mark.usefixtures("workdir")
ROW_COUNT = 180  # for each subject


def create_table(subject_count=3, variation=0.0, heart_rate_noise=1.0):
    """Return a table with one noise sensor, the effort, and a function that draws noise."""
    rng = np.random.default_rng(0)
    subject, time = np.divmod(np.arange(subject_count * ROW_COUNT), ROW_COUNT)

    def draw_noise(deviation):
        return rng.normal(0, deviation, len(time))

    effort = np.array([0.1, 1, 2.5])[time // 60] + variation * (1 + np.sin(time / 9 + subject))
    table = pd.DataFrame({"subject": subject, "time": time, "gyro": draw_noise(1)})
    table["activity"] = np.array(["rest", "walk", "run"])[time // 60]
    table["heart_rate"] = 65 + 5 * subject + 30 * effort + draw_noise(heart_rate_noise)
    return table, effort, draw_noise


def find_excluded(table, **columns):
    table.assign(**columns).to_csv("table.csv", index=False)
    return set(load_windows(Path("table.csv"), 5).unused_columns)


@pytest.mark.parametrize(("subject_count", "variation"), [(1, 0), (3, 0), (1, 0.4), (3, 0.4)])
def test_named_effort_stays_and_renamed_heart_rate_does_not(subject_count, variation):
    table, effort, draw_noise = create_table(subject_count, variation)
    assert find_excluded(
        table,
        acc=effort + draw_noise(0.02),
        speed=2 * effort,
        Trittfrequenz=60 + 40 * effort + draw_noise(2),
        acc_copy=table.heart_rate + draw_noise(3),
        gyro_scaled=table.heart_rate / 50 + draw_noise(0.01),
        power=60000 / table.heart_rate + draw_noise(15),
    ) == {"acc_copy", "gyro_scaled", "power"}


def test_heart_rate_that_follows_random_intensity():
    table, _, draw_noise = create_table()
    intensity = np.abs(draw_noise(1))
    table["heart_rate"] += 20 * intensity
    excluded = find_excluded(table, intensity=intensity, acc=table.heart_rate / 50)
    assert excluded == {"acc"}


def test_sinusoids_are_motion():
    table, effort, _ = create_table()
    time = table.time
    columns = {"c1": np.sin(time), "acc_x": effort * np.sin(time), "acc_y": np.sin(time / 10)}
    assert find_excluded(table, **columns, c2=np.sin(time / 100)) == {"c2"}


def test_activity_code_named_speed_is_excluded():
    table, _, _ = create_table()
    assert find_excluded(table, speed=table.time // 60) == {"speed"}


def test_copies_of_a_nearly_constant_heart_rate_are_excluded():
    table, _, draw_noise = create_table(heart_rate_noise=0.3)
    columns = {
        "c1": table.heart_rate + draw_noise(8),
        "c2": np.log(table.heart_rate) + draw_noise(0.02),
    }
    assert find_excluded(table, **columns) == {"c1", "c2"}


def test_formulas_are_excluded():
    table, _, draw_noise = create_table(heart_rate_noise=3)
    met = np.array([1, 3.5, 8])[table.time // 60]
    power = 200 + draw_noise(40)
    columns = {
        "product": met * np.array([60, 85, 72])[table.subject] + draw_noise(5),
        "sum": table.time // 60 + 10 * table.subject + draw_noise(0.05),
        "gradient": np.gradient(table.heart_rate),
        "change": table.heart_rate.diff(5),
        "efficiency": power / table.heart_rate,
    }
    assert find_excluded(table, power=power, **columns) == set(columns)


def test_copy_is_excluded_if_heart_rate_is_sparser():
    table, _, _ = create_table(heart_rate_noise=3)
    sparse = table.heart_rate.where(table.time % 5 == 0)
    assert find_excluded(table, heart_rate=sparse, acc=2 * table.heart_rate) == {"acc"}


@pytest.mark.parametrize("notation", ["%Y%m%d%H%M%S", "%Y%m%d_%H%M%S", "%Y%m%dT%H%M%S.%f"])
def test_compact_timestamps_are_dates(notation):
    table, _, _ = create_table(subject_count=1)
    times = pd.Timestamp("2026-03-01 23:59:02") + pd.to_timedelta(table.time, unit="s")
    table.assign(time=times.dt.strftime(notation)).to_csv("table.csv", index=False)
    assert load_windows(Path("table.csv"), 5).metadata.time.tolist() == list(range(0, 180, 5))
