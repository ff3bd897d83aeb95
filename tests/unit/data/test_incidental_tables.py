"""Files beside class directories that must not change the reading, and those that must stop it."""

import pytest
from dataset_files import get_listing, list_samples, write_files

from sportsbench.utils.errors import UserError

CLASSES = ("clear", "drop", "smash")
FILES = [f"{label}/{index}.jpg" for label in CLASSES for index in range(4)]
EXPECTED = {file: (file.split("/")[0], "") for file in FILES}


def write_table(path, header, row, files=FILES):
    """Write `row` for each of `files`, in Latin-1."""
    rows = [
        row.format(path=file, label=file[:-6], name=file[-5:], other=CLASSES[index % 3], n=index)
        for index, file in enumerate(files)
    ]
    path.write_text("\n".join([header, *rows]), encoding="latin-1")


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("drop_urls.txt", "", "https://example.org/w_{n},h_2,{other}/{name}"),
        ("drop_urls.txt", "https://example.org/a,b", "https://example.org/a,b,c/{name}"),
        ("urls.csv", "url,label", "https://example.org/{name},{other}"),
        ("credits.csv", "file,author", "{path},José"),
        ("metadata.csv", "file_name,author", "{path},José"),
        ("metadata.csv", "file_name,width", "{name},{n}"),
        ("credits.txt", "Sources, by file", "{path}, photo by X, CC BY, 2020"),
        ("README.txt", "Café", "{path}"),
        ("features.csv", "file,x,y,x,y", "{path},1,2,3,4"),
        ("boxes.csv", "filename,class,xmin,ymin", "{name},person,{n},1"),
        ("output.csv", "image,class,confidence", "{path},{other},0.{n}"),
        ("misclassified.csv", "path,label", "{path},{other}"),
        ("statistics.xlsx", "damaged", ""),
    ],
)
def test_incidental_table_leaves_class_directories_alone(name, header, row, tmp_path):
    write_table(write_files(tmp_path, FILES) / name, header, row)
    assert list_samples(tmp_path) == EXPECTED
    assert list_samples(tmp_path, columns={"user": "ignore"}) == EXPECTED


def test_url_lists_are_no_split_lists(tmp_path):
    write_files(tmp_path, FILES)
    write_table(tmp_path / "train_urls.txt", "", "https://example.org/{path}", FILES[::2])
    write_table(tmp_path / "test_urls.txt", "", "https://example.org/{path}", FILES[1::2])
    assert list_samples(tmp_path) == EXPECTED


@pytest.mark.parametrize(
    ("name", "header", "row", "message"),
    [
        ("players.csv", "file,player", "{path},José {other}", "not UTF-8"),
        ("metadata.csv", "file_name,label", "{path},revés", "not UTF-8"),
        ("metadata.csv", "file_name,category", "{path},x{other}", "two ways.*`layout: classes`"),
        ("tabelle.csv", "Bild,Klasse", "{path},x{other}", "two ways.*`layout: classes`"),
        ("votes.csv", "path,label,confidence", "{path},x{other},1", "two ways.*`layout: classes`"),
    ],
)
def test_table_that_may_change_the_reading_raises(name, header, row, message, tmp_path):
    write_table(write_files(tmp_path, FILES) / name, header, row)
    with pytest.raises(UserError, match=message):
        list_samples(tmp_path)


def test_table_supplies_a_requested_column(tmp_path):
    write_table(write_files(tmp_path, FILES) / "info.csv", "file,who", "{path},{other}")
    assert get_listing(tmp_path, columns={"who": "group"}).entries[1].group == "drop"
    assert get_listing(tmp_path, metadata_columns=("who",)).entries[1].metadata == ("drop",)


def test_times_of_trimmed_clips_name_both_readings(tmp_path):
    files = [file.replace("jpg", "mp4") for file in FILES]
    sheet = write_files(tmp_path, files) / "sources.csv"
    write_table(sheet, "clip,label,start,end", "{path},{label},100,103", files)
    with pytest.raises(UserError, match=r"its source: set `layout: sheets`.*`layout: classes`"):
        list_samples(tmp_path)
    assert "drop/0.mp4" in list_samples(tmp_path, layout="classes")
    assert "drop/0.mp4#t=100,103" in list_samples(tmp_path, layout="sheets")
