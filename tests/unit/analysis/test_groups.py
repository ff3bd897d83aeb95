"""The counts of groups, and the leaks of a random and of a given split."""

import numpy as np
import pandas as pd
import pytest

from sportsbench.analysis.groups import compute_group_table, compute_leak_table


def create_manifest(groups, **columns):
    defaults = {"status": "ok", "reason": "", "split": "", "grouped_by": ""}
    return pd.DataFrame({"group": list(groups), **defaults, **columns})


def test_groups_by_cause_and_size():
    causes = ["content", "content name", "name", "name", "name", ""]
    table = compute_group_table(create_manifest("aaabbc", grouped_by=causes))
    assert table.to_numpy().tolist() == [
        ["content", 2, 1, 0, 1, 0, 0, 3],
        ["name", 4, 2, 1, 1, 0, 0, 3],
        ["any", 5, 2, 1, 1, 0, 0, 3],
    ]


def test_independent_samples_have_no_group_and_no_leak():
    manifest = create_manifest("abc")
    assert compute_group_table(manifest).to_numpy().tolist() == [["any", *[0] * 7]]
    assert compute_leak_table(manifest, (7, 1, 2)).share.tolist() == [0]


def test_random_leak_matches_a_simulation():
    groups = np.repeat(np.arange(12), [1] * 7 + [2, 2, 2, 3, 4])
    generator = np.random.default_rng(0)
    orders = (generator.permutation(groups) for _ in range(4000))
    expected = np.mean([np.isin(order[14:], order[:10]).mean() for order in orders])
    (share,) = compute_leak_table(create_manifest(groups.astype(str)), (5, 2, 3)).share
    assert share == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("held_out", "name"), [("test", "test"), ("val", "validation")])
def test_given_leak_counts_the_removed_relatives(held_out, name):
    manifest = create_manifest(
        "aabcdab",
        split=[*[held_out] * 4, "train", "train", "train"],
        status=[*["ok"] * 5, "ignored", "ignored"],
        reason=[*[""] * 5, f"copy of a {name} image", "damaged image"],
    )
    assert compute_leak_table(manifest, (7, 1, 2)).iloc[1].tolist() == ["given", 2, 4, 0.5]
    legacy_manifest = manifest.drop(columns="grouped_by")
    assert compute_leak_table(legacy_manifest, (7, 1, 2)).split.tolist() == ["random"]
