"""Reading user-supplied sensor tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from sportsbench.utils.errors import UserError
from sportsbench.wearables.dataset import load_windows


def create_table():
    rng = np.random.default_rng(0)
    row_count = 400
    table = pd.DataFrame(
        {
            "subject": np.repeat(["01", "NA"], row_count // 2),
            "time": np.arange(row_count) % 200 / 10,
        }
    )
    table["activity"] = np.resize(np.repeat(["walk", "run"], 100), row_count)
    table["heart_rate"] = np.where(
        np.arange(row_count) % 5, np.nan, rng.integers(60, 160, row_count)
    )
    return table.join(
        pd.DataFrame(rng.normal(size=(row_count, 3)).round(3), columns=["ax", "ay", "az"])
    )


def save_with_title(table, path):
    table.to_csv(path, index=False)
    path.write_text(
        "Recordings\n\n" + path.read_text().replace("\nNA,0.0,", "\n\n,,,,,,\n \nNA,0.0,")
    )


def save_with_timestamps(table, path):
    timestamps = pd.Timestamp("2026-03-01") + pd.to_timedelta(
        (table.time * 10).round() * 100, unit="ms"
    )
    table.assign(time=timestamps).to_csv(path, index=False)


@pytest.mark.parametrize(
    ("name", "save_table"),
    [
        ("a.csv", lambda table, path: table.to_csv(path, index=False, sep=";", decimal=",")),
        (
            "a.csv",
            lambda table, path: table.rename(columns={"heart_rate": "Heart Rate"}).to_csv(path),
        ),
        (
            "a.csv",
            lambda table, path: table.sample(frac=1, random_state=0).to_csv(path, na_rep="NA"),
        ),
        ("a.xlsx", lambda table, path: table.to_excel(path, index=False)),
        ("a.csv", save_with_title),
        ("a.csv", save_with_timestamps),
    ],
)
def test_table_formats(name, save_table, workdir):
    create_table().to_csv("clean.csv", index=False)
    save_table(create_table(), workdir / name)
    clean, saved = load_windows(workdir / "clean.csv", 5), load_windows(workdir / name, 5)
    assert clean.metadata.subject.tolist() == ["01"] * 4 + ["NA"] * 4
    assert clean.metadata.observed_bpm[0] == approx(create_table().heart_rate[:50].mean())
    pd.testing.assert_frame_equal(saved.metadata, clean.metadata)
    pd.testing.assert_frame_equal(saved.features, clean.features)


def test_leaking_columns_are_excluded(workdir):
    table = create_table()
    derived = {
        "HR zone": table.heart_rate // 20,
        "cardio": table.heart_rate / 2,
        "tick": range(400),
    }
    table.assign(age=np.repeat([31, 54], 200), note="fine", **derived).to_csv("a.csv", index=False)
    data = load_windows(Path("a.csv"), 5)
    assert set(data.unused_columns) == {"hr_zone", "cardio", "tick", "age", "note"}
    assert {name.partition("_")[0] for name in data.features} == {"ax", "ay", "az", "amagnitude"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("01,99,walk,high,1,1,1", "line 403: the heart_rate 'high' is not a number"),
        ("01,0.1,walk,90,1,1,1", "line 403: the time '0.1' comes twice"),
        (",99,walk,90,1,1,1", "line 403: the subject '' is empty"),
        ("01,99,walk,90", "line 403: 4 cells where the header has 7"),
        ("01,99,Walk,90,1,1,1", "differ only in case"),
    ],
)
def test_invalid_row_error_has_line_number(line, message, workdir):
    (workdir / "a.csv").write_text(f"{create_table().to_csv(index=False)}\n{line}")
    with pytest.raises(UserError, match=message):
        load_windows(workdir / "a.csv", 5)
