"""Class coverage, ratios and randomness of drawn splits, against exhaustive enumeration."""

import shutil
import time
from contextlib import chdir
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from support import ROOT, load_test_plan

from sportsbench.config.sections import Split
from sportsbench.data.partitioning.backtracking import find_covering_assignment
from sportsbench.data.partitioning.problem import Problem
from sportsbench.data.splits import SPLITS, draw_split

SHARES = np.array([0.7, 0.1, 0.2])


def create_manifest(counts, split=""):
    """A manifest with `counts[group][label]` samples."""
    counts = np.asarray(counts)
    groups, labels = np.nonzero(counts)
    groups, labels = np.repeat([groups, labels], counts[groups, labels], axis=1)
    columns = {
        "id": [f"{index:06}.jpg" for index in range(len(groups))],
        "label": [f"c{label}" for label in labels],
        "group": [f"g{group}" for group in groups],
    }
    return pd.DataFrame(columns).assign(status="ok", split=split)


def draw_assignment(counts, seed, fold=0, /, **settings):
    """The index in `SPLITS` of each group."""
    split = draw_split(create_manifest(counts), Split(**settings), seed, fold)
    pairs = set(zip(split.group, split.split, strict=True))
    assert len(pairs) == len(counts)
    return np.array([SPLITS.index(dict(pairs)[f"g{group}"]) for group in range(len(counts))])


def count_samples(counts, assignments, partition_count=3):
    """Sample counts, whose last two axes are the partition and the class."""
    return np.stack([(assignments == k) @ np.asarray(counts) for k in range(partition_count)], -2)


def enumerate_assignments(group_count, partition_count=3):
    return np.indices([partition_count] * group_count).reshape(group_count, -1).T


def create_sparse_counts(seed, group_count, class_count, groups_per_class):
    """Unequal groups, with a class 0 in every group and the others in `groups_per_class`."""
    rng = np.random.default_rng(seed)
    is_present = rng.random((group_count, class_count)).argsort(axis=0) < groups_per_class
    is_present[:, 0] = True
    scales = rng.lognormal(1, 0.8, (group_count, 1))
    return (scales * rng.uniform(0.5, 1.5, is_present.shape) + 1).astype(int) * is_present


def test_rare_class_is_in_every_split_for_every_seed():
    counts = [[4, 3, 3], [2, 2, 1], [1, 1, 1], [4, 3, 0], [3, 3, 0], [3, 3, 0]]
    for seed in range(100):
        assert count_samples(counts, draw_assignment(counts, seed)).all()


@pytest.mark.parametrize("refine_ratios", [False, True])
def test_coverage_equals_exhaustive_search(refine_ratios):
    feasible_count = 0
    for seed in range(24):
        counts = create_sparse_counts(seed, 7 + seed % 3, 6, groups_per_class=3)
        is_feasible = count_samples(counts, enumerate_assignments(len(counts))).all((1, 2)).any()
        actual = count_samples(counts, draw_assignment(counts, seed, refine_ratios=refine_ratios))
        assert actual.all() == is_feasible
        assert actual[0].all()
        assert actual.any(axis=1).all()
        feasible_count += is_feasible
    assert 4 <= feasible_count <= 20


def test_backtracking_equals_exhaustive_search():
    outcomes = set()
    for seed in range(60):
        counts = create_sparse_counts(seed, 7, 3 + seed % 9, groups_per_class=3 + seed % 2)
        problem = Problem(create_manifest(counts), SHARES, [0, 0, 0], seed)
        assignment = find_covering_assignment(problem, [0] * 7)
        is_feasible = count_samples(counts, enumerate_assignments(7)).all((1, 2)).any()
        assert (assignment is not None) == is_feasible
        if assignment:
            order = [int(name[1:]) for name in problem.group_names]
            assert count_samples(counts[order], np.array(assignment)).all()
        outcomes.add(is_feasible)
    assert outcomes == {False, True}


@pytest.mark.parametrize("seed", range(12))
def test_ratios_are_near_the_exhaustive_optimum(seed):
    counts = create_sparse_counts(seed, 7 + seed % 4, 3, groups_per_class=6)
    candidates = count_samples(counts, enumerate_assignments(len(counts)))
    candidates = candidates[candidates.all(axis=(1, 2))]

    def compute_misplaced_share(table):
        return np.abs(table - np.outer(SHARES, counts.sum(0))).sum((-2, -1)) / (2 * counts.sum())

    def compute_overall_error(table):
        return np.abs(table.sum(-1) / counts.sum() - SHARES).max(-1)

    actual = count_samples(counts, draw_assignment(counts, seed))
    for compute_error in (compute_misplaced_share, compute_overall_error):
        assert compute_error(actual) <= compute_error(candidates).min() + 0.05


@pytest.mark.parametrize(
    ("sample_count", "expected"),
    [(3, [1, 1, 1]), (11, [8, 1, 2]), (21, [15, 2, 4]), (51, [36, 5, 10]), (100, [70, 10, 20])],
)
def test_single_samples_are_rounded_to_the_nearest_counts(sample_count, expected):
    for seed in range(3):
        assert np.bincount(draw_assignment([[1]] * sample_count, seed)).tolist() == expected


def test_chained_class_does_not_distort_the_other_class():
    counts = [[170, 0], *[[1, 0]] * 30, *[[0, 1]] * 200]
    actual = count_samples(counts, draw_assignment(counts, 0))
    assert actual[:, 0].tolist() == [170, 10, 20]
    np.testing.assert_allclose(actual[:, 1], [140, 20, 40], atol=1)


def test_seeds_differ_among_groups_of_similar_size():
    counts = [[20 + index % 3, 22 - index % 4] for index in range(8)]
    test_sets = np.array([draw_assignment(counts, seed) == 2 for seed in range(20)])
    assert len(np.unique(test_sets, axis=0)) >= 10
    assert test_sets.any(axis=0).all()


def test_test_probability_does_not_depend_on_group_size():
    # Each of 150 classes is a trial: 10 groups of 10 samples, and 100 single samples.
    counts = np.kron(np.eye(150, dtype=np.int8), np.array([[10]] * 10 + [[1]] * 100, np.int8))
    split = draw_split(create_manifest(counts), Split(), 0)
    is_large = split.groupby("group").id.transform("size") > 1
    np.testing.assert_allclose((split.split == "test").groupby(is_large).mean(), 0.2, atol=0.02)


@pytest.mark.parametrize("refine_ratios", [False, True])
def test_infeasible_coverage_keeps_training_complete(refine_ratios, caplog):
    # Any 3 of the 5 groups share a class, so only a split with 3 groups has all 10 classes.
    counts = np.array([np.isin(range(5), triple) for triple in combinations(range(5), 3)]).T * 2
    actual = count_samples(counts, draw_assignment(counts, 0, refine_ratios=refine_ratios))
    assert (actual == 0).sum(axis=1).tolist() == [0, 4, 4]
    assert "seed 0: the test split lacks 4 of the classes" in caplog.text


def test_unavoidable_absence_falls_on_validation():
    # Any 3 of the first 4 groups share a class, so train and test need 2 of them each.
    counts = np.vstack([1 - np.eye(4, dtype=int), [0] * 4]) * 2
    counts = np.column_stack([counts, [2] * 5])
    for seed in range(3):
        actual = count_samples(counts, draw_assignment(counts, seed))
        assert (actual == 0).sum(axis=1).tolist() == [0, 4, 0]


@pytest.mark.parametrize(("fold_count", "groups_per_class"), [(2, 4), (3, 3), (4, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_every_fold_has_every_class_in_every_split(fold_count, groups_per_class, seed):
    counts = create_planted_counts(seed, groups_per_class, 3, class_count=6)
    settings = {"scheme": "folds", "folds": fold_count, "seed": seed}
    folds = [draw_assignment(counts, fold, fold, **settings) for fold in range(fold_count)]
    assert count_samples(counts, np.array(folds)).all()
    assert (sum(assignment == 2 for assignment in folds) == 1).all()


def create_planted_counts(seed, partition_count, groups_per_partition, class_count):
    """Each class is in exactly one group of each partition of a hidden assignment."""
    rng = np.random.default_rng(seed)
    counts = np.zeros((partition_count, groups_per_partition, class_count), dtype=int)
    for partition in counts:
        groups = rng.integers(groups_per_partition, size=class_count)
        partition[groups, range(class_count)] = rng.integers(1, 6, class_count)
    counts = counts.reshape(-1, class_count)
    return counts[counts.any(axis=1)]


@pytest.mark.parametrize(("groups_per_partition", "class_count"), [(20, 38), (40, 70), (40, 100)])
def test_planted_coverage_is_found(groups_per_partition, class_count):
    for seed in range(3):
        counts = create_planted_counts(seed, 3, groups_per_partition, class_count)
        assert count_samples(counts, draw_assignment(counts, seed)).all()


def test_validation_of_a_given_split_has_every_class():
    counts = np.vstack([create_planted_counts(0, 2, 4, class_count=8), [1] * 8])
    manifest = create_manifest(counts, "train")
    manifest.loc[manifest.index[-8:], "split"] = "test"
    for seed in range(5):
        split = draw_split(manifest, Split(), seed)
        assert split.groupby("split").label.nunique().tolist() == [8, 8, 8]


def test_large_infeasible_instance_ends_quickly():
    rng = np.random.default_rng(0)
    counts = (rng.random((200, 1500)).argsort(axis=0) < 3) * 20
    manifest = create_manifest(counts)
    start = time.process_time()
    split = draw_split(manifest, Split(), 0)
    assert time.process_time() - start < 10
    assert split.label[split.split == "train"].nunique() == 1500


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"refine_ratios": False}, "112000000121002022000000"),
        ({"refine_ratios": False, "scheme": "folds"}, "110002200101000020220000"),
        ({}, "200000102000200210022010"),
    ],
)
def test_assignment_is_reproducible(settings, expected):
    """The values without `refine_ratios` are those of release 0.3.0."""
    counts = [[1 + group * 7 % 11, group * 5 % 4, group % 3] for group in range(24)]
    assert "".join(map(str, draw_assignment(counts, 42, **settings))) == expected


def test_study_begun_by_0_3_0_does_not_refine_unless_stated(tmp_path):
    project = shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "project")
    with chdir(project):
        assert not load_test_plan("clips").study.split.refine_ratios
        assert load_test_plan("clips", set="split.refine_ratios=true").study.split.refine_ratios
        shutil.rmtree("results")
        assert load_test_plan("clips").study.split.refine_ratios
