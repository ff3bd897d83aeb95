import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import create_project, read_files, run_command

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs slurm-wlm and root"
    ),
]
STUDY = {"seeds": [1], "training": {"epochs": 200}}
TABLES, EXTRAS = "results/tiny/tables/*.csv", "results/tiny/tables/extras.csv"
# Runs the command, and cancels the job that holds the GPU as soon as one has saved an epoch.
CANCEL_ONE = """
    "$@" &
    until [ -n "$(find cache -path '*checkpoints*' -name 'seed-*' 2>/dev/null)" ]; do
        kill -0 $! || exit 1
        sleep 0.05
    done
    scancel $(squeue --noheader --states RUNNING --format '%i %b %k' | awk '/train/ {print $1}')
    wait $!
"""


def tables(folder):
    """Every table, less the one column that holds measured times."""
    untimed = pd.read_csv(folder / EXTRAS, dtype=str).drop(columns="seconds").to_csv()
    return read_files(folder, TABLES) | {EXTRAS: untimed}


@pytest.fixture(scope="module")
def local_tables(tmp_path_factory):
    folder = create_project(tmp_path_factory.mktemp("local") / "project", **STUDY)
    run_command("snakemake", "--cores", "1", cwd=folder)
    return tables(folder)


@pytest.mark.parametrize("command", ["snakemake --profile profiles/slurm", "dvc repro"])
def test_a_cluster_gives_the_local_tables_though_a_job_is_cancelled(
    command, local_tables, tmp_path
):
    folder = create_project(tmp_path / "project", **STUDY)
    (folder / "config.yaml").write_text("studies: [tiny]\nprofile: slurm\nset: {}\n")
    profile = folder / "profiles/slurm/config.yaml"
    # Threads as in the local run, since they affect rounding; and no waiting between polls.
    quick = "slurm-init-seconds-before-status-checks: 2\nseconds-between-status-checks: 2\n"
    profile.write_text(profile.read_text().replace("train: 4", "train: 1") + quick)
    cluster = Path(__file__).with_name("one-node-slurm")
    printed = run_command(
        "timeout", "900", cluster, "bash", "-c", CANCEL_ONE, "-", *command.split(), cwd=folder
    )
    assert "Trying to restart job" in printed
    assert any("resuming after epoch" in log.read_text() for log in folder.glob("logs/**/*.log"))
    assert tables(folder) == local_tables


def test_refused_sbatch_is_reported_with_its_cause(tmp_path):
    folder = create_project(tmp_path / "project", seeds=[1])
    command = ["snakemake", "--profile", "profiles/slurm", "--retries", "0"]
    command += ["--set-resources", "clean:mem_mb=9999999"]
    cluster = Path(__file__).with_name("one-node-slurm")
    output = run_command("timeout", "300", cluster, *command, cwd=folder, succeeds=False)
    *_, error, _ = output.splitlines()
    assert error.startswith("error: clean of tiny failed: SLURM sbatch failed")
    assert "Memory specification can not be satisfied" in error
