"""The shortcut audit: how well each cue alone predicts the label on a study's splits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from sportsbench.analysis.cues import REFERENCE_CUE, Cue, iterate_cues
from sportsbench.config.mask import Mask

SHORTCUT_COLUMNS = [
    *("cue", "region", "balanced_accuracy", "sd", "chance", "p_value"),
    *("label", "label_f1", "label_p_value", "verdict"),
]
MIN_SKILL = 0.15  # the fraction of the gap between chance and 1 that a high cue closes
MIN_LABEL_F1 = 0.8
MAX_P_VALUE = 0.05


@dataclass(frozen=True)
class _Fold:
    """The training and test samples of one split.

    Attributes:
        train_rows: Indices of the training samples.
        test_rows: Indices of the test samples.
        classes: The training labels, sorted.
        train_labels: Each training sample's index in `classes`.
        test_labels: Each test sample's index in `classes`.
        effective_sizes: For each tested class index, its number of independent test samples.
    """

    train_rows: np.ndarray
    test_rows: np.ndarray
    classes: pd.Index
    train_labels: np.ndarray
    test_labels: np.ndarray
    effective_sizes: pd.Series

    @classmethod
    def from_split(cls, samples: pd.DataFrame, split: pd.DataFrame) -> Self:
        assignments = samples.id.map(split.set_index("id").split)
        train = samples[assignments == "train"]
        train_labels, classes = pd.factorize(train.label, sort=True)
        test = samples[(assignments == "test") & samples.label.isin(classes)]
        test_labels = classes.get_indexer(pd.Index(test.label))
        unit_sizes = test.groupby([test_labels, test.unit]).size()
        # Kish's effective sample size, with all samples of a unit perfectly correlated.
        sizes = unit_sizes.groupby(level=0).sum() ** 2 / (unit_sizes**2).groupby(level=0).sum()
        rows = train.index.to_numpy(), test.index.to_numpy()
        return cls(*rows, classes, train_labels, test_labels, sizes)


def compute_shortcut_table(
    samples: pd.DataFrame,
    properties: pd.DataFrame,
    thumbnails: np.ndarray,
    splits: Sequence[pd.DataFrame],
    mask: Mask = None,
) -> pd.DataFrame:
    """Fit a classifier to each cue on each split's training samples, and score it on its test set.

    Args:
        samples: The usable rows of the manifest.
        properties: Their file properties, from `data.signatures.load_appearances`.
        thumbnails: Their thumbnails, from the same call.
        splits: The `id` and `split` of each sample, for each seed.
        mask: The rectangles that are hidden from the models.

    Returns:
        `SHORTCUT_COLUMNS`, with one row for each cue and region; see docs/inspect.md.
    """
    samples = samples.assign(unit=_identify_units(samples)).reset_index(drop=True)
    folds = [_Fold.from_split(samples, split) for split in splits]
    table = pd.DataFrame(
        _score_cue(cue, folds) for cue in iterate_cues(properties, thumbnails, mask)
    )
    is_tested = table.cue != REFERENCE_CUE
    p_columns = ["p_value", "label_p_value"]
    table[p_columns] = (table[p_columns] * is_tested.sum()).clip(upper=1)  # Bonferroni
    is_accurate = table.balanced_accuracy >= table.chance + MIN_SKILL * (1 - table.chance)
    has_label = table.label_f1 >= MIN_LABEL_F1
    verdicts = {
        "reference": ~is_tested,
        "high": is_accurate & (table.p_value < MAX_P_VALUE),
        "high for one class": has_label & (table.label_p_value < MAX_P_VALUE),
        "inconclusive": is_accurate,
    }
    table["verdict"] = np.select(list(verdicts.values()), list(verdicts), "low")
    return table[SHORTCUT_COLUMNS]


def _identify_units(samples: pd.DataFrame) -> pd.Series:
    """Name the sets of dependent samples: a group of one class, or else relatives by content."""
    is_single_class = samples.groupby("group").label.transform("nunique") == 1
    relatives = samples.copy_of.where(samples.copy_of != "", samples.id)
    return samples.group.where(is_single_class, relatives)


def _score_cue(cue: Cue, folds: list[_Fold]) -> dict[str, Any]:
    scores = [_score_classes(cue, fold) for fold in folds]
    accuracies = pd.Series([table.recall.mean() for table in scores])
    chance = float(np.mean([1 / len(table) for table in scores]))
    effective_size = np.mean([len(table) ** 2 / (1 / table["size"]).sum() for table in scores])
    by_class = pd.concat(scores).groupby(level=0).mean()
    best = by_class.loc[by_class.f1.idxmax()]
    # One class against the rest is a two-class problem, with the rest's classes weighted equally.
    other_count = max(1, len(by_class) - 1)
    rest_variance = (1 / by_class["size"].drop(best.name)).sum() / other_count**2
    label_p_value = _bound_p_value(
        (best.recall + 1 - best.false_positive_rate) / 2,
        chance=0.5,
        sample_count=4 / (1 / best["size"] + rest_variance),
    )
    return {
        "cue": cue.name,
        "region": cue.region,
        "balanced_accuracy": accuracies.mean(),
        "sd": accuracies.std(),
        "chance": chance,
        "p_value": _bound_p_value(accuracies.mean(), chance, float(effective_size)),
        "label": best.name,
        "label_f1": best.f1,
        "label_p_value": label_p_value * len(by_class),
    }


def _score_classes(cue: Cue, fold: _Fold) -> pd.DataFrame:
    """Score each tested class as if all classes had equally many test samples."""
    predicted = cue.predict(
        cue.features[fold.train_rows], fold.train_labels, cue.features[fold.test_rows]
    )
    tested = fold.effective_sizes.index.to_numpy()
    class_count = len(fold.classes)
    class_sizes = np.bincount(fold.test_labels)
    true_positives = np.bincount(predicted, predicted == fold.test_labels, class_count)
    recall = true_positives[tested] / class_sizes[tested]
    weights = 1 / class_sizes[fold.test_labels]
    predicted_weight = np.bincount(predicted, weights, class_count)[tested]
    columns = {
        "recall": recall,
        "false_positive_rate": (predicted_weight - recall) / max(1, len(tested) - 1),
        "f1": 2 * recall / (1 + predicted_weight),
        "size": fold.effective_sizes.to_numpy(),
    }
    return pd.DataFrame(columns, index=fold.classes[tested])


def _bound_p_value(accuracy: float, chance: float, sample_count: float) -> float:
    """Chernoff's bound on the probability of `accuracy` or more in `sample_count` random guesses.

    By Jensen's inequality it also holds for a mean over seeds whose test sets overlap.
    """
    if accuracy <= chance or chance == 1:
        return 1.0
    outcomes = (accuracy, chance), (1 - accuracy, 1 - chance)
    divergence = sum(rate * math.log(rate / null_rate) for rate, null_rate in outcomes if rate > 0)
    return math.exp(-sample_count * divergence)
