"""A download is extracted if it is an archive, and kept if it is a table."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import openpyxl
import pytest

from sportsbench.config.sections import Source
from sportsbench.data.fetching import fetch_source
from sportsbench.utils.errors import UserError


@pytest.fixture
def fetch(tmp_path):
    """Serve a file under a name, fetch it, and return the resulting files by relative path."""
    (served := tmp_path / "served").mkdir()
    (output_directory := tmp_path / "fetched").mkdir()

    def fetch_file(path, name):
        shutil.copy(path, served / name)
        url = f"http://127.0.0.1:{server.server_port}/{name}?download=1"
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        fetch_source(Source(url=url, sha256=sha256), output_directory)
        files = (path for path in output_directory.rglob("*") if path.is_file())
        return {str(path.relative_to(output_directory)): path.read_bytes() for path in files}

    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield fetch_file
        server.shutdown()


@pytest.fixture
def workbook(tmp_path):
    (tmp_path / "photos").mkdir()
    openpyxl.Workbook().save(path := tmp_path / "photos/labels.xlsx")
    return path


@pytest.mark.parametrize(
    ("name", "expected"), [("table.xlsx", "table.xlsx"), ("T.XLSX", "T.XLSX"), ("42", "42.xlsx")]
)
def test_workbook_is_kept(name, expected, workbook, fetch):
    assert fetch(workbook, name) == {expected: workbook.read_bytes()}


@pytest.mark.parametrize("name", ["table.csv", "table"])
def test_csv_is_kept(name, tmp_path, fetch):
    (path := tmp_path / "source").write_bytes(b"subject,time\n1,0\n")
    assert fetch(path, name) == {"table.csv": b"subject,time\n1,0\n"}


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar"])
def test_archive_without_extension_is_extracted(archive_format, workbook, tmp_path, fetch):
    path = tmp_path / shutil.make_archive(tmp_path / "packed", archive_format, tmp_path, "photos")
    assert fetch(path, "photos") == {"photos/labels.xlsx": workbook.read_bytes()}


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [(b"<html>Sign in", "a.zip", "not a zip or tar"), (b"PK\x03\x04cut", "a", "incomplete")],
)
def test_unreadable_archive_is_refused(content, name, message, tmp_path, fetch):
    (path := tmp_path / "source").write_bytes(content)
    with pytest.raises(UserError, match=message):
        fetch(path, name)
