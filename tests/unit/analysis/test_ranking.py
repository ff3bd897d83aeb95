import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from sportsbench.analysis.ranking import compute_average_precision, compute_roc_auc


@pytest.mark.parametrize("level_count", [1, 2, 10, 10**9])
def test_ranking_metrics_match_scikit_learn_with_ties(level_count):
    generator = np.random.default_rng(level_count)
    for sample_count in (2, 3, 50, 1000):
        is_positive = generator.permutation(sample_count) < generator.integers(1, sample_count)
        scores = generator.integers(level_count, size=sample_count) / level_count
        expected_auc = roc_auc_score(is_positive, scores)
        assert compute_roc_auc(is_positive, scores) == pytest.approx(expected_auc)
        expected_precision = average_precision_score(is_positive, scores)
        assert compute_average_precision(is_positive, scores) == pytest.approx(expected_precision)
