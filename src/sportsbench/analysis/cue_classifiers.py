"""Two fast classifiers with equal class priors, whose cost is linear in the number of samples.

Each takes training features, their class indices from 0 with none skipped, and test features, and
returns a class index for each test sample. Neither has a setting to tune.
"""

import numpy as np

FERN_COUNT = 48
MAX_FERN_DEPTH = 8
SHRINKAGE = 0.05  # of the mean variance, added to the diagonal of the covariance
MIN_RIDGE = 1.0  # in squared grey levels


def predict_with_ferns(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Classify by a few features, with histograms over random axis-aligned partitions."""
    generator = np.random.default_rng(0)
    class_sizes = np.bincount(labels)
    class_count = len(class_sizes)
    weights = 1 / class_sizes[labels]
    depth = min(MAX_FERN_DEPTH, len(train).bit_length())
    columns = generator.integers(train.shape[1], size=(FERN_COUNT, depth))
    thresholds = np.zeros(columns.shape)
    for index, values in enumerate(train.T):
        is_selected = columns == index
        thresholds[is_selected] = _draw_thresholds(values, weights, is_selected.sum(), generator)
    bit_values = 2 ** np.arange(depth)
    scores = np.zeros((len(test), class_count))
    for fern_columns, fern_thresholds in zip(columns, thresholds, strict=True):
        train_leaves, test_leaves = (
            (features[:, fern_columns] > fern_thresholds) @ bit_values for features in (train, test)
        )
        histogram = np.bincount(
            train_leaves * class_count + labels, weights, minlength=2**depth * class_count
        ).reshape(-1, class_count)
        posteriors = histogram / (histogram.sum(axis=1, keepdims=True) + weights.min())
        scores += posteriors[test_leaves]
    return scores.argmax(axis=1)


def _draw_thresholds(
    values: np.ndarray, weights: np.ndarray, count: int, generator: np.random.Generator
) -> np.ndarray:
    """Draw midpoints of two values: half of the time by their `weights`, and else uniformly."""
    distinct_values, indices = np.unique(values, return_inverse=True)
    probabilities = (np.bincount(indices, weights) / weights.sum() + 1 / len(distinct_values)) / 2
    return generator.choice(distinct_values, (2, count), p=probabilities).mean(axis=0)


def predict_with_discriminant(
    train: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Classify by pixel values, with linear discriminant analysis and a shrunk covariance."""
    means = np.stack(
        [train[labels == index].mean(axis=0, dtype=np.float32) for index in range(labels.max() + 1)]
    )
    residuals = (train - means[labels]) / np.float32(len(train) ** 0.5)
    center = means.mean(axis=0)
    offsets = (means - center).T.astype(np.float64)
    sample_count, feature_count = residuals.shape
    is_wide = sample_count < feature_count
    gram = (residuals @ residuals.T if is_wide else residuals.T @ residuals).astype(np.float64)
    ridge = MIN_RIDGE + SHRINKAGE * gram.trace() / feature_count
    gram += ridge * np.eye(len(gram))
    if is_wide:  # the Woodbury identity, which solves the smaller system
        weights = (offsets - residuals.T @ np.linalg.solve(gram, residuals @ offsets)) / ridge
    else:
        weights = np.linalg.solve(gram, offsets)
    scores = (test - center) @ weights - (offsets * weights).sum(axis=0) / 2
    return scores.argmax(axis=1)
