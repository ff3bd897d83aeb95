"""Refuse a data set of which cleaning rejects a whole class, or a large share of the samples."""

from pathlib import Path

import pandas as pd

from sportsbench.data.layouts.layout import is_large_share, quote_names
from sportsbench.utils.errors import UserError

MIN_UNUSABLE_COUNT = 10  # a small data set may have a few, unless they are half of it
REMEDY = "Restore or remove them, or go on without them: `sportsbench run --allow-missing-data`"


def require_every_class(samples: pd.DataFrame, is_expected: pd.Series, path: Path) -> None:
    """Raise if a class has samples that `is_expected` marks, but no usable sample."""
    lost = samples[is_expected & ~samples.label.isin(samples.label[samples.reason == ""])]
    if len(lost):
        raise UserError(
            f"{path} has no usable sample of the classes {quote_names(set(lost.label))}"
            f"{describe_reasons(lost)}. {REMEDY}, or name the classes to keep in `subset.classes`"
        )


def require_usable_share(samples: pd.DataFrame, path: Path) -> None:
    """Raise if a large share of `samples` has a `reason`."""
    lost = samples[samples.reason != ""]
    is_many = len(lost) >= MIN_UNUSABLE_COUNT or 2 * len(lost) >= len(samples)
    if is_many and is_large_share(len(lost), len(samples)):
        raise UserError(
            f"{len(lost):,} of the {len(samples):,} samples in {path} are unusable, including "
            f"{quote_names(lost.id.tolist())}{describe_reasons(lost)}. {REMEDY}"
        )


def describe_reasons(samples: pd.DataFrame) -> str:
    """Return a clause for each of the most frequent reasons, to be appended to a message."""
    reasons = samples.reason[samples.reason != ""].value_counts().head(3)
    return "".join(f"; {count} ignored: {reason}" for reason, count in reasons.items())
