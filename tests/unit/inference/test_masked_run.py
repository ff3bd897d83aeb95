"""A run's mask reaches its stored and new predictions, and Grad-CAM."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from support import TINY, run_study

import sportsbench
from sportsbench.artifacts.tables import read_frame


@pytest.mark.parametrize("freeze", [False, True])
def test_masked_pixels_do_not_change_predictions(image_directory, freeze):
    training = {"mask": [0.5, 0, 1, 0.5], "freeze": freeze}
    plan = run_study("train", models=TINY["models"][:1], seeds=[1], training=training)
    run = plan.layout.get_run_directory("net", 1)
    stored = read_frame(run / "predictions.csv").head(1)
    path = image_directory / stored.id.item()
    pixels = np.array(Image.open(path))
    pixels[:24, 32:] = 255
    Image.fromarray(pixels).save("overlaid.png")

    table = sportsbench.predict(run, [path, "overlaid.png", pixels], grad_cam="maps")
    expected = stored.filter(regex="^p_").to_numpy().repeat(3, axis=0)
    assert_allclose(table.filter(regex="^p_"), expected, atol=1e-5)
    assert len({overlay.read_bytes() for overlay in Path("maps").iterdir()}) == 1
