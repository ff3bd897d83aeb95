"""Small data sets and studies, and two ways to run them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from ruamel.yaml import YAML

from sportsbench.workflow.config import Config, load_plan
from sportsbench.workflow.execution import build_stage
from sportsbench.workflow.preparation import synchronize_results
from sportsbench.workflow.publishing import publish_stage
from sportsbench.workflow.reporting import write_report, write_tables

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
}
CLASSES = ("01", "NA", "Écrime")
TINY = {
    "data": "data",
    "models": [
        {"name": "net", "architecture": "tiny:net"},
        {"name": "linear", "architecture": "tiny:linear"},
    ],
    "seeds": [1, 2],
    "training": {
        "epochs": 2,
        "image_size": 32,
        "batch_size": 8,
        "learning_rate": 0.02,
        "pretrained": False,
    },
    "featured": [],
    "efficiency": [],
}


def create_image(seed, tint=0, size=(64, 48)):
    """Smooth random blotches, brighter in the channel `tint`."""
    blotches = np.random.default_rng(seed).integers(0, 170, (6, 8, 3))
    blotches[..., tint % 3] += 60
    return Image.fromarray(blotches.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def create_scene(seed, size=(240, 180)):
    """Random polygons on blotches, which have corners as a photograph does."""
    rng = np.random.default_rng(seed)
    image = create_image(seed, size=size)
    for center in rng.uniform(0, size, (round(size[0] * size[1] / 700), 2)):
        corners = center + rng.uniform(-22, 22, (4, 2))
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), tuple(rng.integers(256, size=3)))
    return image


def write_images(folder, classes=CLASSES, count=20, first_seed=0):
    for tint, label in enumerate(classes):
        (folder / label).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            create_image([first_seed, tint, number], tint).save(folder / label / f"{number}.png")
    return folder


def write_study(folder=Path(), **changes):
    (folder / "studies").mkdir(exist_ok=True)
    study = TINY | changes | {"training": TINY["training"] | changes.get("training", {})}
    YAML().dump({k: v for k, v in study.items() if v is not None}, folder / "studies/tiny.yaml")


def load_test_plan(name="tiny", **config):
    return load_plan(name, Config.parse({"studies": [name], **config}, "config"), ROOT)


def run_study(until="report", **changes):
    """Write the tiny study and build it in this process, which imports torch only once.

    `until` is "train" for the runs and diagnostics, "tables", or "report". What Snakemake would
    schedule is tested with Snakemake itself, under integration/.
    """
    write_study(**changes)
    return build_plan(load_test_plan(), until)


def build_plan(plan, until="report"):
    for stage in synchronize_results(plan).outdated:
        build_stage(stage, threads=2)
        publish_stage(stage)
    if until != "train":
        write_tables(plan.layout, plan.snapshot, plan.report_key)
    if until == "report":
        write_report(plan.layout, plan.report_key)
    return plan


def get_environment(**more):
    """Finds this environment's commands and the tiny models, and reports nothing to DVC."""
    search = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(ROOT / "tests"))))
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    return (
        os.environ
        | {"PYTHONPATH": search, "PATH": path, "DVC_NO_ANALYTICS": "1"}
        | GIT_IDENTITY
        | more
    )


def run_command(*command, cwd=".", succeeds=True, **more):
    """Run a command and return all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=get_environment(**more),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


SNAKEMAKE = ("snakemake", "-s", ROOT / "Snakefile", "--config", "study=tiny", "--cores", "8")


def get_run_stamps(project=Path(), pattern="results/*/runs/*/*/run.json"):
    """Each published run's measured duration, which identifies the job that trained it."""
    return {
        "/".join(path.parts[-3:-1]): json.loads(path.read_bytes())["timings"]["job_seconds"]
        for path in project.glob(pattern)
    }


def list_scheduled_rules(*arguments, cwd="."):
    """The rules that a dry run of the tiny study would execute."""
    output = run_command(*SNAKEMAKE, "--dry-run", *arguments, cwd=cwd)
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


def read_files(folder, pattern):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern)}


def create_project(folder, **changes):
    """A folder made by `sportsbench init`, set to run the tiny study."""
    run_command("sportsbench", "init", folder)
    write_images(folder / "data")
    write_study(folder, **changes)
    (folder / "config.yaml").write_text("studies: [tiny]\nprofile: default\nset: {}\n")
    return folder


def commit_all(folder):
    run_command("git", "add", "--all", cwd=folder)
    run_command("git", "commit", "--message", "test", cwd=folder)
