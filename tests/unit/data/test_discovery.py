import re

import pytest
from support import write_images

from sportsbench.data.cleaning import build_manifest
from sportsbench.data.discovery import discover_entries
from sportsbench.utils.errors import UserError

PLAIN_LAYOUT = ("a", "b")
SPLIT_LAYOUT = ("train/a", "train/b", "test/a", "test/b")


@pytest.mark.parametrize(
    ("layout", "link"),
    [
        (PLAIN_LAYOUT, "c"),
        (SPLIT_LAYOUT, "train/c"),
        (SPLIT_LAYOUT, "test/c"),
        (SPLIT_LAYOUT, "val"),
    ],
)
def test_dangling_directory_link_raises(layout, link, tmp_path):
    root = write_images(tmp_path / "data", layout, 1)
    target = tmp_path / "unmounted"
    (root / link).symlink_to(target)
    message = f"{root / link} links to {target}, which does not exist"
    with pytest.raises(UserError, match=re.escape(message)):
        discover_entries(root)


@pytest.mark.parametrize(("layout", "link"), [(PLAIN_LAYOUT, "c"), (SPLIT_LAYOUT, "train/c")])
def test_class_directory_link_is_followed(layout, link, tmp_path):
    root = write_images(tmp_path / "data", layout, 1)
    (root / link).symlink_to(write_images(tmp_path, ["mounted"], 1) / "mounted")
    labels = {entry.id: entry.label for entry in discover_entries(root)[1]}
    assert labels[f"{link}/0.png"] == "c"


@pytest.mark.parametrize(
    ("layout", "link", "reason"),
    [
        (PLAIN_LAYOUT, "a/dangling.png", "file not found"),
        (SPLIT_LAYOUT, "train/a/dangling.png", "file not found"),
        (PLAIN_LAYOUT, ".dangling", "hidden"),
        (SPLIT_LAYOUT, "train/.dangling", "hidden"),
    ],
)
def test_dangling_file_or_hidden_link_is_ignored(layout, link, reason, tmp_path):
    root = write_images(tmp_path / "data", layout, 1)
    (root / link).symlink_to(tmp_path / "missing.png")
    manifest = build_manifest(root, tmp_path / "hashes.json").set_index("id")
    assert manifest.reason[manifest.status == "ignored"].to_dict() == {link: reason}
    assert (manifest.status == "ok").sum() == len(layout)
