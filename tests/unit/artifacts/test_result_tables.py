"""Column types of result tables, and errors for damaged files."""

import numpy as np
import pandas as pd
import pytest

from sportsbench.artifacts.tables import read_frame, write_frame
from sportsbench.utils.errors import UserError

TEXT = ["01", "NA", "", 'a,"b"\nc']


@pytest.mark.parametrize(
    "columns",
    [
        {"id": TEXT, "sheet_scene": TEXT, "group": ["1", "2", "3", "4"]},
        {"label": ["", ""]},
        {"loss": [np.nan, np.nan]},
        {"loss": [0.1 + 0.2, np.inf, -np.inf, np.nan], "epoch": [0, 1, 1, 0]},
        {"correct": [True, False, True], "significant": [True, np.nan, False]},
        {"date": ["2026-03-01"], "time": ["10:00:00"], "timestamp": ["2026-03-01T10:00:00"]},
        {"note": ["NA", np.nan]},
        {"id": ["a\nb"] * 300_000},  # spans several parser blocks
    ],
)
def test_frame_round_trip(columns, tmp_path):
    expected = pd.DataFrame(columns)
    write_frame(tmp_path / "table.csv", expected)
    pd.testing.assert_frame_equal(read_frame(tmp_path / "table.csv"), expected, check_exact=True)


@pytest.mark.parametrize("columns", [[], ["id", "loss"]])
def test_table_without_rows(columns, tmp_path):
    write_frame(tmp_path / "table.csv", pd.DataFrame(columns=columns))
    frame = read_frame(tmp_path / "table.csv")
    assert frame.empty
    assert list(frame) == columns


@pytest.mark.parametrize(
    "content",
    [b"", b"id,x\na,1", b"id,x\na\n", b"id,x\na,1,2\n", b'id,x\n"a\n', b"id,x\na,\xff\n"],
)
def test_damaged_file_error_has_path(content, tmp_path):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(UserError, match=r"table\.csv is damaged"):
        read_frame(tmp_path / "table.csv")
