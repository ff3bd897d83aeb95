"""Classes that models confuse, and the effect of confusions on routing by kind of sport."""

import numpy as np
import pandas as pd

from sportsbench.analysis.metrics import compute_confusion_matrix
from sportsbench.config.sections import Route

MAX_CONFUSED_PAIRS = 3


def find_most_confused(validation: pd.DataFrame) -> list[tuple[str, str]]:
    """The class pairs with the most confusions in `validation`, relative to their joint support."""
    matrix = compute_confusion_matrix(validation)
    counts = matrix.to_numpy()
    support = counts.sum(axis=1)
    rates = np.triu(counts + counts.T, 1) / np.maximum(support[:, None] + support, 1)
    top_indices = np.argsort(-rates, axis=None, kind="stable")[:MAX_CONFUSED_PAIRS]
    pairs = zip(*np.unravel_index(top_indices, rates.shape), strict=True)
    return [
        (matrix.index[row], matrix.index[column]) for row, column in pairs if rates[row, column]
    ]


def compute_routing_scores(
    predictions: pd.DataFrame, routes: tuple[Route, ...]
) -> dict[str, float]:
    """The fractions of `predictions` that have their label's route, and that have a lower rank."""
    names = {label: route.name for route in routes for label in route.classes}
    ranks = {label: route.rank for route in routes for label in route.classes}
    is_same_route = predictions.predicted.map(names) == predictions.label.map(names)
    is_lower_rank = predictions.predicted.map(ranks) < predictions.label.map(ranks)
    return {"agreement": float(is_same_route.mean()), "under_routing": float(is_lower_rank.mean())}
