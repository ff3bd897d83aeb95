"""Merge all relations into groups, and give up the inferred ones that leave no possible split."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sportsbench.data.related.components import join_equal_keys
from sportsbench.data.related.structure import get_name_keys, get_sequence_keys
from sportsbench.data.related.templates import (
    cluster_foregrounds,
    has_plain_background,
    has_shared_background,
)

MAX_CLASS_SHARE = 0.9
MIN_TEMPLATE_SIZE = 8
# The first value keeps neighboring frames together. No correlation reaches the last.
FOREGROUND_CORRELATIONS = (0.5, 0.75, 0.9, 0.97, 2)


def group_samples(
    samples: pd.DataFrame, appearances: Mapping[str, np.ndarray], has_clips: bool, tie_similar: bool
) -> pd.DataFrame:
    """Group the usable samples.

    Args:
        samples: Their `id`, `file`, `file_hash`, `sha256`, `label`, `split`, the label sheet's
            `group`, the `identity` of their pixels, and their `cluster` and
            `strict_cluster` by content.
        appearances: The thumbnail of each `sha256`.
        has_clips: Whether the samples are clips rather than images.
        tie_similar: Whether similar pixels may relate samples.

    Returns:
        The manifest's columns `group`, `copy_of`, `grouped_by` and `template`, and
        `inferred_group`, which disregards the label sheet's groups.
    """
    keys = pd.DataFrame(
        {
            "identity": samples.identity,
            "content": samples.cluster,
            "directory": None,
            "name": get_name_keys(samples, has_clips),
            "sheet": samples.group.where(samples.group != ""),
            "file": samples.file_hash if has_clips else None,
        }
    )
    if tie_similar and not has_clips:
        keys["directory"] = get_sequence_keys(samples, appearances)
    # A clip's directory is better evidence than a shared background, but worse than a copy.
    keys["directory"] = _drop_subcategories(samples, keys.drop(columns="content"))
    templates = _divide_templates(samples, keys, appearances, has_clips)
    keys["directory"] = _drop_subcategories(samples, keys)
    keys["content"] = join_equal_keys(keys[["identity", "content"]])
    del keys["identity"]
    is_shared = keys.apply(lambda column: column.notna() & column.duplicated(keep=False))
    causes = [" ".join(keys.columns[row]) for row in np.unique(is_shared, axis=0)]
    # Clips that share a frame may still show different strokes, so only equal ones are copies.
    copy_keys = samples.identity if has_clips else keys.content
    first_copies = samples.id.groupby(copy_keys).transform("first")
    return pd.DataFrame(
        {
            "group": _name_groups(samples, join_equal_keys(keys)),
            "inferred_group": join_equal_keys(keys.drop(columns="sheet")),
            "copy_of": first_copies.where(copy_keys.duplicated(keep=False), ""),
            "grouped_by": np.array(causes)[np.unique(is_shared, axis=0, return_inverse=True)[1]],
            "template": templates,
        }
    )


def _divide_templates(
    samples: pd.DataFrame,
    keys: pd.DataFrame,
    appearances: Mapping[str, np.ndarray],
    has_clips: bool,
) -> pd.Series:
    """Divide, in place, each `content` cluster that prevents a split; return the `template` names.

    The cluster first loses its weakest pairs. What still prevents a split is then clustered by its
    foreground, at ever higher correlations.
    """
    min_size = 2 if has_clips else MIN_TEMPLATE_SIZE
    is_candidate = keys.content.groupby(keys.content).transform("size") >= min_size

    def find_blocking_clusters() -> pd.Series:
        is_blocking = _find_blocking_samples(samples, join_equal_keys(keys))
        return is_candidate & keys.content.isin(keys.content[is_blocking])

    original_clusters = keys.content.copy()
    is_blocking = find_blocking_clusters()
    keys.loc[is_blocking, "content"] = samples.strict_cluster + keys.content.max() + 1
    for min_correlation in FOREGROUND_CORRELATIONS:
        if not is_blocking.any():
            break
        is_blocking = find_blocking_clusters()
        chained = samples[samples.strict_cluster.isin(samples.strict_cluster[is_blocking])]
        for _, members in chained.sort_values("sha256").groupby("strict_cluster"):
            pixels = np.stack([appearances[sha256] for sha256 in members.sha256])
            if _may_divide(members.label, pixels, min_correlation):
                clusters = pd.Series(cluster_foregrounds(pixels, min_correlation), members.index)
                index = members.index[is_blocking[members.index]]
                keys.loc[index, "content"] = clusters + keys.content.max() + 1
    is_divided = keys.content.groupby(original_clusters).transform("nunique") > 1
    return samples.id.groupby(original_clusters).transform("first").where(is_divided, "")


def _may_divide(labels: pd.Series, appearances: np.ndarray, min_correlation: float) -> bool:
    """Return whether a cluster looks like a template rather than like one capture.

    Photographs of one class may be the frames of one video, or edited copies of one photograph.
    """
    if len(labels) < MIN_TEMPLATE_SIZE:
        return False
    if labels.nunique() > 1 or has_plain_background(appearances):
        return True
    return min_correlation == FOREGROUND_CORRELATIONS[0] and has_shared_background(appearances)


def _drop_subcategories(samples: pd.DataFrame, keys: pd.DataFrame) -> pd.Series:
    """Return the `directory` keys, less those of the groups that prevent a split."""
    is_blocking = _find_blocking_samples(samples, join_equal_keys(keys))
    return keys.directory.mask(keys.directory.isin(keys.directory[is_blocking]))


def _find_blocking_samples(samples: pd.DataFrame, groups: pd.Series) -> pd.Series:
    """Return whether each sample's class has too few groups, or lies almost wholly in its group.

    In a given split, a group that reaches beyond training is lost to it, and does not count.
    """
    given_splits = set(samples.split) - {""}
    is_drawn = samples.split.isin(["", "train"])
    is_available = is_drawn.groupby(groups).transform("all")
    min_group_count = 3 if not given_splits else 1 if {"val", "test"} <= given_splits else 2
    group_counts = groups.where(is_available).groupby(samples.label).transform("nunique")
    class_sizes = is_drawn.groupby(samples.label).transform("sum")
    shares = is_drawn.groupby([samples.label, groups]).transform("sum") / class_sizes
    is_dominant = (shares > MAX_CLASS_SHARE) & (~is_available | (min_group_count > 1))
    return is_drawn & ((group_counts < min_group_count) | is_dominant)


def _name_groups(samples: pd.DataFrame, components: pd.Series) -> pd.Series:
    """Name each component after its first label-sheet group, or else after its first file."""
    candidates = pd.DataFrame(
        {
            "component": components,
            "is_unnamed": samples.group == "",
            "name": samples.group.where(samples.group != "", samples.file),
        }
    )
    names = candidates.sort_values(["is_unnamed", "name"]).drop_duplicates("component")
    return components.map(names.set_index("component").name)
