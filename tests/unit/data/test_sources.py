import hashlib
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import commit_all, load_test_plan, run_command, write_study

from sportsbench.data.entries import Entry
from sportsbench.data.sources import Listing
from sportsbench.utils.errors import UserError
from sportsbench.utils.hashing import compute_digest
from sportsbench.workflow.execution import build_stage


def build_manifest_bytes(source):
    write_study(data=source)
    return (build_stage(load_test_plan().stages["clean"], threads=2) / "manifest.csv").read_bytes()


def test_listing_digest_hashes_entry_fields_in_order():
    entries = [
        Entry(".hidden", reason="hidden"),
        Entry(id="a.mp4#t=0,1", label="a", group="g", split="test", metadata=("hall",)),
        Entry("notes.txt", reason="no label"),
    ]
    expected = [
        ("a.mp4#t=0,1", "a", "g", "test", "", ("hall",), "abc"),
        ("notes.txt", "", "", "", "no label", (), None),
    ]
    assert Listing(Path("data"), entries, True, {"a.mp4": "abc"}).digest == compute_digest(expected)


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_archive_matches_directory(archive_format, image_directory, workdir):
    archive = shutil.make_archive("packed", archive_format, workdir, "data")
    assert build_manifest_bytes(archive) == build_manifest_bytes("data")


def test_archive_path_traversal_is_rejected(image_directory, workdir):
    with tarfile.open("bad.tar", "w") as archive:
        archive.add(image_directory / "01/0.png", "../../escaped.png")
    with pytest.raises(UserError, match="cannot unpack"):
        build_manifest_bytes("bad.tar")
    assert not list(workdir.rglob("escaped.png"))


def test_download_verifies_checksum(image_directory, workdir):
    shutil.make_archive("packed", "zip", workdir, "data")
    sha256 = hashlib.sha256((workdir / "packed.zip").read_bytes()).hexdigest()
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=workdir)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/packed.zip"
        try:
            with pytest.raises(UserError, match="does not match"):
                build_manifest_bytes({"url": url, "sha256": "0" * 64})
            manifest = build_manifest_bytes({"url": url, "sha256": sha256})
        finally:
            server.shutdown()
    assert manifest == build_manifest_bytes("data")


def test_git_commit_matches_directory(image_directory, workdir):
    run_command("git", "init")
    commit_all(workdir)
    source = {"git": workdir.as_uri(), "commit": run_command("git", "rev-parse", "HEAD").strip()}
    assert build_manifest_bytes(source | {"folder": "data"}) == build_manifest_bytes("data")
    with pytest.raises(UserError, match="cannot download"):
        build_manifest_bytes(source | {"commit": "a" * 40})
