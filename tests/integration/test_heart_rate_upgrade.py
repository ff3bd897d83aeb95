"""A heart-rate result of 0.3.0 is adopted only if today's reader gives the same inputs."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, build_plan, load_test_plan

from sportsbench.report.sections.recordings import build_columns_table
from sportsbench.utils.files import read_json, write_json
from sportsbench.utils.hashing import compute_digest
from sportsbench.workflow.migration import HEART_RATE_CODE

PROJECT = ROOT / "tests/fixtures/format-1"
RESULT = Path("results/heart-rate/heart_rate")


@pytest.fixture(autouse=True)
def project(workdir):
    for name in ("studies", "data/wearables", "results/heart-rate"):
        shutil.copytree(PROJECT / name, workdir / name)


def edit_tables(edit):
    """Change the data, and write the marker that 0.3.0 would have left for it."""
    for path in Path("data/wearables").iterdir():
        edit(pd.read_csv(path)).to_csv(path, index=False)
    digest = load_test_plan("heart-rate").sources["heart_rate"].digest
    marker = compute_digest((digest, (5, 42), HEART_RATE_CODE[0]), [])
    Path("results/heart-rate/.done/heart_rate", marker).touch()


def add_stand_in():
    edit_tables(lambda table: table.assign(z_interval=(60000 / table.heart_rate).round()))
    record = read_json(RESULT / "run.json")
    record["features"][12:12] = [f"z_interval_{name}" for name in ("mean", "sd", "min", "max")]
    write_json(RESULT / "run.json", record)


def is_adopted(until="train"):
    stored = {path: path.read_bytes() for path in RESULT.iterdir()}
    build_plan(load_test_plan("heart-rate"), until)
    return all(path.read_bytes() == content for path, content in stored.items())


def test_result_with_the_same_inputs_is_adopted():
    assert is_adopted()
    rows = build_columns_table(read_json(RESULT / "run.json")).rows
    assert rows[0] == ["wrist_x", "Features: mean, sd, min, max."]


def test_excluded_column_does_not_prevent_adoption():
    edit_tables(lambda table: table.assign(age=40))
    assert is_adopted()


def test_result_that_used_a_stand_in_is_computed_again():
    add_stand_in()
    assert not is_adopted()
    record = read_json(RESULT / "run.json")
    assert record["unused_columns"] == {"z_interval": "it is a function of heart rate"}
    assert len(record["features"]) == 16
    rows = build_columns_table(record).rows
    assert rows[-1] == ["z_interval", "Excluded: it is a function of heart rate."]


def test_result_that_used_an_invalid_code_is_computed_again():
    edit_tables(lambda table: table.assign(wrist_x=table.wrist_x.mask(table.index == 99, -9999)))
    assert not is_adopted()
    assert read_json(RESULT / "run.json")["invalid_codes"] == {"wrist_x": [-9999]}


def test_report_discloses_a_forced_sensor():
    add_stand_in()
    with Path("studies/heart-rate.yaml").open("a") as file:
        file.write("columns: {Z Interval: sensor}\n")
    assert not is_adopted("report")
    assert "z_interval_mean" in read_json(RESULT / "run.json")["features"]
    report = Path("reports/heart-rate/index.html").read_text()
    assert "declares the column z_interval a sensor, although it is a function" in report
