import unicodedata
from datetime import time, timedelta

import openpyxl
import pytest
from dataset_files import list_samples, write_files

from sportsbench.config.reading import Reading
from sportsbench.data.discovery import discover_entries
from sportsbench.data.entries import Entry
from sportsbench.utils.errors import UserError

SHEET = "path,label,group\na/1.jpg,01,x\nb/2.jpg,Écrime,y\n"
ENTRIES = [Entry("a/1.jpg", "01", "x"), Entry("b/2.jpg", "Écrime", "y")]


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        SHEET.replace(",", ";"),
        SHEET.replace(",", "\t"),
        SHEET.replace(",", " , "),
        SHEET.replace("\n", "\r\n").replace("/", "\\"),
        "\ufeffMy labels\n\n"
        + SHEET.replace("path,label", "Path,LABEL").replace("x\n", "x\n,,\n\n"),
        SHEET + "path,label,group\n./a/1.jpg,01,x\n",
    ],
)
def test_csv_dialects(text, tmp_path):
    (tmp_path / "list.csv").write_text(text, newline="")
    assert discover_entries(tmp_path / "list.csv") == (tmp_path, ENTRIES)


def test_workbook_cells_use_number_format(tmp_path):
    workbook = openpyxl.Workbook()
    worksheet = workbook.create_sheet()
    for row in (
        ["Title"],
        [],
        ["Path", "Label", "Group"],
        ["a/1.jpg", 1, "x"],
        ["b/2.jpg", "Écrime", "y"],
    ):
        worksheet.append(row)
    worksheet["B4"].number_format = "00"
    workbook.save(tmp_path / "list.xlsx")
    assert discover_entries(tmp_path / "list.xlsx")[1] == ENTRIES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"path,kind\na.jpg,b\n", "no column 'label'.*path, kind.*`columns:"),
        (b"a.jpg,x\nb.jpg,y\n", "no header"),
        (b"", "no header"),
        (b"path,label\na.jpg,\nb.jpg,\n", "'label' is empty in every row"),
        (b"path,label\n,x\n,y\n", "'path' is empty in every row"),
        (b"path,label\na.jpg,x\nb.jpg,\x1b[31my\n", "line 3: remove the control character"),
        (b"path,label\na.jpg,x\0\n", "line 2: remove the control character"),
        (b"path,label\na.jpg,1\nb.jpg,01\n", "'01' and '1' are the same number"),
        (b"path,label\na.jpg,NA\nb.jpg,x\n", r"missing_labels: \[NA\].*missing_labels: \[\]"),
        (b"file,class,category\na,x,p\nb,y,p\n", "{class: label}.*{category: label}"),
        (SHEET.encode("cp1252"), "not UTF-8"),
        (b"path,label\n", "a header but no rows"),
        (b"path,label\na.jpg,table,tennis\n", "line 2: more cells"),
        (b'path,label\na.jpg,"x\nb.jpg,y\nc.jpg,y\n', "quotation mark"),
        (b"path,label,split\na,x,train\nb,x,tset\n", "line 3: unknown split 'tset'.*'test'"),
        (b"path,label,split\na,x,train\na,x,test\n", "lines 2 and 3"),
        (b"path,label,Group ID\na,x,1\n", "'group_id' exactly 'group'"),
        (b"path,label,label\na,x,y\n", "two columns"),
    ],
)
def test_invalid_sheet_raises(content, message, tmp_path):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        discover_entries(tmp_path / "list.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label,start,end\na.mp4,a,2,1", "line 2: the segment ends at 1 s"),
        ("path,label,start,end\na.mp4,a,2,", "line 2: end is ''"),
        ("path,label,start,end\na.mp4,a,-1,2", "line 2: start is '-1'"),
        ("path,label,start_frame,end_frame\na.mp4,a,1,2", "'start_frame' exactly 'start'"),
    ],
)
def test_invalid_segment_times_raise(text, message, tmp_path):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        discover_entries(tmp_path / "list.csv")


def read_rows(tmp_path, header, rows, **settings):
    """Return the entries of a sheet, which is given by the text of its lines."""
    (tmp_path / "list.csv").write_text("\n".join([header, *rows]))
    return discover_entries(tmp_path / "list.csv", Reading(**settings))[1]


@pytest.mark.parametrize(
    ("value", "number_format", "seconds"),
    [
        (time(1, 2), "h:mm", "62"),
        (time(0, 3), "hh:mm", "3"),
        (timedelta(hours=25, minutes=30), "[h]:mm:ss", "1530"),
        (time(0, 1, 2), "h:mm:ss", "62"),
        (time(0, 1, 0), "h:mm:ss", "60"),
        (time(0, 1, 2, 500_000), "mm:ss.0", "62.5"),
        (time(1, 2), "h\\:mm", "62"),
        (time(1, 2), "h.mm", "62"),
        (time(0, 1, 2), "mm:ss", "62"),
        (time(0, 1, 2), "h:mm", None),
        (time(0, 1, 2), "h:mm:ss AM/PM", None),
    ],
)
def test_excel_times_are_read_as_displayed(value, number_format, seconds, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["path", "start", "end", "label"])
    workbook.active.append(["m0.mp4", time(0, 0), value, "smash"])
    workbook.active["B2"].number_format = "h:mm"
    workbook.active["C2"].number_format = number_format
    workbook.save(tmp_path / "labels.xlsx")
    if seconds:
        assert discover_entries(tmp_path)[1] == [Entry(f"m0.mp4#t=0,{seconds}", "smash")]
    else:
        with pytest.raises(UserError, match="0:01:02 in the format h:mm"):
            discover_entries(tmp_path)


def test_damaged_workbook_raises(tmp_path):
    (tmp_path / "labels.xlsx").write_text("path,label")
    with pytest.raises(UserError, match="not an Excel workbook"):
        discover_entries(tmp_path)


@pytest.mark.parametrize(
    "marker",
    [
        *("#N/A", "#REF!", "nan", "NaN", "NULL", "n/a", "<NA>", "-", "?", "."),
        *("#DIV/0!", "#NAME?", "#WERT!", "#¡VALOR!", "Err:502", "NaT", "(none)", "unlabeled"),
    ],
)
def test_missing_value_is_no_label(marker, tmp_path):
    entries = read_rows(tmp_path, "path,label", ["0.jpg,none", f"1.jpg,{marker}"])
    assert entries == [Entry("0.jpg", "none"), Entry("1.jpg", reason="no label")]


@pytest.mark.parametrize(
    ("path", "missing_labels", "label"),
    [("NA/0.jpg", None, "NA"), ("0.jpg", (), "NA"), ("0.jpg", ("NA",), "")],
)
def test_na_is_a_class_by_directory_or_setting(path, missing_labels, label, tmp_path):
    rows = [f"{path},NA", "z.jpg,EU"]
    assert read_rows(tmp_path, "path,label", rows, missing_labels=missing_labels)[0].label == label


def test_integer_and_decimal_notations_are_one_name(tmp_path):
    rows = ["0.jpg,0,7", "1.jpg,1,7.0", "1.jpg,1.0,7", "2.jpg,1.0,8", "3.jpg,1.5,8"]
    entries = read_rows(tmp_path, "path,label,group", rows)
    assert [(e.label, e.group) for e in entries] == [
        ("0", "7"),
        ("1", "7"),
        ("1", "8"),
        ("1.5", "8"),
    ]


def test_paths_resolve_across_case_and_normalization(tmp_path):
    decomposed = unicodedata.normalize("NFD", "revés")
    write_files(tmp_path, ["clear/0.jpg", "Smash/0.JPG", f"{decomposed}/0.jpg"])
    rows = [f"{label}/0.jpg,{label}" for label in ("clear", "smash", "revés")]
    read_rows(tmp_path, "path,label", rows)
    assert list_samples(tmp_path / "list.csv") == {
        "clear/0.jpg": ("clear", ""),
        "Smash/0.JPG": ("smash", ""),
        f"{decomposed}/0.jpg": ("revés", ""),
    }


@pytest.mark.parametrize(
    ("missing", "message"),
    [
        (["a/0.jpg", "a/1.jpg", "b/0.jpg"], None),
        (["c/0.jpg"], "including all of the classes 'c'"),
        ([f"a/{index}.jpg" for index in range(6)], "6 of the 21 files"),
    ],
)
def test_losing_a_class_or_many_files_raises(missing, message, tmp_path):
    files = [f"{label}/{index}.jpg" for label in "ab" for index in range(10)] + ["c/0.jpg"]
    write_files(tmp_path, set(files) - set(missing))
    read_rows(tmp_path, "path,label", [f"{file},{file[0]}" for file in files])
    if message:
        with pytest.raises(UserError, match=f"file not found.*{message}"):
            list_samples(tmp_path / "list.csv")
    else:
        assert len(list_samples(tmp_path / "list.csv")) == 21


def test_files_of_classes_outside_the_subset_may_be_missing(tmp_path):
    write_files(tmp_path, ["a.jpg", "b.jpg"])
    read_rows(tmp_path, "path,label", ["a.jpg,a", "b.jpg,b", "c.jpg,c"])
    assert len(list_samples(tmp_path / "list.csv", classes=("a", "b"))) == 3


def test_missing_file_is_not_replaced_by_a_namesake(tmp_path):
    write_files(tmp_path, ["train_images/0.jpg", "train_images/1.jpg", "test_images/2.jpg"])
    (tmp_path / "train.csv").write_text("image_id,label\n0,a\n1,b\n2,a")
    assert list_samples(tmp_path).keys() == {"train_images/0.jpg", "train_images/1.jpg", "2"}


def test_id_with_several_files_raises(tmp_path):
    write_files(tmp_path, ["day/0.jpg", "day/1.jpg", "night/0.jpg", "night/1.jpg"])
    with pytest.raises(UserError, match=r"'0' matches 'day/0.jpg', 'night/0.jpg'"):
        read_rows(tmp_path, "id,label", ["0,a", "1,b"])


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("data set", ["train", "valid", "test"]),
        ("Teil", ["Training", "Validation", "holdout"]),
        ("split", ["train_set", "eval", "Test Data"]),
    ],
)
def test_split_column_is_found_by_content(header, values, tmp_path):
    rows = [f"{index}.jpg,a,{value}" for index, value in enumerate(values)]
    entries = read_rows(tmp_path, f"path,label,{header}", rows)
    assert [entry.split for entry in entries] == ["train", "val", "test"]
    entries = read_rows(tmp_path, f"path,label,{header}", rows, given_split=False)
    assert [entry.split for entry in entries] == ["", "", ""]


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("Player ID", "1 1 2 2", "group"),
        ("source_video", "x x y y", "group"),
        ("players", "x x y y", "group"),
        ("athlete_uid", "x x y y", "group"),
        ("video_url", "x x y y", "group"),
        ("Proband", "1 1 2 2", "group"),
        ("pid", "1 1 2 2", "group"),
        ("cv_fold", "0 1 0 1", "split"),
        ("part", "test rest rest rest", "split"),
        ("t0", "1 2 3 4", "start"),
        ("inicio", "1 2 3 4", "start"),
        ("who", "S01 S01 S02 S02", "group"),
        ("fold", "0 1 0 1", "split"),
        ("is_test", "0 1 0 1", "split"),
        ("timestamp", "1 2 3 4", "start"),
        ("Anfang", "0:01 0:02 0:03 0:04", "start"),
    ],
)
def test_column_that_looks_like_a_role_needs_a_setting(header, values, role, tmp_path):
    rows = [f"{index}.mp4,a,{value}" for index, value in enumerate(values.split())]
    with pytest.raises(UserError, match=f"two ways.*: {role}}}.*: ignore}}"):
        read_rows(tmp_path, f"path,label,{header}", rows)
    entries = read_rows(tmp_path, f"path,label,{header}", rows, columns={header: "ignore"})
    assert entries == [Entry(f"{index}.mp4", "a") for index in range(4)]


def test_ordinary_columns_need_no_setting(tmp_path):
    rows = [f"{index}.mp4,a,640,f,2.5,v{index},web" for index in range(4)]
    header = "path,label,video_width,gender,duration,video_id,source"
    assert len(read_rows(tmp_path, header, rows)) == 4


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("scene", "s1 s1 s2 s2"),
        ("photographer", "p1 p1 p2 p2"),
        ("camera", "S10 S10 S20 S20"),
        ("notes", "ok ok ok test"),
        ("format", "Test ODI T20 T20"),
        ("status", "valid invalid valid valid"),
        ("score", "21:10 21:15 19:21 21:10"),
        ("time_of_day", "14:30 14:31 14:32 14:33"),
    ],
)
def test_descriptive_column_needs_no_setting(header, values, tmp_path):
    rows = [f"{index}.mp4,a,{value}" for index, value in enumerate(values.split())]
    entries = read_rows(tmp_path, f"path,label,{header}", rows)
    assert entries == [Entry(f"{index}.mp4", "a") for index in range(4)]


def test_column_mistaken_for_the_split_names_its_setting(tmp_path):
    rows = ["0.jpg,a,training", "1.jpg,a,test", "2.jpg,a,match"]
    with pytest.raises(UserError, match=r"{event: ignore}"):
        read_rows(tmp_path, "path,label,event", rows)


@pytest.mark.parametrize("label", ["-", "#10", "Nat", "None"])
def test_label_that_resembles_a_missing_value_is_a_class(label, tmp_path):
    assert read_rows(tmp_path, "path,label", [f"0.jpg,{label}", "1.jpg,+"])[0].label == label


@pytest.mark.parametrize(("groups", "splits"), [("xy", ["test", "train"]), ("xx", ["", ""])])
def test_groups_across_split_directories_replace_that_split(groups, splits, tmp_path):
    rows = [f"test/0.jpg,a,{groups[0]}", f"train/0.jpg,a,{groups[1]}"]
    assert [entry.split for entry in read_rows(tmp_path, "path,label,group", rows)] == splits


def test_minutes_are_not_read_as_seconds(tmp_path):
    columns = {"from (min)": "start", "to (min)": "end"}
    header = "path,label,from (min),to (min)"
    assert read_rows(tmp_path, header, ["a.mp4,x,1:00,1:30"], columns=columns) == [
        Entry("a.mp4#t=60,90", "x")
    ]
    with pytest.raises(UserError, match="is '1'; give seconds"):
        read_rows(tmp_path, header, ["a.mp4,x,1,1.30"], columns=columns)


def test_columns_setting_maps_any_header(tmp_path):
    columns = {"Datei": "path", "Schlag": "label", "Wer": "group", "Is Test": "split"}
    columns |= {"von (ms)": "start", "bis (ms)": "end"}
    rows = ["a.mp4,x,p,no,0,500,z", "b.mp4,y,q,yes,1000,2500,z"]
    assert read_rows(tmp_path, ",".join([*columns, "label"]), rows, columns=columns) == [
        Entry("a.mp4#t=0,0.5", "x", "p", "train"),
        Entry("b.mp4#t=1,2.5", "y", "q", "test"),
    ]
    with pytest.raises(UserError, match="no column 'wer'"):
        read_rows(tmp_path, "path,label", ["a.jpg,x"], columns={"Wer": "group"})


def test_frame_numbers_are_not_read_as_seconds(tmp_path):
    columns = {"start_frame": "start", "end_frame": "end"}
    with pytest.raises(UserError, match="start_frame is '1'; give seconds"):
        read_rows(tmp_path, "path,label,start_frame,end_frame", ["a.mp4,x,1,9"], columns=columns)


def test_indicator_columns_give_one_label_or_a_reason(tmp_path):
    rows = [f"{index}.jpg, 1, 0, 0" for index in range(3)] + ["8.jpg, 1, 1, 0", "9.jpg, 0, 0, 1"]
    entries = read_rows(tmp_path, "filename, Cover Drive, Pull, Unlabeled", rows)
    assert [e.label or e.reason for e in entries[2:]] == [
        "Cover Drive",
        "several labels",
        "no label",
    ]
