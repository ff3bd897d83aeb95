"""What `sportsbench run` does to its study file. Snakemake's part is tested under integration/."""

import shutil
from pathlib import Path

import pytest
from support import build_plan, load_test_plan, write_images

from sportsbench.config.loading import parse_assignment, read_study
from sportsbench.utils.errors import UserError
from sportsbench.workflow.launch import Launch, RunOptions
from sportsbench.workflow.study_file import LEGACY_HEADER

STUDY_PATH = Path("out/studies/data.yaml")


def launch(*assignments, data="data", exit_status=0, **options):
    """Run the command with a stand-in for Snakemake, and return the study that it was given."""
    options = {"out": Path("out"), "models": ["tiny:net"]} | options
    command = Launch(
        RunOptions(Path(data), overrides=[*map(parse_assignment, assignments)], **options)
    )
    command.run(lambda _: exit_status)
    return command.study


def test_only_a_successful_command_rewrites_the_file(image_directory):
    launch(dry_run=True)
    with pytest.raises(UserError, match="nearest valid one"):
        launch(models=["resnet188"])
    assert not STUDY_PATH.exists()
    launch(training={"epochs": 2})
    text = STUDY_PATH.read_text()
    assert launch(training={"epochs": 1}, dry_run=True).training.epochs == 1
    launch(training={"epochs": 1}, exit_status=1)
    assert STUDY_PATH.read_text() == text
    launch(training={"epochs": 1})
    assert STUDY_PATH.read_text() == text.replace("epochs: 2", "epochs: 1")


def test_omitted_option_returns_to_its_default(image_directory):
    launch("split.scheme=fixed", training={"epochs": 2}, seeds=[1])
    study = launch()
    assert (study.training.epochs, study.split.scheme, len(study.seeds)) == (30, "redrawn", 5)
    assert read_study(STUDY_PATH).keys() == {"data", "models"}


def test_users_edits_and_comments_are_kept(image_directory):
    launch(training={"epochs": 2})
    text = STUDY_PATH.read_text().replace("epochs: 2", "epochs: 7  # mine\n  dropout: 0.1")
    STUDY_PATH.write_text(
        text.replace("- tiny:net", "- {name: 'tiny:net', label: Net}") + "title: 01\n"
    )
    study = launch(training={"epochs": 3}, seeds=[5])
    assert (study.training.epochs, study.training.dropout, study.title) == (3, 0.1, "01")
    assert study.models[0].label == "Net"
    assert "epochs: 7  # mine" in STUDY_PATH.read_text()
    assert read_study(STUDY_PATH)["title"] == "01"
    assert launch(models=None).training.epochs == 7


def test_default_models_do_not_follow_the_hardware(image_directory, monkeypatch):
    monkeypatch.setattr("sportsbench.workflow.launch.check_networks", lambda *_, **__: None)
    monkeypatch.setattr("sportsbench.workflow.launch.count_gpus", lambda: 1)
    with_gpu = launch(models=None)
    launch(models=["tiny:net"])
    monkeypatch.setattr("sportsbench.workflow.launch.count_gpus", lambda: 0)
    assert launch(models=None) == with_gpu
    assert not with_gpu.get_training(with_gpu.models[0]).freeze


def test_file_of_0_3_keeps_its_default_models(image_directory):
    STUDY_PATH.parent.mkdir(parents=True)
    models = "[{name: efficientnet_b0}, {name: dinov2_base, architecture: vit_base_patch14_dinov2}]"
    STUDY_PATH.write_text(
        f"{LEGACY_HEADER}data: {{path: {image_directory}}}\nmodels: {models}\n"
        "training: {epochs: 2}\n"
    )
    study = launch(models=None)
    assert (study.models[1].name, study.training.epochs) == ("dinov2_base", 30)
    with pytest.raises(UserError, match="give another directory"):
        launch(data=write_images(Path("other/data"), count=3))


def test_other_data_of_the_same_name_is_refused(image_directory, monkeypatch, workdir):
    options = {"seeds": [1], "training": {"epochs": 1, "image_size": 16}}
    launch("featured=[]", "efficiency=[]", **options)
    with monkeypatch.context() as patch:
        patch.chdir("out")
        build_plan(load_test_plan("data"), "train")
    other = write_images(workdir / "other/data", first_seed=1)
    with pytest.raises(UserError, match="give another directory"):
        launch(data=other)
    moved = shutil.move(image_directory, workdir / "moved/data")
    with pytest.raises(UserError, match="give another directory"):
        launch(data=other)
    assert launch(data=moved).data.path == moved


def test_study_file_elsewhere_is_extended_and_never_rewritten(image_directory):
    Path("mine.yaml").write_text(text := "data: data\nmodels: [tiny:net]\nseeds: [1]\n")
    study = launch("models.tiny:net.label=Net", data="mine.yaml", models=None)
    assert (study.data.path, study.models[0].label) == (image_directory, "Net")
    assert Path("mine.yaml").read_text() == text
    Path("mine.yaml").write_text(text.replace("[1]", "[2]"))
    assert read_study(Path("out/studies/mine.yaml"))["seeds"] == ["2"]


def test_study_file_in_a_project_runs_there(image_directory):
    launch()
    text = STUDY_PATH.read_text()
    assert launch("seeds=3,4", data=STUDY_PATH, out=None, models=None).seeds == (3, 4)
    assert STUDY_PATH.read_text() == text
    launch(data=shutil.copy(STUDY_PATH, "out/studies/other.yaml"), out=None, models=None)
    assert "other" not in Path("out/config.yaml").read_text()
    assert not Path("sportsbench-out").exists()


def test_link_to_file_without_extension_is_read_by_its_name(image_directory, workdir):
    (workdir / "cache").mkdir()
    (workdir / "cache/3f2a").write_text("path,label\n01/0.png,a\nNA/0.png,b\n")
    (image_directory / "sheet.csv").symlink_to(workdir / "cache/3f2a")
    for _ in range(2):
        assert launch(data="data/sheet.csv").data.path == workdir / "data/sheet.csv"
    shutil.move(shutil.make_archive("packed", "zip", "data"), "cache/9c1b")
    Path("photos.zip").symlink_to("cache/9c1b")
    assert launch(data="photos.zip").data.needs_fetching


def test_reading_options_decide_the_default_models(workdir):
    write_images(workdir / "data", ["a/first", "a/second", "b/first"], 2)
    images = launch(models=None, dry_run=True)
    clips = launch("layout=frames", models=None, dry_run=True)
    assert not any("bilstm" in model.network for model in images.models)
    assert any("bilstm" in model.network for model in clips.models)
