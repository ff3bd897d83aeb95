"""`sportsbench inspect`, and its effect on a later or an earlier `run`."""

import shutil
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw
from support import (
    ROOT,
    TINY,
    build_plan,
    create_image,
    load_test_plan,
    read_files,
    run_command,
    run_study,
    write_images,
    write_study,
)

import sportsbench
from sportsbench.artifacts.tables import read_frame
from sportsbench.cli import main
from sportsbench.config.catalog import BACKBONE
from sportsbench.models.registry import get_backbone_preprocessing
from sportsbench.workflow.inspection.input_settings import BACKBONE_PREPROCESSING
from sportsbench.workflow.preparation import record_source_locations

STUDY = {"models": TINY["models"][1:], "seeds": [1]}


def test_command_finds_a_watermark_and_imports_no_torch(workdir):
    for index in range(100):
        image = create_image(index)
        if index % 2:
            ImageDraw.Draw(image).rectangle((54, 7, 61, 10), "white")
        (directory := Path("data", "ab"[index % 2])).mkdir(parents=True, exist_ok=True)
        image.save(directory / f"{index}.bmp")
    shutil.make_archive("photos", "zip", "data")
    command = [sys.executable, "-X", "importtime", "-m", "sportsbench", "inspect", "photos.zip"]
    output = run_command(*command, "--out", "out", "--seeds", "1,2")
    assert "top right corner alone predicts the label" in output
    assert "training.mask: [0.75, 0, 1, 0.25]" in output
    assert not any(f" {name}\n" in output for name in ("torch", "sklearn"))
    assert len(read_frame(Path("out/results/photos/splits/seed-2.csv"))) == 100
    assert "](figures/network-inputs" not in Path("out/reports/photos/report.md").read_text()

    main_arguments = ["inspect", "photos.zip", "--out", "out", "--seeds", "1"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main([*main_arguments, "--set", "training.mask=[0.75, 0, 1, 0.25]"])
    assert "Possible shortcut" not in Path("out/reports/photos/index.html").read_text()
    assert not Path("out/results/photos/splits/seed-2.csv").exists()


def test_run_reuses_the_stages_and_receives_the_same_pixels(image_directory):
    write_study(**STUDY)
    samples = sportsbench.inspect("studies/tiny.yaml").samples
    written = [np.asarray(Image.open(path)) for path in samples.path]
    plan = load_test_plan()
    finished = {name for name, stage in plan.stages.items() if stage.is_finished}
    assert finished == {"clean", "split/seed-1", "audit"}
    build_plan(plan)
    assert not list(Path().rglob("preserved"))
    assert "Shortcut audit" in Path("reports/tiny/report.md").read_text()
    run = sportsbench.load_run("results/tiny/runs/linear/seed-1")
    decoded = run.decode_samples(image_directory, samples.id)
    np.testing.assert_array_equal(written, [run.crop_sample(sample) for sample in decoded])


def test_run_accepts_files_deleted_after_an_inspection(image_directory):
    write_study(**STUDY)
    sportsbench.inspect("studies/tiny.yaml")
    (image_directory / "01/0.png").unlink()
    plan = build_plan(load_test_plan(), "train")
    assert len(read_frame(plan.layout.manifest)) == 59
    record_source_locations(plan)  # as every invocation does when it ends
    (image_directory / "01/1.png").unlink()
    with pytest.raises(sportsbench.UserError, match="samples of the previous results"):
        build_plan(load_test_plan(), "train")


def test_finished_study_is_unchanged(image_directory):
    run_study(**STUDY)
    before = read_files(Path(), "re*/tiny/**/*.[cjhm]*")
    (image_directory / "01/0.png").unlink()
    inspection = sportsbench.inspect("studies/tiny.yaml")
    assert read_files(Path(), "re*/tiny/**/*.[cjhm]*") == before
    assert inspection.report == Path("reports/tiny-inspection/index.html").resolve()
    assert inspection.classes.samples.tolist() == [19, 20, 20]


def test_results_of_format_1_are_unchanged(workdir):
    results = shutil.copytree(ROOT / "tests/fixtures/format-1/results/images", "out/results/images")
    before = sorted(Path(results).rglob("*"))
    inspection = sportsbench.inspect(write_images(Path("images"), count=4), "out", seeds=[1])
    assert inspection.report.parent.name == "images-inspection"
    assert sorted(Path(results).rglob("*")) == before


def test_leak_of_a_given_split(workdir):
    write_images(Path("data/train"), count=6)
    write_images(Path("data/test"), count=2, first_seed=1)
    shutil.copy("data/test/01/0.png", "data/train/01/copy.png")
    inspection = sportsbench.inspect("data", seeds=[1])
    assert "1 of 6 test images (16.7%) have a relative in training" in inspection.summary


def test_data_without_a_valid_split(workdir, capsys):
    write_images(Path("data"), count=3)
    assert len(sportsbench.inspect("data", seeds=[1]).splits) == 9
    shutil.copy("data/01/0.png", "data/01/1.png")
    with pytest.raises(SystemExit, match=r"^1$"):
        main(["inspect", "data", "--seeds", "1"])
    output = capsys.readouterr()
    assert "2 images are related to another and form 1 group" in output.out
    assert "'01' has 2" in output.err
    assert "cannot be split" in Path("sportsbench-out/reports/data/index.html").read_text()
    assert Path("sportsbench-out/reports/data/figures/related-samples.png").exists()
    assert not list(Path("sportsbench-out/results/data").glob("[st]*/*.csv"))


def test_single_image(workdir):
    image = Image.new("RGB", (300, 100), "blue")
    image.paste("red", (100, 0, 200, 100))
    image.save("Flag.PNG")
    inspection = sportsbench.inspect("Flag.PNG", image_size=32)
    assert "PNG, 300 × 100 pixels" in inspection.summary
    pixels = np.asarray(Image.open(inspection.samples.path[0]))
    np.testing.assert_allclose(pixels, np.full((32, 32, 3), (255, 0, 0)), atol=2)


def test_single_video(workdir):
    with av.open("fade.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=64, height=48)
        for level in (40, 100, 160, 220):
            pixels = np.full((48, 64, 3), level, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    (path,) = sportsbench.inspect("fade.mp4", image_size=16, frames=4).samples.path
    levels = np.asarray(Image.open(path)).reshape(16, 4, 16, 3).mean(axis=(0, 2, 3))
    np.testing.assert_allclose(levels, [40, 100, 160, 220], atol=5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["text.jpg"], "text.jpg: not an image"),
        (["text.jpg", "--task", "heart-rate"], "sportsbench run DATA --task heart-rate"),
        (["worn.yaml"], "worn.yaml has no `data`"),
    ],
)
def test_unsupported_input(arguments, message, workdir):
    Path("text.jpg").write_text("text")
    Path("worn.yaml").write_text("heart_rate: {data: {synthetic: wearables}}\n")
    with pytest.raises(SystemExit, match=message):
        main(["inspect", *arguments])


def test_default_preprocessing_is_the_backbones():
    expected = get_backbone_preprocessing(BACKBONE, {})
    assert BACKBONE_PREPROCESSING.model_dump(exclude_unset=True) == expected
