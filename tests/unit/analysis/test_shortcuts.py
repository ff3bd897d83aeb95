"""The shortcut audit, on generated properties and thumbnails with one planted cue."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from sportsbench.analysis.cue_classifiers import predict_with_discriminant, predict_with_ferns
from sportsbench.analysis.shortcuts import compute_shortcut_table


class Dataset:
    """Independent random groups, each of `group_size` equal samples of one class."""

    def __init__(self, class_sizes, seed=0, group_size=1, split_count=2):
        generator = np.random.default_rng(seed)
        labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
        count = len(labels)
        groups = np.repeat(np.arange(count), group_size)
        self.labels = labels[groups]
        columns = {"id": np.arange(len(groups)), "label": self.labels, "group": groups}
        self.samples = pd.DataFrame(columns).astype(str).assign(copy_of="")
        properties = {
            "format": generator.choice(["JPEG", "PNG"], count),
            **{n: generator.integers(200, 900, count) for n in ("width", "height", "file_bytes")},
            "duration": generator.uniform(1, 3, count),
        }
        self.properties = pd.DataFrame(properties).loc[groups].reset_index(drop=True)
        blocks = generator.integers(0, 200, (count, 8, 8, 3), dtype=np.uint8)
        self.thumbnails = blocks.repeat(4, axis=1).repeat(4, axis=2)[groups]
        self.splits = []
        for _ in range(split_count):
            ranks = pd.Series(generator.random(count)).groupby(labels).rank(pct=True).to_numpy()
            names = np.select([ranks <= 0.7, ranks <= 0.8], ["train", "val"], "test")
            self.splits.append(self.samples[["id"]].assign(split=names[groups]))

    def compute_table(self, mask=None):
        inputs = self.samples, self.properties, self.thumbnails, self.splits
        table = compute_shortcut_table(*inputs, mask)
        return table.set_index((table.region + " " + table.cue).str.strip())


def list_high_cues(table):
    return set(table.index[table.verdict.str.startswith("high")])


@pytest.mark.parametrize(
    ("column", "values", "cue"),
    [
        ("format", ["PNG", "JPEG", "WEBP"], "file format"),
        ("file_bytes", [40_000, 10_000, 90_000], "size"),
        ("duration", [2.0, 1.0, 2.1], "duration"),
    ],
)
def test_planted_property_is_the_only_high_cue(column, values, cue):
    data = Dataset([60, 60, 60])
    data.properties[column] = np.array(values)[data.labels]
    table = data.compute_table()
    assert list_high_cues(table) == {cue}
    assert table.balanced_accuracy[cue] > 0.95
    assert table.chance[cue] == pytest.approx(1 / 3)


def test_aspect_ratio_of_one_class_between_the_others():
    data = Dataset([80, 80])
    data.properties.loc[data.labels == 0, "width"] = data.properties.height
    assert "aspect ratio" in list_high_cues(data.compute_table())


def test_watermark_is_found_until_it_is_masked():
    data = Dataset([100, 100])
    data.thumbnails[data.labels == 1, 27:29, 27:30] += 30
    table = data.compute_table()
    assert table.balanced_accuracy["bottom right corner"] > 0.9
    assert list_high_cues(table) <= {"bottom right corner", "bottom border", "right border"}
    table = data.compute_table(mask=((0.75, 0.75, 1, 1),))
    assert not list_high_cues(table)
    assert table.balanced_accuracy["bottom right corner"] == 0.5


def test_cue_of_one_class_among_many():
    data = Dataset([50] * 20)
    data.properties["format"] = np.where(data.labels == 7, "GIF", data.properties.format)
    row = data.compute_table().loc["file format"]
    assert (row.verdict, row.label) == ("high for one class", "7")
    assert row.label_f1 == pytest.approx(1)


def test_cue_of_a_rare_class():
    data = Dataset([1000, 50])
    data.properties["format"] = np.where(data.labels, "PNG", "JPEG")
    table = data.compute_table()
    assert list_high_cues(table) == {"file format"}
    assert table.balanced_accuracy.drop("file format").between(0.25, 0.75).all()


@pytest.mark.parametrize(
    ("class_sizes", "group_size"), [([5, 5], 1), ([20] * 3, 1), ([100, 10], 1), ([8] * 4, 12)]
)
def test_random_labels_give_no_high_cue(class_sizes, group_size):
    for seed in range(4):
        assert not list_high_cues(Dataset(class_sizes, seed, group_size).compute_table())


def test_perfect_score_on_few_groups_is_inconclusive():
    data = Dataset([5, 5], group_size=20)
    data.properties["format"] = np.where(data.labels, "PNG", "JPEG")
    row = data.compute_table().loc["file format"]
    assert (row.balanced_accuracy, row.verdict) == (1, "inconclusive")


def test_score_comes_from_the_test_set():
    data = Dataset([50, 50], split_count=1)
    is_test = (data.splits[0].split == "test").to_numpy()
    data.properties["format"] = np.where(data.labels ^ is_test, "PNG", "JPEG")
    assert data.compute_table().balanced_accuracy["file format"] == 0


def test_balanced_accuracy_matches_scikit_learn():
    data = Dataset([90, 30, 20], split_count=1)
    train, test = ((data.splits[0].split == name).to_numpy() for name in ("train", "test"))
    durations = data.properties[["duration"]].round(3).to_numpy()
    predicted = predict_with_ferns(durations[train], data.labels[train], durations[test])
    expected = balanced_accuracy_score(data.labels[test], predicted)
    assert data.compute_table().balanced_accuracy["duration"] == pytest.approx(expected)


@pytest.mark.parametrize("sample_count", [30, 300])
def test_discriminant_matches_the_textbook_formula(sample_count):
    generator = np.random.default_rng(0)
    train, test = generator.integers(0, 256, (2, sample_count, 60), dtype=np.uint8)
    labels = np.arange(sample_count) % 3
    means = np.stack([train[labels == label].mean(axis=0) for label in range(3)])
    covariance = np.cov((train - means[labels]).T, bias=True)
    precision = np.linalg.inv(covariance + (1 + 0.05 * covariance.diagonal().mean()) * np.eye(60))
    offsets = test[:, None] - means
    expected = np.einsum("nki,ij,nkj->nk", offsets, precision, offsets).argmin(axis=1)
    np.testing.assert_array_equal(predict_with_discriminant(train, labels, test), expected)
