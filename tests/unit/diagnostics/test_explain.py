"""Embeddings and Grad-CAM maps of a stored run."""

import numpy as np
from support import ROOT

from sportsbench.artifacts.tables import read_frame
from sportsbench.diagnostics.explain import write_explanations

RUN_DIRECTORY = ROOT / "tests/fixtures/format-1-run"


def test_write_explanations(image_directory, workdir):
    write_explanations(image_directory, {"net": RUN_DIRECTORY}, workdir, threads=2)
    embeddings = read_frame(workdir / "embeddings.csv")
    assert embeddings.id.tolist() == read_frame(RUN_DIRECTORY / "predictions.csv").id.tolist()
    assert (embeddings[["x", "y"]].std() > 0).all()
    example_count = len(read_frame(workdir / "examples.csv"))
    with np.load(workdir / "grad_cam.npz") as arrays:
        assert len(arrays) == 2 * example_count > 0
        for index in range(example_count):
            assert arrays[f"picture {index}"].shape == (32, 32, 3)
            assert arrays[f"net/{index}"].shape == (15, 15)
