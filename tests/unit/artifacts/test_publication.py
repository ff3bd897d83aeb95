from pathlib import Path

import pytest
from support import read_files

from sportsbench.artifacts import publication
from sportsbench.artifacts.publication import Publication


def publish(**files):
    Path("source").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("source", name).write_text(text)
    Publication(Path("root"), "a").publish({name: Path("source", name) for name in files}, "key")


def read_preserved():
    return sorted(read_files(Path("root"), "preserved/*/*").values())


def test_only_generated_files_are_replaced_or_deleted(workdir):
    Path("root").mkdir()
    Path("root/mine").write_text("mine")
    Path("root/a").write_text("in the way")
    publish(a="1", b="1", c="1", d="1")
    Path("root/b").write_text("edited")
    Path("root/d").write_text("edited and obsolete")
    publish(a="2", b="2")
    assert read_files(Path("root"), "[a-m]*") == {"a": b"2", "b": b"2", "mine": b"mine"}
    assert read_preserved() == [b"edited", b"edited and obsolete", b"in the way"]


def test_published_file_has_its_own_inode(workdir):
    publish(a="1")
    assert not Path("root/a").samefile("source/a")


def test_interrupted_publication_is_not_current_and_preserves_nothing(workdir, monkeypatch):
    publish(a="1", b="1")
    copy_file = publication.copy_file

    def copy_and_interrupt(*paths):
        copy_file(*paths)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(publication, "copy_file", copy_and_interrupt)
        publish(a="2", b="2")
    assert Publication(Path("root"), "a").read_ledger().key == ""
    publish(a="3", b="3")
    assert read_preserved() == []
