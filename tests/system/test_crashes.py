"""Kills and full disks cost at most an epoch, and change no prediction."""

import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import SNAKEMAKE, get_environment, read_files, run_command, write_images, write_study

pytestmark = pytest.mark.slow
RESULTS = "results/tiny/[rt]*/**/[pm]*.csv"
EPOCHS, KILLS = 30, 10
COMMAND = (*SNAKEMAKE, "--set-threads", "train=1")


def prepare_project(project):
    write_images(project / "data")
    settings = {"epochs": EPOCHS, "learning_rate": 1e-3, "batch_size": 16}
    write_study(project, models=["efficientnet_cica"], training=settings)
    return project


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    project = prepare_project(tmp_path_factory.mktemp("uninterrupted"))
    run_command(*COMMAND, cwd=project)
    return read_files(project, RESULTS)


def read_logs(project):
    return {str(path): path.read_text() for path in project.glob("logs/tiny/train/*/*/*.log")}


def pop_logged_epochs(project):
    """The seed and number of each epoch that the logs say was saved. The logs are deleted."""
    logs = read_logs(project)
    shutil.rmtree(project / "logs", ignore_errors=True)
    pattern = r"epoch (\d+)/\d+: loss"
    return [
        (Path(path).parent.name, n)
        for path, text in logs.items()
        for n in re.findall(pattern, text)
    ]


def has_reached(project, trigger):
    """Whether a log exists for the job `trigger`, or a training log holds that text."""
    with suppress(FileNotFoundError):
        is_logged = any(trigger in text for text in read_logs(project).values())
        return is_logged or any(
            (project / "logs/tiny" / name).exists() for name in (trigger, "tables")
        )
    return False


def test_ten_kills_change_nothing(uninterrupted, tmp_path):
    project, generator, epochs = prepare_project(tmp_path), random.Random(0), []
    # Each kill comes at a random moment after one of these, so that every stage is interrupted.
    triggers = ["clean", "decode", *["loss"] * 6, f"{EPOCHS}/{EPOCHS}: loss", "."]
    assert len(triggers) == KILLS
    for trigger in triggers:
        options = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            "start_new_session": True,
        }
        process = subprocess.Popen(map(str, COMMAND), cwd=project, env=get_environment(), **options)
        while process.poll() is None and not has_reached(project, trigger):
            time.sleep(0.02)
        time.sleep(generator.uniform(0, 0.6))
        assert process.poll() is None
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        psutil.wait_procs(children, timeout=0.5)
        epochs += pop_logged_epochs(project)
    run_command(*COMMAND, cwd=project)
    epochs += pop_logged_epochs(project)
    assert read_files(project, RESULTS) == uninterrupted
    # An epoch is logged once it is saved, so only the one under way at a kill is ever repeated.
    assert max(Counter(epochs).values()) == 1
    assert len(epochs) >= 2 * (EPOCHS - KILLS)
    assert not list(project.rglob("*.partial"))
    assert not list(project.rglob("preserved"))


def test_full_disk_changes_nothing(uninterrupted, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    # Room for one checkpoint, but not for its successor beside it.
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", disk]).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        output = run_command(*COMMAND, "--cores", "1", cwd=prepare_project(disk), succeeds=False)
        assert "No space left on device" in output
        project = shutil.copytree(disk, tmp_path / "larger")
    finally:
        subprocess.run(["umount", disk], check=True)
    epochs = pop_logged_epochs(project)
    assert epochs
    run_command(*COMMAND, cwd=project)
    assert sorted(Counter(epochs + pop_logged_epochs(project)).values()) == [1] * 2 * EPOCHS
    assert read_files(project, RESULTS) == uninterrupted
