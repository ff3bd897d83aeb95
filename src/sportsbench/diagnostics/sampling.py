"""Deterministic subsets of a prediction table."""

import numpy as np
import pandas as pd

MAX_EXAMPLES_PER_KIND = 6


def select_evenly_spaced(table: pd.DataFrame, max_rows: int) -> pd.DataFrame:
    """Return at most `max_rows` rows at equal intervals, from the first row to the last."""
    return table.iloc[np.unique(np.linspace(0, len(table) - 1, max_rows).round().astype(int))]


def select_examples(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the `id`, `label` and `kind` of the samples that get a Grad-CAM map.

    A `typical` sample has the median confidence of its class. A `failure` is the most confident
    misclassification of its class.
    """
    ranked = predictions.assign(confidence=predictions.filter(regex="^p_").max(axis=1))
    ranked = ranked.sort_values(["confidence", "id"], ascending=[False, True])
    by_class = ranked.groupby("label")
    medians = ranked[by_class.cumcount() == by_class.id.transform("size") // 2]
    typical = select_evenly_spaced(medians.sort_values("label"), MAX_EXAMPLES_PER_KIND)
    errors = ranked[ranked.label != ranked.predicted]
    failures = errors.drop_duplicates("label").head(MAX_EXAMPLES_PER_KIND)
    examples = pd.concat([typical.assign(kind="typical"), failures.assign(kind="failure")])
    return examples[["id", "label", "kind"]]
