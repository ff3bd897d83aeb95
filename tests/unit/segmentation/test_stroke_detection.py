"""Tests of stroke matching, the stroke filter and segmentation in a study."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from support import create_image, run_study

import sportsbench
from sportsbench.artifacts.tables import read_frame
from sportsbench.demo.motions import write_video
from sportsbench.segmentation.matching import count_matches
from sportsbench.segmentation.stroke_filter import apply_filter, fit_filter
from sportsbench.segmentation.templates import Templates


def test_matching_is_one_to_one():
    def create_spans(*centers):
        return np.add.outer(centers, [-0.5, 0.5])

    assert count_matches(create_spans(1, 1.1, 5), create_spans(1.05, 3)) == 1
    assert count_matches(create_spans(1.15, 1.4), create_spans(1, 1.25)) == 2
    assert (
        count_matches(create_spans(), create_spans(1))
        == count_matches(create_spans(1), create_spans())
        == 0
    )


def test_stroke_filter_matches_ridge_regression():
    motion = np.random.default_rng(0).normal(size=(300, 4))
    centers = np.array([2.0, 7.5])
    padded = np.pad(motion, ((12, 12), (0, 0)))
    windows = np.array([padded[first : first + 25].ravel() for first in range(300)])
    targets = np.exp(-50 * np.subtract.outer(np.arange(300) / 25, centers) ** 2).max(1)
    expected = (
        Ridge(3000, fit_intercept=False).fit(windows, targets - targets.mean()).predict(windows)
    )
    actual = apply_filter(motion, fit_filter([(motion, centers)]))[:, 0]
    np.testing.assert_allclose(actual, expected / np.sqrt(np.mean(expected**2)), atol=1e-9)


def write_rally(path, seed):
    """Write a static video whose top or bottom half flickers at each stroke; return the labels."""
    random = np.random.default_rng(seed)
    frames = np.repeat(np.asarray(create_image(seed))[None], 250, axis=0)
    rows = []
    for index, first in enumerate(20 + 50 * np.arange(4) + random.integers(0, 25, 4)):
        label, half = [("high", np.s_[:24]), ("low", np.s_[24:])][index % 2]
        frames[first + 4 : first + 12 : 2, half] = 255 * (index % 2)
        rows.append(
            (path.name, first / 25, (first + 16) / 25, label, f"match {seed % 3}", f"<{seed % 2}>")
        )
    write_video(path, frames)
    return rows


def write_rallies(directory, count):
    directory.mkdir()
    rows = [row for seed in range(count) for row in write_rally(directory / f"{seed}.mp4", seed)]
    columns = ["path", "start", "end", "label", "group", "scene"]
    pd.DataFrame(rows, columns=columns).to_csv(directory / "labels.csv", index=False)


def test_segmentation_detects_strokes_in_unseen_videos(workdir):
    write_rallies(workdir / "data", 6)
    plan = run_study(
        "tables",
        models=[{"name": "sequence", "architecture": "tiny:sequence"}],
        seeds=[1, 2, 3, 4],
        split={"scheme": "folds", "folds": 4},
        segmentation=True,
        breakdown=["scene"],
        training={"frames": 4},
    )
    assert plan.study.seeds == (1, 2, 3)
    scores = read_frame(plan.layout.get_table_path("segmentation")).groupby("method")[
        ["precision", "recall"]
    ]
    assert (scores.min().loc["dtw"] == 1).all()
    assert (scores.mean().loc["even"] < 0.6).all()
    assert read_frame(plan.layout.get_table_path("breakdown")).set_index(
        "value"
    ).samples.to_dict() == {
        "<0>": 12,
        "<1>": 12,
    }

    truth = np.array([row[1:3] for row in write_rally(workdir / "new.mp4", 9)])
    strokes = sportsbench.predict(
        plan.layout.get_run_directory("sequence", 1), "new.mp4", segment=True
    )
    assert count_matches(strokes[["start", "end"]].to_numpy(), truth) == len(strokes) == 4
    assert set(strokes.predicted) <= {"high", "low"}


def test_mask_hides_strokes_from_segmentation(workdir):
    write_rallies(workdir / "data", 3)
    plan = run_study(
        "tables",
        models=[{"name": "sequence", "architecture": "tiny:sequence"}],
        seeds=[1],
        segmentation=True,
        training={"frames": 4, "mask": [0, 0, 1, 0.7]},
    )
    (path,) = workdir.glob("results/*/segmentation/seed-1.json")
    assert Templates.load(path).mask == ((0, 0, 1, 0.7),)
    # Only the masked half moves in these frames.
    frames = np.repeat(np.asarray(create_image(9))[None], 100, axis=0)
    frames[44:52:2, :16] = 0
    write_video(workdir / "hidden.mp4", frames)
    run = plan.layout.get_run_directory("sequence", 1)
    assert sportsbench.predict(run, "hidden.mp4", segment=True).start.isna().all()
