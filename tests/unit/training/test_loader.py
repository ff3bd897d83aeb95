"""Batches from a store."""

import numpy as np
import torch

from sportsbench.data.store import Store
from sportsbench.training.loader import BatchLoader

CPU = torch.device("cpu")


def test_resident_store_matches_streamed_store(dataset):
    store = Store(dataset.store_directory)
    loader = BatchLoader(store, None, 4, CPU)
    rows = np.array([5, 0, 59, 7, 7])
    streamed = torch.cat(list(loader.iterate_inputs(rows)))
    loader.resident_values = loader.upload_store()
    store.close()  # any further read of the file fails
    assert torch.equal(torch.cat(list(loader.iterate_inputs(rows))), streamed)
