"""Archives as people make them, and the refusal of damaged, unsupported and oversized ones."""

import io
import re
import shutil
import tarfile
import zipfile
from random import Random
from types import SimpleNamespace

import pytest

from sportsbench.config.sections import Source
from sportsbench.data.archives import extract_archive
from sportsbench.utils.errors import UserError

FILES = [
    (f"photos/{name}/{index}.jpg", Random(index).randbytes(2000) + bytes(500) + name.encode())
    for name in ("clear", "drop", "smash")
    for index in range(3)
]


def create_zip(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return buffer.getvalue()


def create_tar(members, compression=""):
    """A member whose content is text is a symbolic link to that path."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
                archive.addfile(info)
            else:
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def set_zip_field(content, local_offset, value):
    """Set a 16-bit field in every local header and in the central directory."""
    for signature, offset in ((b"PK\x03\x04", local_offset), (b"PK\x01\x02", local_offset + 2)):
        pattern = rb"(?s)(%s.{%d}).." % (signature, offset - 4)
        content = re.sub(pattern, lambda match: match[1] + value.to_bytes(2, "little"), content)
    return content


@pytest.fixture
def extract(tmp_path):
    """Extract the given content, and return the files by relative path."""

    def extract_content(content, name="archive"):
        (tmp_path / name).write_bytes(content)
        shutil.rmtree(output_directory := tmp_path / "extracted", ignore_errors=True)
        output_directory.mkdir()
        extract_archive(tmp_path / name, output_directory)
        files = (path for path in output_directory.rglob("*") if path.is_file())
        return {str(path.relative_to(output_directory)): path.read_bytes() for path in files}

    return extract_content


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_zip_names_without_utf8_flag(encoding, extract):
    encoded = "Écrime".encode(encoding)
    placeholder = "x" * len(encoded)
    content = create_zip([(f"{placeholder}/", b""), (f"{placeholder}/a.txt", b"a")])
    content = set_zip_field(content, 6, 0).replace(placeholder.encode(), encoded)
    assert extract(content) == {"Écrime/a.txt": b"a"}


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_make_archive_with_accented_directory(archive_format, extract, tmp_path):
    (tmp_path / "data/Écrime").mkdir(parents=True)
    (tmp_path / "data/Écrime/é.txt").write_bytes(b"a")
    path = shutil.make_archive(tmp_path / "packed", archive_format, tmp_path / "data")
    assert extract((tmp_path / path).read_bytes()) == {"Écrime/é.txt": b"a"}


@pytest.mark.parametrize("prefix", ["", "/", "./", "../"])
def test_zip_backslashes_are_separators(prefix, extract):
    members = [("photos/", b""), ("photos/clear/", b""), *FILES]
    content = create_zip([((prefix + name).replace("/", "\\"), data) for name, data in members])
    assert extract(content) == dict(FILES)


def test_tar_that_ends_in_a_workbook(extract):
    members = [*FILES, ("labels.xlsx", create_zip([("xl/workbook.xml", b"<workbook/>")]))]
    assert extract(create_tar(members), "data.tar") == dict(members)


@pytest.mark.parametrize(
    ("content", "is_checksummed"),
    [
        *((create_zip(FILES, method), True) for method in (0, 8, 12, 14)),
        *((create_tar(FILES, method), bool(method)) for method in ("", "gz", "bz2", "xz")),
    ],
    ids=["stored", "deflate", "bzip2", "lzma", "tar", "tar.gz", "tar.bz2", "tar.xz"],
)
def test_damage_is_refused_or_harmless(content, is_checksummed, extract):
    is_zip = content.startswith(b"PK")
    data_size = content.index(b"PK\x01\x02") if is_zip else len(content.rstrip(b"\0"))
    variants = [content[:size] for size in range(0, data_size, 512)]
    # An uncompressed tar has checksums for its headers only, which here are 3,072 bytes apart.
    for offset in range(0, data_size, 211 if is_checksummed else 3072):
        variants.append(content[:offset] + b"\xff" * 4 + content[offset + 4 :])
    messages = []
    for variant in variants:
        try:
            assert extract(variant) == dict(FILES)
        except UserError as error:
            messages.append(str(error))
    assert len(messages) > 0.8 * len(variants)
    assert all(re.fullmatch("cannot unpack .{1,500}", message) for message in messages)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (set_zip_field(create_zip(FILES), 6, 1), "encrypted with a password"),
        (set_zip_field(create_zip(FILES), 8, 9), "compression method is not supported.*7-Zip"),
        (create_zip(FILES)[:5000], "damaged or incomplete"),
        (create_tar(FILES)[:3072], "damaged or incomplete .its end marker is missing"),
        (create_tar(FILES[:1]) + create_tar(FILES[1:]), "unreadable data after byte 3,072"),
        (b"Rar!\x1a\x07\x01\x00", "RAR archives are not supported; unpack it"),
        (b"7z\xbc\xaf\x27\x1c\x00\x04", "7z archives are not supported; unpack it"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"<!DOCTYPE html>", "not a zip or tar archive.*DOCTYPE html"),
        (b"", "not a zip or tar archive"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_unreadable_archive_names_the_cause(content, message, extract):
    with pytest.raises(UserError, match=message):
        extract(content, "photos.zip")


@pytest.mark.parametrize("name", ["a.rar", "a.7Z", "a.ZIP", "a.tar.gz"])
def test_archive_names_need_fetching(name):
    assert Source(path=name).needs_fetching


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("create_archive", [create_zip, create_tar])
class TestMembers:
    @pytest.mark.parametrize(
        "names", [("a", "a"), ("a", "./a"), ("a", "a/b"), ("a", "a/b/c"), ("a/b", "a")]
    )
    def test_collision_is_refused(self, create_archive, names, extract):
        with pytest.raises(UserError, match="two members claim the path 'a"):
            extract(create_archive(zip(names, (b"1", b"2"), strict=True)))

    def test_identical_repetition_is_accepted(self, create_archive, extract):
        assert extract(create_archive(FILES + FILES[:2])) == dict(FILES)

    def test_deep_nesting_is_refused_before_writing(self, create_archive, extract, tmp_path):
        with pytest.raises(UserError, match=r"under 'd' is 1,101 levels deep; the limit is 100$"):
            extract(create_archive([*FILES, ("d/" * 1100 + "a.jpg", b"")]))
        assert not list((tmp_path / "extracted").iterdir())

    def test_overlong_name_is_refused(self, create_archive, extract):
        with pytest.raises(UserError, match="name too long"):
            extract(create_archive([("a" * 300, b"")]))

    def test_limits_on_count_and_size(self, create_archive, extract, monkeypatch):
        monkeypatch.setattr("sportsbench.data.archives.MAX_FILES", 8)
        with pytest.raises(UserError, match="limit of 8 members"):
            extract(create_archive(FILES))
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5000))
        with pytest.raises(UserError, match="GB are free"):
            extract(create_archive(FILES))


def test_tar_link_inside_the_archive_is_kept(extract):
    assert extract(create_tar([("a/1", b"x"), ("b/1", "../a/1")])) == {"a/1": b"x", "b/1": b"x"}


@pytest.mark.parametrize(
    "members", [[("../outside/a", b"")], [("link", ".."), ("link/outside/a", b"")]]
)
def test_tar_writes_nothing_outside(members, extract, tmp_path):
    with pytest.raises(UserError, match="outside"):
        extract(create_tar(members))
    assert not (tmp_path / "outside").exists()
