"""A wheel and a git URL, each installed with its latest dependencies, work outside the checkout."""

import subprocess

import pytest
from support import ROOT, commit_all, get_run_stamps, run_command, write_images, write_study

from sportsbench.demo.motions import write_motions

pytestmark = pytest.mark.slow
OPTIONS = ("--seeds", "1", "--epochs", "1", "--image-size", "32")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    source, wheels = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheels")
    listed = run_command("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0")
    existing = [name for name in listed if (ROOT / name).is_file()]
    subprocess.run(["cp", "--parents", *existing, source], cwd=ROOT, check=True)
    run_command("git", "init", cwd=source)
    commit_all(source)
    run_command("uv", "build", "--wheel", "--out-dir", wheels, source)
    return {"wheel": next(wheels.glob("*.whl")), "git": f"git+{source.as_uri()}"}


@pytest.mark.parametrize("python_version", ["3.14", "3.15"])
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_installed_package_runs_studies(kind, python_version, packages, tmp_path):
    home, environment = tmp_path / "études de sport", tmp_path / "environment"
    run_command("uv", "venv", "--python", python_version, environment, cwd=tmp_path)
    run_command("uv", "pip", "install", "--python", environment, packages[kind], cwd=tmp_path)
    python, command = environment / "bin/python", environment / "bin/sportsbench"
    write_images(home / "images")
    write_motions(home / "clips", 8)

    def run(*arguments, **options):
        return run_command(*arguments, **{"cwd": home, "PYTHONPATH": str(ROOT / "tests")} | options)

    location = run(python, "-c", "import sportsbench; print(sportsbench.__file__)")
    assert location.startswith(f"{environment}/lib/python{python_version}/")
    for data, model in (("images", "tiny:net"), ("clips", "tiny:sequence")):
        run(command, "run", data, "--out", "résultats 1", "--models", model, *OPTIONS)
        assert (home / "résultats 1/reports" / data / "index.html").exists()

    run(command, "init", project := home / "mon projet")
    assert "already holds" in run(command, "init", project, succeeds=False)
    snakemake = python, "-m", "snakemake", "--cores", "8", "--config"
    has_cec = python_version == "3.14"
    output = run(*snakemake, "study=cec", "--dry-run", cwd=project, succeeds=has_cec)
    assert ("no build for Python 3.15" in output) != has_cec
    if (kind, python_version) == ("wheel", "3.15"):
        write_study(project, data="../images", seeds=[1])
        run(*snakemake, "study=tiny", cwd=project)
        assert len(get_run_stamps(project)) == 2
