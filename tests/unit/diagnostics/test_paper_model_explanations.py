"""Every network of the CICA study trains, predicts, and yields embeddings and Grad-CAM maps."""

import numpy as np
import pytest
from support import ROOT, run_study, write_images

from sportsbench.artifacts.tables import read_frame
from sportsbench.config.catalog import BUILT_IN_MODELS
from sportsbench.config.loading import read_study
from sportsbench.config.study import Study

STUDY = Study.parse(read_study(ROOT / "studies/cica.yaml"), "")
NETWORKS = [model.network for model in STUDY.models]


def test_study_covers_built_in_efficientnets():
    assert {name for name in BUILT_IN_MODELS if "efficientnet" in name} <= set(NETWORKS)


@pytest.mark.parametrize(
    "network",
    [
        pytest.param(network, marks=[] if network in BUILT_IN_MODELS else pytest.mark.slow)
        for network in NETWORKS
    ],
)
def test_model_train_predict_explain(network, workdir):
    write_images(workdir / "data", count=4)
    image_size = 96 if "inception" in network else 64
    training = {"epochs": 1, "image_size": image_size, "learning_rate": 1e-4}
    plan = run_study("train", models=[network], seeds=[1], featured=[network], training=training)
    predictions = read_frame(plan.layout.get_run_directory(network, 1) / "predictions.csv")
    assert predictions.filter(like="p_").sum(axis=1).tolist() == pytest.approx([1] * 3, abs=1e-5)
    assert len(read_frame(plan.layout.explanations / "embeddings.csv")) == 3
    with np.load(plan.layout.explanations / "grad_cam.npz") as heat_maps:
        assert 1 < len(heat_maps[f"{network}/0"]) <= image_size // 16
