import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats import contingency_tables

from sportsbench.analysis.significance import adjust_holm, compute_mcnemar_p, compute_paired_t


@pytest.mark.parametrize(
    ("only_first", "only_second", "expected"), [(12, 4, 0.0768127441), (6, 0, 0.03125), (0, 0, 1)]
)
def test_mcnemar_reference_values(only_first, only_second, expected):
    assert compute_mcnemar_p(only_first, only_second) == approx(expected)


def test_mcnemar_matches_statsmodels():
    expected = contingency_tables.mcnemar([[0, 31], [50, 0]]).pvalue
    assert compute_mcnemar_p(31, 50) == approx(expected)


def test_paired_t_reference_values():
    model = np.array([0.94, 0.95, 0.93, 0.96, 0.945])
    baseline = np.array([0.92, 0.94, 0.925, 0.93, 0.93])
    uncorrected = compute_paired_t(model - baseline)
    assert (uncorrected.t_statistic, uncorrected.p_value) == approx((3.719924, 0.020476), abs=1e-6)
    expected_interval = tuple(stats.ttest_rel(model, baseline).confidence_interval())
    assert uncorrected.confidence_interval == approx(expected_interval)
    corrected = compute_paired_t(model - baseline, 2 / 7)
    assert (corrected.t_statistic, corrected.p_value) == approx((2.387034, 0.075410), abs=1e-6)


@pytest.mark.parametrize("differences", [[0.02], [0, 0, 0], [0.95 - 0.93, 0.94 - 0.92, 0.02]])
def test_paired_t_undefined_without_variance(differences):
    estimate = compute_paired_t(differences)
    assert np.isnan([estimate.p_value, *estimate.confidence_interval]).all()


def test_holm_skips_nan():
    adjusted = adjust_holm([0.01, 0.04, np.nan, 0.03, 0.005])
    assert adjusted == approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)
