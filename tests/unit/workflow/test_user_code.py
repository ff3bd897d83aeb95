import importlib
from pathlib import Path

import pytest

from sportsbench.artifacts.layout import StudyLayout
from sportsbench.utils.errors import UserError
from sportsbench.workflow.user_code import hash_network_files

FILES = {
    "own/__init__.py": "raise SystemExit('hashing must not import this')",
    "own/net.py": "import json, torch\nfrom . import blocks\ndef build():\n    import late.part",
    "own/blocks.py": "from .deep.gate import WIDTH\nimport own.net",
    "own/deep/gate.py": "WIDTH = 0",
    "own/unused.py": "A = 1",
    "late/part.py": "B = 1",
}


@pytest.fixture
def hash_model(workdir, monkeypatch):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.syspath_prepend(workdir)
    importlib.invalidate_caches()
    return lambda: hash_network_files("own.net:build", StudyLayout.in_project("a"))


@pytest.mark.parametrize("name", FILES)
def test_every_imported_file_counts(name, hash_model):
    before = hash_model()
    Path(name).write_text(FILES[name] + "\nEDITED = 1")
    assert (hash_model() != before) == (name != "own/unused.py")


@pytest.mark.parametrize(
    ("text", "is_equal"),
    [('"""Docs."""\nWIDTH = (0)  # note', True), ("WIDTH = 0.0", False), ("WIDTH = None", False)],
)
def test_only_meaning_counts(text, is_equal, hash_model):
    before = hash_model()
    Path("own/deep/gate.py").write_text(text)
    assert (hash_model() == before) == is_equal


def test_syntax_error_names_its_line(hash_model):
    Path("own/blocks.py").write_text("\ndef (")
    with pytest.raises(UserError, match=r"blocks\.py, line 2"):
        hash_model()
