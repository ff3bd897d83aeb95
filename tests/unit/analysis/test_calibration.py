"""Temperature scaling, calibration error and likely label errors."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from sportsbench.analysis.calibration import (
    compute_calibration_error,
    compute_confidences,
    compute_reliability,
    find_likely_mislabelled,
    fit_temperature,
)

CLASSES = np.array(list("abc"))


def create_predictions(probabilities, labels):
    table = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in CLASSES])
    return table.assign(
        id=np.arange(len(labels)),
        label=CLASSES[labels],
        predicted=CLASSES[np.argmax(probabilities, axis=1)],
    )


def create_miscalibrated_predictions(temperature, seed=0):
    generator = np.random.default_rng(seed)
    logits = generator.normal(0, 2, (5000, 3))
    labels = (logits + generator.gumbel(size=logits.shape)).argmax(1)
    return create_predictions(softmax(temperature * logits, 1), labels)


@pytest.mark.parametrize("true_temperature", [0.4, 3])
def test_fitted_temperature_calibrates_held_out_data(true_temperature):
    temperature = fit_temperature(create_miscalibrated_predictions(true_temperature))
    assert temperature == pytest.approx(true_temperature, rel=0.06)
    held_out = create_miscalibrated_predictions(true_temperature, seed=1)
    assert compute_calibration_error(compute_reliability(held_out)) > 0.1
    assert compute_calibration_error(compute_reliability(held_out, temperature)) < 0.025


def test_label_smoothing_bounds_confidence_without_errors():
    predictions = create_predictions([[0.6, 0.2, 0.2]] * 8, [0] * 8)
    confidences = compute_confidences(predictions, fit_temperature(predictions))
    assert confidences[0] == pytest.approx(0.9, abs=1e-3)


def test_calibration_error_reference_value():
    predictions = create_predictions([[0.9, 0.1, 0]] * 3 + [[0.5, 0.3, 0.2]], [0, 0, 1, 0])
    expected = (3 * abs(0.9 - 2 / 3) + abs(0.5 - 1)) / 4
    assert compute_calibration_error(compute_reliability(predictions)) == pytest.approx(expected)


def test_mislabelled_requires_unanimous_confident_runs():
    confident_a = [0.98, 0.01, 0.01]
    confident_b = [0.01, 0.98, 0.01]
    uncertain_b = [0.3, 0.6, 0.1]
    runs = (
        [confident_b, confident_b, uncertain_b, confident_a],
        [confident_b, confident_a, uncertain_b, confident_a],
    )
    candidates = find_likely_mislabelled([(create_predictions(run, [0] * 4), 1) for run in runs])
    assert candidates[["id", "suggested", "runs"]].to_numpy().tolist() == [[0, "b", 2]]
