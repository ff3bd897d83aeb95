"""The contents of a run directory, in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from sportsbench.training.weights import Weights


@dataclass
class RunArtifacts:
    """The result of training.

    Attributes:
        weights: The state dict of the whole network.
        tables: The CSV files, by file stem.
        metadata: The entries of `run.json` that describe the network and its training.
        frozen_names: The keys of `weights` that belong to a frozen backbone.
    """

    weights: Weights
    tables: dict[str, pd.DataFrame]
    metadata: dict[str, Any]
    frozen_names: frozenset[str] = frozenset()


def build_prediction_table(
    samples: pd.DataFrame, logits: Tensor, classes: list[str]
) -> pd.DataFrame:
    """Return `id`, `label`, `predicted` and each `p_<class>` of `samples`, sorted by `id`."""
    probabilities = logits.softmax(1).numpy()
    columns = pd.DataFrame(probabilities, samples.index, [f"p_{label}" for label in classes])
    table = samples[["id", "label"]].assign(predicted=np.take(classes, probabilities.argmax(1)))
    return table.join(columns).sort_values("id")
