import numpy as np
import pandas as pd
import pytest

from sportsbench.config.sections import Split
from sportsbench.data.splits import draw_split
from sportsbench.utils.errors import UserError


def create_manifest(labels, groups=None, split=""):
    ids = [f"{index:04}.jpg" for index in range(len(labels))]
    groups = ids if groups is None else [str(group) for group in groups]
    return pd.DataFrame(
        {"id": ids, "label": labels, "group": groups, "status": "ok", "split": split}
    )


@pytest.mark.parametrize("seed", range(8))
def test_split_is_stratified_and_independent_of_row_order(seed):
    class_sizes = np.random.default_rng(seed).integers(3, 200, 5)
    manifest = create_manifest(np.repeat(list("abcde"), class_sizes))
    assignments = draw_split(manifest, Split(), seed)
    counts = pd.crosstab(assignments.label, assignments.split)[["train", "val", "test"]].to_numpy()
    assert counts.min() >= 1
    assert np.abs(counts - np.outer(class_sizes, [0.7, 0.1, 0.2])).max() <= 2
    assert assignments.equals(draw_split(manifest.sample(frac=1, random_state=seed), Split(), seed))
    assert not assignments.equals(draw_split(manifest, Split(), seed + 1))


@pytest.mark.parametrize("group_count", [3, 4, 60])
def test_multi_class_groups_stay_in_one_split(group_count):
    rng = np.random.default_rng(group_count)
    manifest = create_manifest(rng.choice(list("abc"), 900), rng.integers(group_count, size=900))
    draws = [draw_split(manifest, Split(), seed) for seed in range(6)]
    for assignments in draws:
        assert assignments.groupby("group").split.nunique().max() == 1
        assert pd.crosstab(assignments.label, assignments.split).to_numpy().astype(bool).sum() == 9
    assert len({tuple(assignments.split) for assignments in draws}) > 1


def test_fixed_scheme_ignores_seed():
    manifest = create_manifest(list("ab") * 30)
    settings = Split(scheme="fixed")
    assert draw_split(manifest, settings, 1).equals(draw_split(manifest, settings, 2))


def test_folds_test_every_sample_once():
    manifest = create_manifest(list("ab") * 60, np.arange(120) // 3)
    settings = Split(scheme="folds", folds=4)
    draws = [draw_split(manifest, settings, seed=10 + fold, fold=fold) for fold in range(4)]
    assert (sum(assignments.split == "test" for assignments in draws) == 1).all()
    assert all(set(assignments.split) == {"train", "val", "test"} for assignments in draws)


@pytest.mark.parametrize("held_out", ["test", "val"])
def test_two_way_split_draws_validation_from_training(held_out):
    manifest = create_manifest(list("ab") * 25, split=["train"] * 40 + [held_out] * 10)
    assignments = draw_split(manifest, Split(), 0)
    assert set(assignments.split[:40]) == {"train", "val"}
    assert set(assignments.split[40:]) == {"test"}


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (create_manifest(["big"] * 9 + ["rare"] * 2), "class 'rare' has 2"),
        (
            create_manifest(
                list("ab") * 3, [1, 2, 3, 4, 5, 1], ["train"] * 2 + ["val"] * 2 + ["test"] * 2
            ),
            "group '1'.*`given_split: false`",
        ),
        (
            create_manifest(list("ababc"), split=["train", "train", "val", "val", "test"]),
            "class 'c' has no training",
        ),
    ],
)
def test_infeasible_split_raises(manifest, message):
    with pytest.raises(UserError, match=message):
        draw_split(manifest, Split(), 0)


@pytest.mark.parametrize(
    ("kind", "grouped_by", "ending"),
    [
        ("image", "content", "`tie_similar_images: false` in the study"),
        ("clip", "content, sheet", "`tie_similar_clips: false` in the study"),
        ("image", "sheet", "remove the class"),
        ("image", None, "remove the class"),
    ],
)
def test_too_few_groups_names_content_grouping(kind, grouped_by, ending):
    manifest = create_manifest(list("aaaabbbb"), [0, 1, 2, 2, 3, 3, 3, 4]).assign(kind=kind)
    if grouped_by:
        manifest["grouped_by"] = ["", "", "content", "content", *[grouped_by] * 3, ""]
    with pytest.raises(UserError, match=f"class 'b' has 2.*{ending}$"):
        draw_split(manifest, Split(), 0)
