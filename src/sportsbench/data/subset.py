"""Restrict a data set to some classes, or to a number of samples per class."""

import pandas as pd

from sportsbench.config.sections import Subset
from sportsbench.utils.errors import create_unknown_name_error
from sportsbench.utils.hashing import compute_digest

NOT_IN_SUBSET_REASON = "not in the subset"


def select_classes(samples: pd.DataFrame, subset: Subset) -> None:
    """Set `reason` in place on usable samples outside `subset.classes`, unless that is empty."""
    if not subset.classes:
        return
    is_usable = samples.reason == ""
    labels = set(samples.label[is_usable])
    if unknown := set(subset.classes) - labels:
        raise create_unknown_name_error("class", min(unknown), labels)
    samples.loc[is_usable & ~samples.label.isin(subset.classes), "reason"] = NOT_IN_SUBSET_REASON


def limit_samples_per_class(samples: pd.DataFrame, subset: Subset) -> None:
    """Set `reason` in place on all but `subset.per_class` usable samples of each class.

    Samples are ranked by the hash of their id, which is pseudo-random and reproducible.
    """
    if not subset.per_class:
        return
    usable = samples[samples.reason == ""]
    order = usable.id.map(compute_digest).sort_values().index
    rank = usable.loc[order].groupby("label").cumcount()
    samples.loc[rank.index[rank >= subset.per_class], "reason"] = NOT_IN_SUBSET_REASON
