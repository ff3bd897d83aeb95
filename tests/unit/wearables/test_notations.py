"""Times, numbers and invalid-value codes in the notations of devices and spreadsheets."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sportsbench.utils.errors import UserError
from sportsbench.wearables.dataset import load_windows
from sportsbench.wearables.invalid_codes import find_invalid_codes

pytestmark = pytest.mark.usefixtures("workdir")
# Every recording crosses midnight after 30 seconds.
START = pd.Timestamp("2026-03-14 23:59:30")
EPOCH = 1_773_532_770


def create_table(hertz=2, seconds=60):
    rng = np.random.default_rng(0)
    time = np.tile(np.arange(seconds * hertz) / hertz, 3)
    return pd.DataFrame(
        {
            "subject": np.repeat(["s0", "s1", "Max"], len(time) // 3),
            "time": time,
            "activity": np.where(time < 20, "walk", "run"),
            "heart_rate": rng.integers(60, 160, len(time)),
            "acc": rng.normal(1000, 20, len(time)).round(1),
        }
    )


def load_table(table, name="table.csv", columns=None, **options):
    save = table.to_excel if name.endswith(".xlsx") else table.to_csv
    save(name, index=False, **options)
    return load_windows(Path(name), 5, columns)


def assert_same_windows(actual, table):
    """Compare with 5-second groups of the clean `table`."""
    groups = table.groupby(["subject", table.time // 5])
    assert len(actual.metadata) == 36
    np.testing.assert_allclose(actual.metadata.observed_bpm, groups.heart_rate.mean())
    np.testing.assert_allclose(actual.features.acc_mean, groups.acc.mean(), rtol=1e-6)
    np.testing.assert_allclose(np.diff(actual.metadata.time[:12]), 5, atol=1e-3)
    assert list(actual.features) == ["acc_mean", "acc_sd", "acc_min", "acc_max"]


def format_times(seconds, pattern, start=START):
    return (start + pd.to_timedelta(seconds, unit="s")).dt.strftime(pattern)


@pytest.mark.parametrize(
    ("header", "convert"),
    [
        ("time", lambda t: EPOCH + t),
        ("time", lambda t: ((EPOCH + t) * 1000).astype(int)),
        ("timestamp", lambda t: ((EPOCH + t) * 1000).astype(int) * 10**3),
        ("time", lambda t: ((EPOCH + t) * 1000).astype(int) * 10**6),
        ("Time (ms)", lambda t: t * 1e3),
        ("Time [µs]", lambda t: t * 1e6),
        ("time_ns", lambda t: t * 1e9),
        ("time_min", lambda t: (t / 60).round(6)),
        ("time", lambda t: (46095 + (86370 + t) / 86400).round(10)),
        ("time", lambda t: 0.4 + t / 86400),
        ("time", lambda t: 36000 + t),
        ("time", lambda t: format_times(t, "%H:%M:%S.%f")),
        ("time", lambda t: format_times(t, "%M:%S.%f")),
        ("time", lambda t: format_times(t, "%-I:%M:%S %p")),
        ("time", lambda t: format_times(t, "%Y-%m-%dT%H:%M:%SZ")),
        ("time", lambda t: format_times(t, "%Y-%m-%d %H:%M:%S,%f")),
        ("time", lambda t: format_times(t, "%Y/%m/%d %H:%M:%S.%f +0100")),
        ("time", lambda t: format_times(t, "%d.%m.%Y %H:%M:%S", START.replace(day=1))),
        ("time", lambda t: format_times(t, "%d/%m/%y %H:%M:%S")),
        ("time", lambda t: format_times(t, "%-m/%-d/%Y %-I:%M:%S %p")),
        ("time", lambda t: format_times(t, "%d/%m/%Y %H:%M:%S", START.replace(day=1, hour=9))),
        ("time", lambda t: format_times(t, "%a, %d %b %Y %H:%M:%S GMT")),
        ("time", lambda t: format_times(t, "%B %-d, %Y %H:%M:%S")),
        ("time", lambda t: pd.to_timedelta(t + 86370, unit="s")),
        ("time (mm:ss)", lambda t: format_times(t + 90, "%-M:%S")),
    ],
)
def test_time_notation(header, convert):
    table = create_table()
    saved = table.assign(time=convert(table.time)).rename(columns={"time": header})
    assert_same_windows(load_table(saved), table)


def test_rounded_excel_serials():
    table = create_table(hertz=1)
    serials = (46095.25 + table.time / 86400).round(5)
    windows = load_table(table.assign(time=serials))
    assert_same_windows(windows, table)
    assert windows.metadata.time[0] == 0


def test_invisible_differences_in_a_name():
    table = create_table().replace({"s0": "René"})
    saved = table.copy()
    saved.loc[1:2, "subject"] = ["Rene\u0301", "René\u200b"]
    assert_same_windows(load_table(saved), table)


def test_workbook_times():
    table = create_table()
    timestamps = START + pd.to_timedelta(table.time, unit="s")
    assert_same_windows(load_table(table.assign(time=timestamps), "table.xlsx"), table)


def test_date_column_separates_sessions():
    table = create_table()
    clock = format_times(table.time % 30, "%H:%M:%S.%f")
    dates = np.where(table.time < 30, "14.03.2026", "15.03.2026")
    windows = load_table(table.assign(time=clock, date=dates))
    assert windows.metadata.time[:12].tolist() == [*range(0, 30, 5), *range(86400, 86430, 5)]


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (
            lambda t: format_times(t, "%d/%m/%Y %H:%M:%S", START.replace(day=1)),
            "line 2: the time '01/03/2026 23:59:30' is ambiguous: it may be day/month or month/day",
        ),
        (lambda t: format_times(t + 90, "%-M:%S"), "minutes:seconds or hours:minutes"),
        (lambda t: format_times(t, "%Y-%m-%d %H:%M"), "shared by 60 rows .* 1 second or finer"),
        (lambda t: format_times(t, "%Y-%m-%d"), "line 2: the time '2026-03-14' is not seconds"),
        (lambda t: format_times(t, "31/31/2026 %H:%M:%S"), "has no valid date"),
        (lambda t: t * 1000, "sampling period of 500 s.*'time_ms'"),
        (lambda t: t * 10, r"sampling period of 5 s.*`heart_rate.window_seconds` to 10"),
        (lambda t: t / 60, "120 rows over 0.99.* s.*'time_min'"),
        (lambda t: t % 30, "comes twice for one subject.*if the clock restarts"),
        (lambda t: t % 30 + t // 30 / 10, "the time '0.1' .* overlap .*if the clock restarts"),
    ],
)
def test_time_error_names_the_cause(convert, message):
    table = create_table()
    with pytest.raises(UserError, match=message):
        load_table(table.assign(time=convert(table.time)))


def test_rows_of_one_time_are_merged():
    table = create_table()
    rows = [table.assign(heart_rate=np.nan), table.assign(acc=np.nan, activity=""), table[:9]]
    assert_same_windows(load_table(pd.concat(rows)), table)
    assert_same_windows(load_table(pd.concat(rows).sort_index(kind="stable")), table)


def test_one_row_for_each_device_is_refused():
    table = create_table()
    rows = [table.assign(device="wrist"), table.assign(device="ankle", acc=-table.acc)]
    with pytest.raises(UserError, match="has one row for each 'device'"):
        load_table(pd.concat(rows).sort_index(kind="stable"))


@pytest.mark.parametrize(
    "line",
    [
        "Total,10710,,39000,360000",
        "Total,10710,360,39000,360000",
        "Total,,,39000,360000",
        ",Average,,110,1000",
        "s0,Subtotal,all,110,1000",
        "合計,10710,,39000,360000",
        ",s,,bpm,m/s²",
        "Exported by the device",
        "subject,time,activity,heart_rate,acc",
    ],
)
def test_non_data_row_is_skipped(line):
    table = create_table()
    Path("table.csv").write_text(f"{table.to_csv(index=False)}{line}\n", encoding="utf-8")
    windows = load_windows(Path("table.csv"), 5)
    assert_same_windows(windows, table)
    assert {row["subject"]: row["rows"] for row in windows.audit} == dict.fromkeys(
        ["Max", "s0", "s1"], 120
    )


@pytest.mark.parametrize(
    ("thousands", "decimal", "unit"),
    [(".", ",", ""), (",", ".", ""), ("\u202f", ",", ""), ("'", ".", ""), ("", ".", " mg")],
)
def test_number_notation(thousands, decimal, unit):
    table = create_table()
    marks = str.maketrans({",": thousands, ".": decimal})
    text = table.acc.map(lambda value: f"{value:,.1f}".translate(marks) + unit)
    assert_same_windows(load_table(table.assign(acc=text)), table)


def test_other_columns_decide_the_decimal_mark():
    table = create_table().round({"acc": 0})
    text = table.acc.map("{:,.0f}".format)
    assert_same_windows(load_table(table.assign(acc=text)), table)
    german = table.assign(acc=text.str.replace(",", "."))
    assert_same_windows(load_table(german, sep=";", decimal=","), table)
    with pytest.raises(UserError, match=r"the acc '1,\d+' is ambiguous"):
        load_table(table.assign(acc=text, time=table.time.astype(int)))


@pytest.mark.parametrize(("rate_code", "sensor_code"), [(0, -9999), (255, 65535), (-1, -1)])
def test_invalid_codes_are_missing(rate_code, sensor_code):
    table = create_table()
    table.loc[::7, ["heart_rate", "acc"]] = np.nan
    windows = load_table(table.fillna({"heart_rate": rate_code, "acc": sensor_code}))
    assert_same_windows(windows, table)
    assert windows.invalid_codes == {"acc": [sensor_code]}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*range(0, 65535, 500), 65535, 65535], []),  # saturation
        ([*range(-50, 50)], []),
        ([-1, 0, 1], []),
        ([*range(100), 255], [255]),
        ([-9999, -9999], [-9999]),
        ([0.5, 1.5, -32768, 32767], [-32768, 32767]),
    ],
)
def test_find_invalid_codes(values, expected):
    assert find_invalid_codes(np.float32(values)) == expected


def test_heart_rate_in_another_unit():
    with pytest.raises(UserError, match="must be in beats per minute"):
        load_table(create_table().assign(heart_rate=800))


def test_columns_assign_roles():
    table = create_table()
    saved = table.assign(spare=table.acc[::-1].to_numpy())
    saved.columns = ["Proband Nr", "Zeit (ms)", "Übung", "Puls", "acc", "Spare"]
    saved["Zeit (ms)"] *= 1000
    with pytest.raises(UserError, match=r"no column .*`columns: "):
        load_table(saved)
    columns = {"Proband Nr": "subject", "Zeit (ms)": "time", "ÜBUNG": "activity"}
    columns |= {"Puls": "heart_rate", "spare": "ignore", "File": "path", "Notes": "ignore"}
    assert_same_windows(load_table(saved, columns=columns), table)
    with pytest.raises(UserError, match="gives 'ac' the role sensor"):
        load_table(saved, columns=columns | {"ac": "sensor"})


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_archive_inside_a_directory(archive_format):
    table = create_table()
    Path("source").mkdir()
    table[120:].to_csv("source/table.csv", index=False)
    shutil.make_archive("data/tables", archive_format, "source")
    table[:120].to_csv("data/s0.csv", index=False)
    assert_same_windows(load_windows(Path("data"), 5), table)
    table[120:].to_csv("data/copy.csv", index=False)
    with pytest.raises(UserError, match=r"data/copy.csv and data/tables\.[a-z.]+/table.csv"):
        load_windows(Path("data"), 5)


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_link_to_a_file_without_extension(name):
    load_table(create_table(), name)
    Path(name).symlink_to(Path(name).rename("3f9a"))
    assert_same_windows(load_windows(Path(name), 5), create_table())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("run.tcx", "TCX format is not supported; export it as a CSV or xlsx table"),
        ("run.FIT", "FIT format is not supported"),
        ("run.gpx", "GPX format is not supported"),
        ("run.xls", "save it as xlsx or CSV"),
        ("run.csv.gz", "decompress it first"),
    ],
)
def test_unsupported_format(name, message):
    Path("data").mkdir()
    Path("data", name).write_text('<?xml version="1.0"?>\n<TrainingCenterDatabase/>')
    for path in (Path("data"), Path("data", name)):
        with pytest.raises(UserError, match=message):
            load_windows(path, 5)
