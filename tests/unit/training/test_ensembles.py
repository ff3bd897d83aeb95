"""Ensemble runs."""

import numpy as np
from support import TINY, run_study

import sportsbench
from sportsbench.artifacts.tables import read_frame

NET = TINY["models"][0]
LINEAR = TINY["models"][1]
ENSEMBLE = {"name": "both", "ensemble": ["net", "linear"]}


def read_probabilities(plan, model, name="predictions"):
    return (
        read_frame(plan.layout.get_run_directory(model, 1) / f"{name}.csv")
        .set_index("id")
        .filter(regex="^p_")
    )


def test_ensemble_averages_member_probabilities(image_directory):
    frozen = NET | {"training": {"freeze": True, "mirror": True}}
    plan = run_study(
        models=[frozen, LINEAR, ENSEMBLE], seeds=[1], featured=["both"], efficiency=["both"]
    )
    for name in ("predictions", "validation"):
        mean = (
            read_probabilities(plan, "net", name) + read_probabilities(plan, "linear", name)
        ) / 2
        np.testing.assert_allclose(read_probabilities(plan, "both", name), mean, atol=1e-6)
    expected = read_probabilities(plan, "both")
    reproduced = sportsbench.predict(
        plan.layout.get_run_directory("both", 1), "data/" + expected.index
    )
    np.testing.assert_allclose(reproduced.filter(regex="^p_"), expected, atol=1e-5)
