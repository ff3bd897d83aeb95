"""The `sportsbench` command and its Python equivalents, end to end."""

import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, get_run_stamps, run_command

import sportsbench
from sportsbench.demo.wearables import write_wearables

HEADERS = {
    "manifest": "id,label,group,status,reason,sha256",
    "splits/seed-7": "id,label,group,split",
    "runs/own:net/seed-7/predictions": "id,label,predicted,p_01,p_NA,p_Écrime",
    "tables/metrics": "model,seed,accuracy,precision,recall,f1,auc",
    "tables/comparisons": "model,baseline,metric,difference,ci_low,ci_high,p_paired_t,"
    "p_corrected_t,p_holm,median_p_mcnemar",
}


def test_run_makes_a_project_with_the_documented_files(image_directory, workdir):
    data, project = image_directory.rename(workdir / "my data; é"), workdir / "out $HOME é"
    shutil.copy(ROOT / "tests/tiny.py", "own.py")
    options = ["--models", "own:net,own:linear", "--seeds", "7", "--epochs", "1"]
    options += ["--image-size", "32", "--set", "training.learning_rate=0.01"]
    run_command("sportsbench", "run", data, "--out", project.name, *options)
    results, study = project / "results/my-data-é", project / "studies/my-data-é.yaml"
    for name, header in HEADERS.items():
        assert (results / f"{name}.csv").read_text().startswith(header)
    before = get_run_stamps(project)
    assert "Nothing to be done" in run_command("snakemake", "--cores", "2", cwd=project)
    assert "to run" not in run_command("sportsbench", "status", project)
    assert "deleted 0.0 MB" in run_command("sportsbench", "prune", project)

    study.write_text(study.read_text() + "title: My own title\n")
    run_command("sportsbench", "run", study)
    assert get_run_stamps(project) == before
    shutil.rmtree(data)
    shutil.rmtree(project / "reports")
    run_command("sportsbench", "report", results)
    assert "My own title" in (project / "reports/my-data-é/index.html").read_text()


def test_python_run_returns_the_heart_rate_table(workdir):
    write_wearables(workdir / "worn", subjects=2, bout_seconds=15, hertz=10)
    table = sportsbench.run("worn", "out", task="heart-rate", set={"heart_rate.window_seconds": 4})
    assert list(table) == ["protocol", "features", "mae", "rmse", "r2", "pearson", "within_10"]
    assert table.features.tolist() == ["mean", "activity", "imu", "imu+activity"] * 2
    assert "4-second window" in Path("out/reports/worn/report.md").read_text()


def test_python_run_raises_the_jobs_error(image_directory, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    with pytest.raises(sportsbench.UserError, match="the training loss is not finite"):
        sportsbench.run("data", models=["tiny:diverging"], seeds=[1], epochs=1, image_size=16)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data", "--models", "resnet188"], "nearest valid one is 'resnet18'"),
        (["dat"], "nearest valid one is 'data'"),
        (["data", "--seeds", "a"], "seeds.0"),
        (["data", "--out", "data/out"], "lies inside the data"),
        (["data", "--set", "training.epoch=1"], "nearest valid one is 'epochs'"),
    ],
)
def test_mistake_stops_the_command_before_any_job(arguments, message, image_directory):
    output = run_command("sportsbench", "run", *arguments, succeeds=False)
    assert message in output
    assert "Traceback" not in output
    assert not [*Path().rglob("manifest.csv"), *Path().rglob("*.yaml")]


def test_upgrade_replaces_the_workflow_of_an_old_project(workdir):
    old_snakefile = "from sportsbench.workflow.invocation import Invocation\n"
    Path("Snakefile").write_text(old_snakefile := f"{old_snakefile}Invocation(workflow, config)\n")
    Path("config.yaml").write_text("studies: [motions]\n")
    assert "init --upgrade" in run_command("snakemake", "--dry-run", succeeds=False)
    run_command("sportsbench", "init", "--upgrade", ".")
    assert "motions: to train" in run_command("snakemake", "--dry-run")
    assert [path.read_text() for path in workdir.glob("preserved/*/*")] == [old_snakefile]


def test_version():
    assert run_command("sportsbench", "--version") == f"sportsbench {sportsbench.__version__}\n"


def test_help_loads_no_heavy_library():
    output = run_command(sys.executable, "-X", "importtime", "-m", "sportsbench", "--help")
    assert "usage: sportsbench" in output
    assert not any(name in output for name in ("numpy", "pydantic", "snakemake."))
