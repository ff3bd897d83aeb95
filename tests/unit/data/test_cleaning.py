import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import CLASSES, create_image, read_files, write_images

from sportsbench.artifacts.tables import read_frame, write_frame
from sportsbench.config.reading import Reading
from sportsbench.config.sections import Split, Subset
from sportsbench.data.cleaning import LABEL_CONFLICT_REASON, build_manifest
from sportsbench.data.images import decode_image
from sportsbench.data.splits import draw_split
from sportsbench.demo.motions import write_video
from sportsbench.utils.errors import UserError

pytestmark = pytest.mark.usefixtures("workdir")


def build_indexed_manifest(path=Path("data"), **options):
    return build_manifest(path, Path("hashes.json"), threads=2, **options).set_index("id")


def write_scene_video(path, *seeds):
    """Write five identical frames for each of `seeds`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, [np.asarray(create_image(seed)) for seed in seeds for _ in range(5)])


def test_ignored_images_have_reasons_and_sources_are_unmodified(image_directory):
    (image_directory / "NA/empty.jpg").touch()
    (image_directory / "NA/page.jpg").write_text("<html>")
    (image_directory / "NA/dangling.jpg").symlink_to("missing")
    os.mkfifo(image_directory / "NA/pipe.jpg")
    with (image_directory / "NA/huge.jpg").open("wb") as sparse_file:
        sparse_file.truncate(2**40)
    (image_directory / "notes.txt").write_text("notes")
    (image_directory / "NA/loop").symlink_to(image_directory)
    Image.new("RGB", (40, 40), "red").save(image_directory / "NA/blank.png")
    write_images(image_directory, [".ipynb_checkpoints", "01/.thumbs"], 1)
    original_files = read_files(image_directory, "*/*.png")
    manifest = build_indexed_manifest(image_directory)
    assert manifest.reason[manifest.status == "ignored"].to_dict() == {
        ".ipynb_checkpoints/0.png": "hidden",
        "01/.thumbs/0.png": "hidden",
        "NA/blank.png": "blank image",
        "NA/empty.jpg": "empty file",
        "NA/dangling.jpg": "file not found",
        "NA/huge.jpg": "larger than the limit of 256 MB",
        "NA/page.jpg": "not an image",
        "NA/pipe.jpg": "not a regular file",
        "notes.txt": "not in a class folder",
    }
    assert read_files(image_directory, "*/*.png") == original_files


def test_class_names_round_trip(image_directory, workdir):
    write_frame(workdir / "manifest.csv", build_indexed_manifest(image_directory).reset_index())
    assert set(read_frame(workdir / "manifest.csv").label) == set(CLASSES)


def test_wrapper_and_nested_directories(workdir):
    write_images(workdir / "top/wrapper", ["a/indoor", "a/outdoor", "b"], 2)
    assert build_indexed_manifest(workdir / "top").label.value_counts().to_dict() == {
        "a": 4,
        "b": 2,
    }


def test_copies_share_group_and_label_conflicts_are_ignored(image_directory):
    shutil.copy(image_directory / "01/0.png", image_directory / "01/same.png")
    Image.open(image_directory / "01/1.png").resize((128, 96)).save(
        image_directory / "01/big.jpg", quality=60
    )
    Image.open(image_directory / "01/2.png").save(image_directory / "NA/other.bmp")
    Image.open(image_directory / "01/3.png").save(image_directory / "NA/similar.webp")
    manifest = build_indexed_manifest(image_directory)
    assert manifest.group["01/same.png"] == manifest.group["01/0.png"]
    assert manifest.group["01/big.jpg"] == manifest.group["01/1.png"]
    conflicts = set(manifest.index[manifest.reason == LABEL_CONFLICT_REASON])
    assert conflicts == {"01/2.png", "NA/other.bmp"}
    assert manifest.group["NA/similar.webp"] == manifest.group["01/3.png"]
    assert manifest.group[manifest.status == "ok"].nunique() == 59


def test_predefined_split_ignores_leaking_copies(workdir):
    for seed, split in enumerate(("Train", "valid", "test")):
        write_images(workdir / "data" / split, count=3, first_seed=seed)
    Image.open(workdir / "data/test/01/0.png").save(workdir / "data/Train/01/leak.jpg")
    shutil.copy(workdir / "data/valid/NA/0.png", workdir / "data/Train/NA/leak.png")
    manifest = build_indexed_manifest()
    assert manifest.reason[manifest.status != "ok"].to_dict() == {
        "Train/01/leak.jpg": "copy of a test image",
        "Train/NA/leak.png": "copy of a validation image",
    }


def test_copy_merges_label_sheet_groups(image_directory):
    shutil.copy(image_directory / "01/0.png", image_directory / "01/1.png")
    rows = ["01/0.png,01,x", "01/1.png,01,y", "NA/0.png,NA,y", "NA/1.png,NA,z", "NA/2.png,NA,"]
    (image_directory / "labels.csv").write_text("\n".join(["path,label,group", *rows]))
    assert build_indexed_manifest(image_directory).group.tolist() == [
        "x",
        "x",
        "x",
        "z",
        "NA/2.png",
    ]


@pytest.mark.parametrize(
    ("classes", "message"),
    [(["tennis", "Tennis"], "differ only in case"), (["only"], "no labelled files")],
)
def test_invalid_classes_raise(classes, message, workdir):
    with pytest.raises(UserError, match=message):
        build_indexed_manifest(write_images(workdir / "data", classes, 2))


def test_sports22_sample_manifest(shared):
    manifest = build_indexed_manifest(shared / "sports22-sample")
    labelled = manifest[manifest.label != ""]
    assert (len(labelled), labelled.label.nunique()) == (927, 22)
    assert labelled.reason.isin(["empty file", "not an image"]).sum() == 3
    assert (labelled.reason == "blank image").sum() == 3
    decodable = labelled[labelled.reason.isin(["", LABEL_CONFLICT_REASON])]
    assert decodable.sha256.duplicated().sum() == 6
    assert {"badminton/00000036.jpg", "table_tennis/00000775.jpg"} <= set(
        manifest.index[manifest.reason == LABEL_CONFLICT_REASON]
    )
    rotated = shared / "sports22-sample/gymnastics/00000449.jpg"
    assert decode_image(rotated).size == Image.open(rotated).size[::-1]


def test_ignored_videos_have_reasons(workdir):
    for name in ("a/1.mp4", "b/2.mp4", "b/cut.mp4"):
        write_scene_video(workdir / "data" / name, list(name.encode()))
    (workdir / "data/b/cut.mp4").write_bytes((workdir / "data/b/cut.mp4").read_bytes()[:2000])
    (workdir / "data/a/empty.mp4").touch()
    (workdir / "data/a/playlist.mp4").write_text("ffconcat version 1.0\nfile 1.mp4\n")
    create_image(0).save(workdir / "data/a/image.jpg")
    write_video(workdir / "data/a/black.mp4", np.zeros((5, 48, 64, 3), np.uint8))
    assert build_indexed_manifest(allow_missing_data=True).reason.to_dict() == {
        "a/1.mp4": "",
        "a/black.mp4": "blank video",
        "a/empty.mp4": "empty file",
        "a/image.jpg": "not a video",
        "a/playlist.mp4": "not a video",
        "b/2.mp4": "",
        "b/cut.mp4": "not a video",
    }


def test_clips_are_grouped_by_recording_and_shared_frames(workdir):
    root = workdir / "data"
    write_scene_video(root / "a/v_a_g01_c01.avi", 1)
    write_scene_video(root / "a/v_a_g01_c02.avi", 2)
    write_scene_video(root / "b/v_b_g01_c01.avi", 3)
    write_scene_video(root / "a/first.mp4", 4, 5)
    write_scene_video(root / "b/second.mp4", 5, 6)
    write_scene_video(root / "a/copy.mp4", 7)
    shutil.copy(root / "a/copy.mp4", root / "b/copy.mp4")
    manifest = build_indexed_manifest()
    assert set(manifest.reason[["a/copy.mp4", "b/copy.mp4"]]) == {LABEL_CONFLICT_REASON}
    assert manifest[manifest.status == "ok"].groupby("group").size().to_dict() == {
        "a/first.mp4": 2,
        "a/v_a_g01_c01.avi": 2,
        "b/v_b_g01_c01.avi": 1,
    }
    assert (
        build_indexed_manifest(tie_similar={"clip": False}).group["b/second.mp4"] == "b/second.mp4"
    )


def test_predefined_split_ignores_clips_of_test_recording(workdir):
    for seed, name in enumerate(["train/a/x_g01_1", "train/a/y", "train/b/z", "test/a/x_g01_2"]):
        write_scene_video(workdir / f"data/{name}.mp4", seed)
    reasons = build_indexed_manifest().reason
    assert reasons["train/a/x_g01_1.mp4"] == "shares footage with a test clip"


def test_segments_of_one_file_share_group(workdir):
    rows = ["path;Start;End;Label;Scene"]
    for index in range(4):
        write_scene_video(workdir / f"{index}.mp4", [index, 0], [index, 1])
        rows += [f"{index}.mp4;0;2E-01;a;hall", f"{index}.mp4;0:00,2;00:00:00.40;b;park"]
    (workdir / "sheet.csv").write_text("\n".join([*rows, "0.mp4;7;8;a;hall"]))
    manifest = build_indexed_manifest(
        Path("sheet.csv"), reading=Reading(metadata_columns=("Scene",))
    )
    assert manifest.reason["0.mp4#t=7,8"].startswith("starts after the video ends")
    assert manifest.loc["3.mp4#t=0.2,0.4", ["group", "sheet_Scene"]].tolist() == ["3.mp4", "park"]
    assignments = draw_split(manifest.reset_index(), Split(), 0)
    assert assignments.groupby("group").split.nunique().max() == 1


def test_ucf50_sample_manifest(shared):
    manifest = build_indexed_manifest(shared / "ucf50-sample")
    assert (set(manifest.status), manifest.group.nunique()) == ({"ok"}, 7)


@pytest.mark.parametrize(
    ("content", "reason"),
    [("version https://git-lfs.github.com/spec/v1\n", "Git LFS"), ("", "empty file")],
)
def test_losing_a_class_raises(content, reason):
    root = write_images(Path("data"), "ab", 4)
    (root / "c").mkdir()
    (root / "c/0.jpg").write_text(content)
    with pytest.raises(UserError, match=f"of the classes 'c'; 1 ignored: {reason}"):
        build_indexed_manifest()
    for options in ({"allow_missing_data": True}, {"subset": Subset(classes=("a", "b"))}):
        assert (build_indexed_manifest(**options).status == "ok").sum() == 8


def test_losing_a_class_to_label_conflicts_raises():
    root = write_images(Path("data"), "ab", 4)
    (root / "c").mkdir()
    shutil.copy(root / "a/0.png", root / "c")
    with pytest.raises(UserError, match=f"classes 'c'; 1 ignored: {LABEL_CONFLICT_REASON}"):
        build_indexed_manifest()


def test_large_share_of_damaged_images_raises_but_other_files_are_no_loss():
    root = write_images(Path("data"), "ab", 5)
    (root / "docs").mkdir()
    for file in ("docs/a.md", "docs/b.pdf", "a/0.txt", "a/1.txt", "a/2.mp4", "a/0.png", "a/1.png"):
        (root / file).write_text(file)
    assert (build_indexed_manifest().status == "ok").sum() == 8
    for number in range(3):
        (root / f"b/{number}.png").write_text("<html>")
    with pytest.raises(UserError, match=r"5 of the 10 samples.*'b/0.png'.*--allow-missing-data"):
        build_indexed_manifest()
