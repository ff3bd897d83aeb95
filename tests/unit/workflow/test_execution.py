"""Damaged files are repaired or named, and changing data never reaches a result."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import (
    TINY,
    build_plan,
    create_image,
    get_run_stamps,
    load_test_plan,
    read_files,
    run_study,
    write_study,
)

import sportsbench
from sportsbench.artifacts.tables import read_frame
from sportsbench.data import decoding
from sportsbench.demo.wearables import write_wearables
from sportsbench.utils.errors import UserError
from sportsbench.workflow.execution import build_stage

STUDY = {"models": TINY["models"][:1], "seeds": [1]}
RESULTS = "results/tiny/[mst][apl]*/**/*.csv"
PREDICTIONS = Path("results/tiny/runs/net/seed-1/predictions.csv")


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_predictions_cut_at_a_row_are_restored_and_kept(image_directory, workdir):
    plan = run_study("tables", **STUDY)
    original, tables = PREDICTIONS.read_bytes(), read_files(workdir, RESULTS)
    PREDICTIONS.write_bytes(cut := b"".join(original.splitlines(keepends=True)[:-3]))
    with pytest.raises(UserError, match=r"predictions\.csv is missing, damaged or was edited"):
        sportsbench.api.report(plan.layout.results)
    run_study("tables", **STUDY)
    assert PREDICTIONS.read_bytes() == original
    assert read_files(workdir, RESULTS) == tables
    assert list(read_files(plan.layout.results, "preserved/**/*.csv").values()) == [cut]


def test_any_truncated_file_is_repaired_without_training(image_directory, workdir):
    run_study("tables", **STUDY)
    before, tables = get_run_stamps(), read_files(workdir, RESULTS)
    files = [path for path in sorted(workdir.glob("results/**/*")) if path.is_file()]
    assert len(files) > 30
    for path in files:
        truncate(path)
        run_study(
            "train" if "tables" not in str(path) and path.name != "study.json" else "tables",
            **STUDY,
        )
        assert get_run_stamps() == before, path
    assert read_files(workdir, RESULTS) == tables


def test_run_damaged_in_both_copies_is_set_aside_and_retrained(image_directory):
    plan = run_study("train", **STUDY)
    original, before = PREDICTIONS.read_bytes(), get_run_stamps()
    for path in (PREDICTIONS, plan.runs["net", 1].outputs[0]):
        truncate(path)
    run_study("train", **STUDY)
    assert get_run_stamps() != before
    assert PREDICTIONS.read_bytes() == original
    assert list(plan.layout.results.glob("preserved/**/model.safetensors"))


@pytest.mark.parametrize("damage", [truncate, lambda p: p.write_bytes(bytes(p.stat().st_size))])
@pytest.mark.parametrize("pattern", ["values.bin", "*"])
def test_damaged_cache_is_rebuilt(pattern, damage, image_directory, workdir):
    run_study("train", **STUDY)
    original = PREDICTIONS.read_bytes()
    shutil.rmtree("results")
    for path in filter(Path.is_file, workdir.glob(f"cache/**/{pattern}")):
        damage(path)
    run_study("train", **STUDY)
    assert PREDICTIONS.read_bytes() == original


@pytest.mark.parametrize("during_decoding", [False, True])
def test_source_replaced_after_cleaning_poisons_nothing(
    during_decoding, image_directory, monkeypatch
):
    expected = run_study("train", **STUDY) and PREDICTIONS.read_bytes()
    for directory in ("results", "cache"):
        shutil.rmtree(directory)
    plan, path, decode_samples = (
        load_test_plan(),
        image_directory / "NA/0.png",
        decoding.decode_samples,
    )
    original = path.read_bytes()
    build_stage(plan.stages["clean"], threads=2)

    def decode_replaced(*arguments):
        create_image(999).save(path)
        yield from decode_samples(*arguments)
        path.write_bytes(original)

    with monkeypatch.context() as patch, pytest.raises(UserError, match="changed while"):
        if during_decoding:
            patch.setattr(decoding, "decode_samples", decode_replaced)
        else:
            create_image(999).save(path)
        build_plan(plan, "train")
    path.write_bytes(original)
    run_study("train", **STUDY)
    assert PREDICTIONS.read_bytes() == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: shutil.rmtree(data / "NA"), r"NA/0.png \(file not found\).* and 15 more"),
        (lambda data: (data / "01/3.png").unlink(), r"01/3.png \(file not found\)"),
        (lambda data: truncate(data / "01/3.png"), r"01/3.png \(damaged image"),
    ],
)
def test_vanished_data_stops_the_study_until_allowed(damage, message, image_directory):
    run_study("train", **STUDY)
    before = get_run_stamps()
    damage(image_directory)
    with pytest.raises(UserError, match=message):
        run_study("train", **STUDY)
    assert get_run_stamps() == before
    build_stage(load_test_plan().stages["clean"], threads=2, allow_missing_data=True)
    run_study("train", **STUDY)
    assert get_run_stamps() != before


def test_unmounted_class_link_stops_planning(image_directory, workdir):
    (image_directory / "NA").rename(workdir / "disk")
    (image_directory / "NA").symlink_to(workdir / "disk")
    run_study("train", **STUDY)
    (workdir / "disk").rename(workdir / "unmounted")
    with pytest.raises(UserError, match="NA links to"):
        load_test_plan()


def test_naming_other_data_is_no_loss(image_directory):
    run_study("train", **STUDY)
    run_study("train", **STUDY)  # a finished invocation records where its data lies
    shutil.copytree(image_directory, "fewer", ignore=lambda *_: ["NA"])
    plan = run_study("train", data="fewer", **STUDY)
    assert read_frame(plan.layout.manifest).label.nunique() == 2


def test_vanished_subject_stops_the_study(workdir):
    write_wearables(workdir / "worn", subjects=3, bout_seconds=15, hertz=10)
    study = {"data": None, "models": None, "heart_rate": "worn"}
    run_study("train", **study)
    (workdir / "worn/Protocol/subject102.dat").unlink()
    with pytest.raises(UserError, match=r"subjects .* subject102"):
        run_study("train", **study)


def test_frozen_backbone_is_stored_once_and_pruned_last(image_directory, workdir):
    study = {"models": ["efficientnet_b0", "efficientnet_cica"], "training": {"freeze": True}}
    plan = run_study("train", **study)
    (backbone,) = plan.layout.artifacts.glob("backbones/*")
    run = plan.runs["efficientnet_cica", 2]
    assert (run.directory / "model.safetensors").stat().st_size < backbone.stat().st_size / 5
    stored = read_frame(run.outputs[0])
    for directory in (run.directory, shutil.copytree(run.published_directory, workdir / "copy")):
        predicted = sportsbench.predict(directory, "data/" + stored.id)
        np.testing.assert_allclose(predicted.filter(like="p_"), stored.filter(like="p_"), atol=1e-4)

    run_study("train", models=study["models"], training={"freeze": True, "epochs": 1})
    assert len(sportsbench.prune()) == 4
    assert backbone.exists()
    run_study("train", models=study["models"], training={"epochs": 1, "learning_rate": 1e-4})
    sportsbench.prune()
    assert not backbone.exists()


def test_status_and_prune(image_directory):
    first = run_study("tables", **STUDY).runs["net", 1]
    (first.directory / "notes.txt").write_text("mine")
    write_study(**STUDY, training={"epochs": 1})
    run = sportsbench.status().set_index("stage").loc[first.name]
    assert (run.state, run.reason, run.other_versions) == ("to train", "epochs was 2, is 1", 1)
    assert sportsbench.prune().empty  # the first run is still the published one

    run_study("tables", **STUDY, training={"epochs": 1})
    assert set(sportsbench.status().state) == {"finished"}
    assert sportsbench.prune(dry_run=True).path.tolist() == [str(first.directory)]
    assert first.is_finished
    sportsbench.prune()
    assert [path.name for path in first.directory.iterdir()] == ["notes.txt"]
    assert set(sportsbench.status().state) == {"finished"}


def test_published_run_without_its_artifact_is_kept(image_directory):
    plan = run_study("train", **STUDY)
    original = read_files(PREDICTIONS.parent, "*")
    shutil.rmtree(plan.runs["net", 1].directory)
    run_study("train", **STUDY, training={"epochs": 1})
    (preserved,) = plan.layout.results.glob("preserved/*/runs/net/seed-1")
    assert read_files(preserved, "*") == original
