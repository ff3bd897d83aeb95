"""Study inheritance, merging of overrides, and parsing of assignments."""

import subprocess
import sys
from copy import deepcopy

import pytest

from sportsbench.config.loading import merge_values, parse_assignment, parse_yaml, read_study
from sportsbench.config.study import Study
from sportsbench.utils.errors import UserError


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text)


def test_extends_chain_resolves_relative_to_each_file(tmp_path):
    files = {
        "base/root.yml": "data: x\nmodels: [a]\nseeds: [1, 2]\ntraining: {epochs: 9, patience: 3}",
        "base/parent.yaml": "extends: root.yml\ntraining: {epochs: 5, freeze: true}",
        "child.yaml": "extends: base/parent\nseeds: [3]\ntraining: {patience: null}",
    }
    write_files(tmp_path, files)
    assert read_study(tmp_path / "child.yaml") == {
        "data": "x",
        "models": ["a"],
        "seeds": ["3"],
        "training": {"epochs": "5", "freeze": "true"},
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.yaml": "extends: a"}, "extends itself: a.yaml -> a.yaml"),
        ({"a.yaml": "extends: b/c", "b/c.yaml": "extends: ../a"}, "a.yaml -> c.yaml -> a.yaml"),
        ({"a.yaml": "extends: parnet", "parent.yaml": ""}, "unknown study .*parent.yaml"),
        ({"a.yaml": "extends: [b, c]"}, "`extends` must name one study file"),
        ({"a.yaml": "extends:"}, "`extends` must name one study file"),
        ({"a.yaml": "extends: b", "b.yaml": "- 1"}, "b.yaml must hold `key: value` lines"),
        ({"a.yaml": "extends: b", "b.yaml": "a: ["}, "b.yaml is not valid YAML"),
    ],
)
def test_invalid_extends(files, message, tmp_path):
    write_files(tmp_path, files)
    with pytest.raises(UserError, match=message):
        read_study(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("base", "assignment", "expected"),
    [
        # null
        ("{cec: {runs: 3}, title: a}", "cec=null", "{title: a}"),
        ("{cec: {runs: 3}, title: a}", "cec=~", "{title: a}"),
        ("{cec: {runs: 3}, title: a}", "cec=", "{title: a}"),
        ("{title: a}", "cec=null", "{title: a}"),
        ("{seeds: [1]}", "seeds=null", "{}"),
        ("{search: {epochs: 1}}", "search=null", "{}"),
        # lists
        ("{seeds: [1]}", "seeds=2,3", "{seeds: [2, 3]}"),
        ("{models: [a]}", "models=tiny:net,hf-hub:x/y", "{models: ['tiny:net', 'hf-hub:x/y']}"),
        # entries by name
        ("{models: [a, b]}", "models.a=null", "{models: [b]}"),
        ("{models: [a, b]}", "models.b.seeds=1", "{models: [a, {name: b, seeds: [1]}]}"),
        ("{models: [a, a]}", "models.a.label=A", "{models: [{name: a, label: A}, a]}"),
        ("{tables: [{name: t, seeds: [1]}]}", "tables.t.seeds=null", "{tables: [{name: t}]}"),
        ("{robustness: {models: [a, b]}}", "robustness.models.a=~", "{robustness: {models: [b]}}"),
        (
            "{models: ['hf-hub:x/y']}",
            "models.x-y.label=Y",
            "{models: [{name: 'hf-hub:x/y', label: Y}]}",
        ),
        # dotted names
        (
            "{models: [resnet18, resnet18.a1_in1k]}",
            "models.resnet18=~",
            "{models: [resnet18.a1_in1k]}",
        ),
        (
            "{models: [resnet18, resnet18.a1_in1k]}",
            "models.resnet18.a1_in1k=~",
            "{models: [resnet18]}",
        ),
        ("{models: [a, a.b]}", "models.a.label=A", "{models: [{name: a, label: A}, a.b]}"),
        ("{models: [a, a.b]}", "models.a.b.label=B", "{models: [a, {name: a.b, label: B}]}"),
        ("{models: [a.b]}", "models={a.b: {label: B}}", "{models: [{name: a.b, label: B}]}"),
        ("{models: [a, a.b.c]}", "models.a.b.c.label=C", "{models: [a, {name: a.b.c, label: C}]}"),
        # shorthands and data origins
        ("{data: x}", "data.folder=y", "{data: {path: x, folder: y}}"),
        ("{data: {git: g, commit: c}}", "data.commit=d", "{data: {git: g, commit: d}}"),
        ("{data: {git: g, commit: c, folder: f}}", "data.path=x", "{data: {path: x}}"),
        ("{data: {git: g, commit: c}}", "data=x", "{data: x}"),
        ("{search: so}", "search.epochs=2", "{search: {method: so, epochs: 2}}"),
        ("{search: {epochs: 2}}", "search=so", "{search: {method: so, epochs: 2}}"),
        (
            "{heart_rate: x}",
            "heart_rate.data.folder=y",
            "{heart_rate: {data: {path: x, folder: y}}}",
        ),
        (
            "{heart_rate: {data: x, window_seconds: 2}}",
            "heart_rate=y",
            "{heart_rate: {data: y, window_seconds: 2}}",
        ),
    ],
)
def test_merge_assignment(base, assignment, expected):
    merged = merge_values(parse_yaml(base, "base"), parse_assignment(assignment))
    assert merged == parse_yaml(expected, "expected")


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("dropout.choice=[0]", {"dropout": {"choice": (0,)}, "options.n": {"integer": (1, 3)}}),
        ("options.n=null", {"dropout": {"range": (0, 0.5)}}),
        (
            "options.n={choice: [2]}",
            {"dropout": {"range": (0, 0.5)}, "options.n": {"choice": (2,)}},
        ),
        ("options.n.choice=[2]", {"dropout": {"range": (0, 0.5)}, "options.n": {"choice": (2,)}}),
    ],
)
def test_search_dimension_is_replaced(assignment, expected):
    space = {"dropout": {"range": [0, 0.5]}, "options.n": {"integer": [1, 3]}}
    base = {"data": "x", "models": ["a"], "search": {"space": space}}
    study = Study.parse(merge_values(base, parse_assignment(f"search.space.{assignment}")), "")
    assert study.search.model_dump(exclude_none=True)["space"] == expected


def test_merge_does_not_modify_shared_mappings():
    training = {"epochs": "3"}
    base = {"models": [{"name": "a", "training": training}, {"name": "b", "training": training}]}
    original = deepcopy(base)
    merged = merge_values(base, parse_assignment("models.a.training.epochs=1"))
    assert [model["training"]["epochs"] for model in merged["models"]] == ["1", "3"]
    assert base == original


@pytest.mark.parametrize(
    ("models", "assignment", "message"),
    [
        (["net"], "models.nett.label=A", "unknown name under `models` 'nett'.*'net'"),
        (["net"], "models.nett={}", "unknown name under `models` 'nett'"),
        (["resnet18.a1_in1k"], "models.resnet18.a1.label=A", "'resnet18.a1'.*'resnet18.a1_in1k'"),
        ("net", "models.net.label=A", "`models` must be a list"),
        ([["net"]], "models.net.label=A", "`models` must be a list"),
    ],
)
def test_invalid_named_override(models, assignment, message):
    with pytest.raises(UserError, match=message):
        merge_values({"models": models}, parse_assignment(assignment))


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        (" training.epochs = 2 ", {"training": {"epochs": "2"}}),
        ("title=a=b", {"title": "a=b"}),
        ("subset.classes=[01, no]", {"subset": {"classes": ["01", "no"]}}),
        ("training.options.seeds=2", {"training": {"options": {"seeds": "2"}}}),
        ("space=1", {"space": "1"}),
    ],
)
def test_parse_assignment(assignment, expected):
    assert parse_assignment(assignment) == expected


@pytest.mark.parametrize("assignment", ["", "epochs", "=2", "training..epochs=2", "training.=2"])
def test_malformed_assignment(assignment):
    with pytest.raises(UserError, match="has the form key=value"):
        parse_assignment(assignment)


def test_assignment_with_invalid_yaml():
    with pytest.raises(UserError, match="the value of seeds is not valid YAML"):
        parse_assignment("seeds=[1")


def test_planning_modules_import_no_array_library():
    code = (
        "import sys, sportsbench.wearables.locate;"
        "from sportsbench.config import defaults, loading, study;"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pyarrow"} & set(modules)
