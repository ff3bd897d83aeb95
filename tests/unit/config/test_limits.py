"""Oversized and malformed study files are refused quickly, in one line, by every route."""

import time
from pathlib import Path

import pytest
from support import load_test_plan

from sportsbench.config.loading import parse_assignment, parse_yaml, read_study
from sportsbench.config.study import Study
from sportsbench.utils.errors import UserError
from sportsbench.workflow.config import Config, read_project_config
from sportsbench.workflow.study_file import StudyFile

ALIAS_LEVELS = (f"&a{level + 1} [{', '.join([f'*a{level}'] * 10)}]" for level in range(9))
DEEP_ALIASES = (f"&a{level + 1} [[[[*a{level}]]]]" for level in range(10))
VALUES = {
    "aliases": (f"[&a0 x, {', '.join(ALIAS_LEVELS)}]", "limit of 10,000 keys and values"),
    "long-alias": (f"[&a {'x' * 10_000}{', *a' * 100}]", "limit of 250,000 characters"),
    "deep-aliases": (f"[&a0 x, {', '.join(DEEP_ALIASES)}]", "limit of 32 levels"),
    "deep-lists": ("[" * 1000 + "]" * 1000, "limit of 32 levels"),
    "deep-mappings": ("{a: " * 1000 + "}" * 1000, "limit of 32 levels"),
    "large": ("x" * 300_000, "bytes; the limit is 250,000"),
}


def read_directly(value):
    Path("studies/s.yaml").write_text(f"notes: {value}")
    read_study(Path("studies/s.yaml"))


def read_as_parent(value):
    Path("studies/parent.yaml").write_text(f"notes: {value}")
    Path("studies/s.yaml").write_text("extends: parent")
    load_test_plan("s")


def read_as_generated_file(value):
    Path("studies/s.yaml").write_text(f"notes: {value}")
    StudyFile(Path(), "s")


def read_as_override(value):
    parse_assignment(f"notes={value}")


def read_as_project_config(value):
    Path("config.yaml").write_text(f"studies: [s]\nset: {{notes: {value}}}")
    read_project_config(Path())


def assert_quick_refusal(message, function, *arguments):
    start = time.process_time()
    with pytest.raises(UserError, match=message) as raised:
        function(*arguments)
    assert time.process_time() - start < 2
    assert len(str(raised.value)) < 300
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize(
    "read_value",
    [
        read_directly,
        read_as_parent,
        read_as_generated_file,
        read_as_override,
        read_as_project_config,
    ],
)
def test_value_beyond_a_limit(name, read_value, workdir):
    Path("studies").mkdir(exist_ok=True)
    value, message = VALUES[name]
    assert_quick_refusal(message, read_value, value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("notes: [" + "x," * 100_000 + "]", "limit of 10,000 keys and values"),
        ("- " * 1000 + "x", "limit of 32 levels"),
        ("".join(" " * level + "a:\n" for level in range(500)), "limit of 32 levels"),
        ("a: 1\na: 2", 'line 2, column 1: found duplicate key "a"'),
        ("a:\n\t- b", "line 2, column 1: found character '.t'"),
        ('a: "\\UFFFFFFFF"', "not valid YAML"),
        ("title: Écrime", "byte 7 is not utf-8 text; save the file as UTF-8"),
    ],
    ids=range(7),
)
def test_unreadable_file(text, message, workdir):
    Path("s.yaml").write_text(text, encoding="cp1252")
    assert_quick_refusal(message, read_study, Path("s.yaml"))


def test_deep_override_key():
    assert_quick_refusal("limit of 32 levels", parse_assignment, "a." * 1000 + "a=1")


def test_aliases_in_the_configuration_from_snakemake():
    notes = ["x"]
    for _ in range(9):
        notes = [notes] * 10
    config = {"studies": [], "notes": notes}
    assert_quick_refusal("limit of 10,000 keys and values", Config.parse, config, "config")


def test_extends_chain_limit(workdir):
    for index in range(17):
        Path(f"{index}.yaml").write_text(f"extends: {index + 1}" if index < 16 else "title: a")
    assert read_study(Path("1.yaml")) == {"title": "a"}
    assert_quick_refusal("limit of 16 files", read_study, Path("0.yaml"))


def test_values_within_the_limits_are_read():
    assert parse_yaml("{a: &a [1, 2], b: *a}", "") == {"a": ["1", "2"], "b": ["1", "2"]}
    assert str(parse_yaml("[" * 32 + "]" * 32, "")) == "[" * 32 + "]" * 32


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings(encoding, workdir):
    Path("s.yaml").write_text("title: Écrime\r\n", encoding=encoding)
    assert read_study(Path("s.yaml")) == {"title": "Écrime"}


def test_validation_errors_are_abbreviated():
    with pytest.raises(UserError) as raised:
        Study.parse({"notes": [["x" * 1000] * 50] * 50}, "s.yaml")
    assert str(raised.value).endswith("\nand 40 more errors")
    assert len(str(raised.value)) < 8000
