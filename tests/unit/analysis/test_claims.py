import numpy as np
import pytest

from sportsbench.analysis.claims import FAILS, HOLDS, INCONCLUSIVE, NOT_RUN, evaluate_claim
from sportsbench.analysis.significance import Estimate
from sportsbench.config.sections import Claim


@pytest.mark.parametrize(
    ("baseline", "published", "mean", "standard_error", "expected_full", "expected_reduced"),
    [
        ("b", 0.02, 0.021, 0.002, HOLDS, HOLDS),
        ("b", 0.02, 0.008, 0.002, FAILS, HOLDS),
        ("b", 0.02, 0.001, 0.002, FAILS, INCONCLUSIVE),
        ("b", 0.02, 0.010, 0.010, INCONCLUSIVE, INCONCLUSIVE),
        ("b", 0.02, -0.01, 0.002, FAILS, FAILS),
        ("b", -0.02, -0.021, 0.002, HOLDS, HOLDS),
        ("b", 0.02, 0.021, np.nan, INCONCLUSIVE, INCONCLUSIVE),
        ("", 0.94, 0.938, 0.002, HOLDS, INCONCLUSIVE),
        ("", 0.94, 0.920, 0.002, FAILS, INCONCLUSIVE),
        ("", 0.94, 0.920, 0.020, INCONCLUSIVE, INCONCLUSIVE),
    ],
)
def test_claim_verdicts(baseline, published, mean, standard_error, expected_full, expected_reduced):
    claim = Claim(source="", model="a", baseline=baseline, metric="accuracy", value=published)
    estimate = Estimate(mean, standard_error, 4)
    assert evaluate_claim(claim, estimate, is_reduced=False) == expected_full
    assert evaluate_claim(claim, estimate, is_reduced=True) == expected_reduced
    assert evaluate_claim(claim, None, is_reduced=False) == NOT_RUN
