"""Lost samples, detected from real manifests so that the tests cover the `reason` texts."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image
from support import create_image, write_images

from sportsbench.data.cleaning import build_manifest
from sportsbench.data.losses import find_lost_samples
from sportsbench.demo.motions import write_video


@pytest.fixture
def root(tmp_path):
    return write_images(tmp_path / "data", ("a", "b"), 3)


def scan_dataset(root):
    return build_manifest(root, root.parent / "hashes.json", allow_missing_data=True)


def write_label_sheet(root, files):
    rows = [f"{file},{file.split('/')[0]}" for file in files]
    (root / "labels.csv").write_text("\n".join(["path,label", *rows]))


def test_unchanged_and_added_samples_are_not_lost(root):
    previous = scan_dataset(root)
    assert find_lost_samples(previous, previous, root) == {}
    create_image(99).save(root / "a/added.png")
    (root / "a/empty.png").touch()
    assert find_lost_samples(previous, scan_dataset(root), root) == {}


@pytest.mark.parametrize("has_sheet", [False, True])
def test_deleted_file_is_lost(has_sheet, root):
    if has_sheet:
        write_label_sheet(root, ["a/0.png", "a/1.png", "b/0.png"])
    previous = scan_dataset(root)
    (root / "a/0.png").unlink()
    assert find_lost_samples(previous, scan_dataset(root), root) == {"a/0.png": "file not found"}


def test_unreadable_files_are_lost(root):
    previous = scan_dataset(root)
    (root / "a/0.png").write_bytes(b"")
    (root / "a/1.png").write_text("<html>")
    (root / "b/0.png").write_bytes((root / "b/0.png").read_bytes()[:200])
    (root / "b/1.png").unlink()
    os.mkfifo(root / "b/1.png")
    lost = find_lost_samples(previous, scan_dataset(root), root)
    assert lost.pop("b/0.png").startswith("damaged image")
    assert lost == {
        "a/0.png": "empty file",
        "a/1.png": "not an image",
        "b/1.png": "not a regular file",
    }


def test_moved_file_and_deleted_copy_are_not_lost(root):
    shutil.copy(root / "a/1.png", root / "a/copy.png")
    previous = scan_dataset(root)
    (root / "a/0.png").rename(root / "b/moved.png")
    (root / "a/1.png").unlink()
    assert find_lost_samples(previous, scan_dataset(root), root) == {}


def test_file_replaced_by_decodable_image_is_not_lost(root):
    previous = scan_dataset(root)
    create_image(99).save(root / "a/0.png")
    Image.new("RGB", (40, 40), "white").save(root / "a/1.png")
    assert find_lost_samples(previous, scan_dataset(root), root) == {}


def test_previously_ignored_file_is_not_lost(root):
    (root / "a/empty.png").touch()
    (root / "a/page.png").write_text("<html>")
    previous = scan_dataset(root)
    (root / "a/page.png").unlink()
    assert find_lost_samples(previous, scan_dataset(root), root) == {}


def test_removed_row_is_lost_only_if_file_is_missing(root):
    write_label_sheet(root, ["a/0.png", "a/1.png", "a/2.png", "b/0.png"])
    previous = scan_dataset(root)
    write_label_sheet(root, ["a/2.png", "b/0.png"])
    (root / "a/1.png").unlink()
    assert find_lost_samples(previous, scan_dataset(root), root) == {"a/1.png": "file not found"}


def test_segments_are_lost_with_their_video(tmp_path):
    (root := tmp_path / "data").mkdir()
    for index in range(3):
        write_video(root / f"{index}.mp4", [np.asarray(create_image(index))] * 10)
    rows = ["path,label,start,end", "0.mp4,a,0,0.2", "0.mp4,b,0.2,0.4", "1.mp4,a,0,0.2"]
    (root / "labels.csv").write_text("\n".join([*rows, "0.mp4,a,0.1,0.3", "2.mp4,b,0,0.2"]))
    previous = scan_dataset(root)
    (root / "labels.csv").write_text("\n".join(rows))
    (root / "1.mp4").write_text("<html>")
    (root / "2.mp4").unlink()
    assert find_lost_samples(previous, scan_dataset(root), root) == {
        "1.mp4#t=0,0.2": "not a video",
        "2.mp4#t=0,0.2": "file not found",
    }
