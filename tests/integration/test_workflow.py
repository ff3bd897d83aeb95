"""Snakemake, as real processes."""

import os
import re
import shutil
import signal
import subprocess
import time
import zipfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest
from filelock import FileLock
from support import (
    ROOT,
    SNAKEMAKE,
    TINY,
    get_environment,
    get_run_stamps,
    list_scheduled_rules,
    read_files,
    run_command,
    write_images,
    write_study,
)

from sportsbench.utils.files import read_json
from sportsbench.workflow.resources import count_cpus

NET = TINY["models"][0]
STUDY = {"models": [NET], "seeds": [1]}
DIVERGING = {"name": "bad", "architecture": "tiny:diverging"}
PREDICTIONS = "results/tiny/runs/net/seed-1/predictions.csv"
USER_FILES = (
    "reports/tiny/figures/mine.png",
    "reports/tiny/tables/mine.tex",
    "results/tiny/tables/mine.csv",
    "results/tiny/runs/net/seed-1/model.onnx",
)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """A project that Snakemake finished, and what it printed."""
    project = tmp_path_factory.mktemp("finished")
    write_images(project / "data")
    write_study(project, **STUDY)
    for name in USER_FILES:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text("mine")
    return project, run_command(*SNAKEMAKE, "--resources", "gpu=1", cwd=project)


@pytest.fixture
def finished(first_run, workdir):
    return shutil.copytree(first_run[0], workdir, dirs_exist_ok=True)


def test_first_run_is_brief_and_keeps_users_files(first_run):
    project, output = first_run
    assert output.endswith("reports/tiny/index.html\n")
    assert "to train net, seed 1: no finished run" in output
    assert re.search(r"\d+% \|.*\| \S+ done, \S+ left", output)
    assert len(output.splitlines()) < 45
    assert all((project / name).read_text() == "mine" for name in USER_FILES)
    record = read_json(project / "results/tiny/runs/net/seed-1/run.json")
    assert record["hardware"]["threads"] <= count_cpus()


def test_dry_run_writes_no_result(image_directory):
    write_study(**STUDY)
    assert list_scheduled_rules() >= {
        "clean",
        "split",
        "audit",
        "decode",
        "train",
        "publish_train",
        "report",
    }
    assert not Path("results").exists()


def test_only_what_is_missing_is_scheduled(finished):
    assert "Nothing to be done" in run_command(*SNAKEMAKE)
    Path("reports/tiny/index.html").unlink()
    assert list_scheduled_rules() == {"report", "all"}
    shutil.rmtree("cache")
    shutil.rmtree(".snakemake")
    for path in sorted(finished.rglob("*"), reverse=True):  # inputs become newer than outputs
        os.utime(path)
    assert list_scheduled_rules() <= {"tables", "report", "all"}
    Path(PREDICTIONS).unlink()
    assert list_scheduled_rules() == {"publish_train", "tables", "report", "all"}


def test_refactor_trains_nothing(finished):
    source = shutil.copytree(ROOT / "src", finished / "refactored")
    for path in source.rglob("*.py"):
        path.write_text(path.read_text() + "\nREFACTORED = True\n")
    search_path = os.pathsep.join(map(str, (source, ROOT / "tests")))
    assert "Nothing to be done" in run_command(*SNAKEMAKE, PYTHONPATH=search_path)


def test_override_and_its_removal(finished):
    original, run = get_run_stamps(), Path(PREDICTIONS).parent
    files = read_files(run, "*")
    command = (*SNAKEMAKE, "--config", "study=tiny", "set=training.epochs=1")
    assert "epochs was 2, is 1" in run_command(*command, "--", PREDICTIONS)
    assert get_run_stamps() != original
    assert list_scheduled_rules() == {"publish_train", "tables", "report", "all"}
    Path("reports/tiny/report.md").write_text("edited")
    run_command(*SNAKEMAKE)
    assert read_files(run, "*") == files
    assert list(read_files(Path("reports/tiny"), "preserved/*/*").values()) == [b"edited"]
    assert all(Path(name).read_text() == "mine" for name in USER_FILES)


def test_rule_graph_of_a_finished_study(finished):
    graph = run_command(*SNAKEMAKE, "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    chain = ("clean", "split", "train", "publish_train", "tables", "report")
    assert edges >= {*pairwise(chain), ("clean", "decode"), ("decode", "train"), ("split", "audit")}
    assert ("audit", "train") not in edges


def test_forcerun_trains_again(finished):
    before = get_run_stamps()
    run_command(*SNAKEMAKE, "--forcerun", "train", "--", PREDICTIONS)
    assert get_run_stamps() != before
    assert "train" not in list_scheduled_rules()


def test_snakemake_report_holds_tables_and_figures(finished):
    run_command(*SNAKEMAKE, "--report", "report.zip")
    names = {Path(name).name for name in zipfile.ZipFile("report.zip").namelist()}
    assert names >= {"index.html", "scores.csv", "learning-curves.png"}


def test_other_rerun_triggers_cannot_delete_a_run(finished):
    shutil.rmtree("cache")
    before = read_files(finished, "results/**/*.csv")
    output = run_command(*SNAKEMAKE, "--rerun-triggers", "input", succeeds=False)
    assert "Snakemake would delete the finished" in output
    assert read_files(finished, "results/**/*.csv") == before


def test_second_command_is_refused(finished):
    with FileLock(".snakemake/sportsbench.lock"):
        assert "another run is working in" in run_command(*SNAKEMAKE, succeeds=False)


def test_failed_model_does_not_stop_the_others(image_directory):
    write_study(models=[DIVERGING, NET], seeds=[1])
    *_, error, log = run_command(*SNAKEMAKE, succeeds=False).splitlines()
    assert error.startswith("error: train/bad/seed-1 of tiny failed: the training loss is not")
    assert "not finite" in Path(log.removeprefix("  log: ")).read_text()
    assert set(get_run_stamps()) == {"net/seed-1"}


def test_jobs_option_keeps_the_core_cap(image_directory):
    write_study(models=[NET], seeds=[1, 2])
    limits = ("--cores", "1000", "--jobs", "4", "--set-threads", "train=1000")
    run_command(*SNAKEMAKE, *limits, "--until", "publish_train")
    records = [read_json(path) for path in Path("results").glob("tiny/runs/*/*/run.json")]
    assert [record["hardware"]["threads"] for record in records] == [count_cpus()] * 2
    (log,) = Path(".snakemake/log").iterdir()
    events = re.findall(r"rule train:|\(Rule: train\)", log.read_text())
    assert events == ["rule train:", "(Rule: train)"] * 2


def start_snakemake(**options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = list(map(str, SNAKEMAKE))
    return subprocess.Popen(
        command, env=get_environment(), start_new_session=True, **pipes, **options
    )


def test_interrupt_is_reported_as_such(image_directory):
    write_study(**STUDY, training={"epochs": 10_000})
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with start_snakemake(preexec_fn=restore_sigint) as process:
        while process.poll() is None and not any(Path().glob("cache/*/checkpoints/*/seed*")):
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=120)[0]
    assert output.endswith("interrupted; the same command resumes\n")
    assert "killed" not in output


def test_closed_output_pipe_neither_hangs_nor_stops_other_runs(image_directory):
    write_study(models=[DIVERGING, NET], seeds=[1])
    with start_snakemake() as process:
        next(line for line in process.stdout if "Job stats" in line)
        process.stdout.close()
        try:
            assert process.wait(timeout=300) == 1
        finally:
            process.kill()
    assert set(get_run_stamps()) == {"net/seed-1"}
