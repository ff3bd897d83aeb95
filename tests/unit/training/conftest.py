"""A split and a pixel store, built by the library alone."""

from types import SimpleNamespace

import pytest
from support import TINY, write_images

from sportsbench.artifacts.tables import write_frame
from sportsbench.config.sections import Split
from sportsbench.config.settings import Training
from sportsbench.data.cleaning import build_manifest
from sportsbench.data.decoding import decode_manifest, select_distinct_samples
from sportsbench.data.split_samples import DataSplits
from sportsbench.data.splits import draw_split
from sportsbench.data.store import write_store


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """The image `root`, the `settings`, the `splits` and the `store_directory`."""
    directory = tmp_path_factory.mktemp("dataset")
    root = write_images(directory / "data")
    settings = Training(**TINY["training"])
    manifest = build_manifest(root, directory / "hashes.json")
    write_frame(directory / "manifest.csv", manifest)
    write_frame(directory / "split.csv", draw_split(manifest, Split(), 1, 0))
    store_directory = tmp_path_factory.mktemp("store")
    content_hashes = select_distinct_samples(manifest).sha256.tolist()
    write_store(store_directory, content_hashes, decode_manifest(root, manifest, settings, 1))
    splits = DataSplits(directory / "manifest.csv", directory / "split.csv")
    return SimpleNamespace(
        root=root, settings=settings, splits=splits, store_directory=store_directory
    )
