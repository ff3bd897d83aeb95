"""Predictions under noise and gain."""

import numpy as np
import pytest
from support import ROOT

from sportsbench.artifacts.tables import read_frame
from sportsbench.diagnostics.robustness import CONDITIONS, measure_robustness, perturb_pixels

RUN_DIRECTORY = ROOT / "tests/fixtures/format-1-run"


def test_perturb_pixels_applies_gain_and_noise():
    rng = np.random.default_rng(0)
    assert perturb_pixels(np.uint8([0, 100, 200]), 0, 1.39, rng).tolist() == [0, 139, 255]
    noisy = perturb_pixels(np.full(10_000, 128, np.uint8), 15, 1, rng)
    assert noisy.mean() == pytest.approx(128, abs=0.5)
    assert noisy.std() == pytest.approx(15, abs=0.5)


def test_unchanged_condition_matches_prediction_file(image_directory):
    table = measure_robustness(image_directory, {("net", 1): RUN_DIRECTORY}, None, threads=2)
    expected = read_frame(RUN_DIRECTORY / "predictions.csv")
    assert len(table) == len(expected) * len(CONDITIONS)
    unchanged = table[table.condition == "unchanged"]
    assert unchanged.id.tolist() == expected.id.tolist()
    assert unchanged.predicted.tolist() == expected.predicted.tolist()
