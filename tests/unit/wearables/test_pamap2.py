"""Reading PAMAP2 subject files and archives."""

import shutil

import pytest
from support import load_test_plan, run_study, write_study

from sportsbench.artifacts.tables import read_frame
from sportsbench.demo.wearables import write_wearables
from sportsbench.utils.errors import UserError
from sportsbench.wearables.dataset import load_windows
from sportsbench.workflow.execution import build_stage


def test_real_subject_counts(shared, workdir):
    plan = run_study(data=None, models=None, heart_rate=str(shared / "pamap2"))
    data = load_windows(shared / "pamap2", 5)
    assert list(data.audit[0].values()) == ["subject109", 8477, 2086, 776, 63, 6391 // 500]
    assert set(data.metadata.activity) == {"rope jumping"}
    assert set(read_frame(plan.layout.get_table_path("heart_rate")).protocol) == {"window"}
    assert "with only one subject" in (plan.layout.reports / "report.md").read_text()


@pytest.fixture
def subject_file(workdir):
    write_wearables(workdir / "PAMAP2_Dataset", subjects=2, bout_seconds=15, hertz=10)
    return workdir / "PAMAP2_Dataset/Protocol/subject101.dat"


def test_nested_zip_matches_directory(subject_file, workdir):
    shutil.copytree(subject_file.parent, workdir / "PAMAP2_Dataset/Optional")
    shutil.make_archive("outer/PAMAP2_Dataset", "zip", workdir, "PAMAP2_Dataset")
    shutil.make_archive("download", "zip", "outer")
    write_study(data=None, models=None, heart_rate="download.zip")
    (fetch_stage,) = (stage for stage in load_test_plan().stages.values() if stage.rule == "fetch")
    zipped = load_windows(build_stage(fetch_stage, threads=2), 5)
    plain = load_windows(workdir / "PAMAP2_Dataset", 5)
    assert len(plain.metadata) == 2 * 6 * 2
    assert zipped.metadata.equals(plain.metadata)
    assert zipped.features.equals(plain.features)
    assert not plain.features.columns.str.contains("acc6|temperature|orientation|time|heart").any()


@pytest.mark.parametrize(
    ("corrupt_lines", "message"),
    [
        (lambda lines: [*lines[:40], lines[40][:100]], "line 41: .* values where PAMAP2 has 54"),
        (lambda lines: [*lines[:5], lines[5][:99] + lines[6], lines[7]], "line 6: .* values where"),
        (lambda lines: [*lines[:7], "x" + lines[7]], "line 8: could not convert"),
        (lambda lines: [*lines[:9], lines[2]], "line 10: the time"),
        (lambda lines: [lines[0].replace("0 0 ", "0 8 ", 1)], "line 1: 8 is no PAMAP2 activity"),
        (lambda lines: [lines[0], lines[1].rpartition(" ")[0] + " "], "line 2: could not convert"),
        (lambda lines: ["<html>"], "line 1: 1 values"),
        (lambda lines: [], "line 1: the file holds no"),
    ],
)
def test_corrupt_file_error_has_line_number(corrupt_lines, message, subject_file):
    subject_file.write_text("\n".join(corrupt_lines(subject_file.read_text().splitlines())))
    with pytest.raises(UserError, match=f"subject101.dat, {message}"):
        load_windows(subject_file.parent, 5)
