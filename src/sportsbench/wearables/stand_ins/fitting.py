"""The least-squares fits that the tests share."""

import numpy as np

MAX_KNOTS = 12
BINS_PER_KNOT = 30
AUTOCOVARIANCE_LAGS = (1, 2, 3)


def build_spline_basis(values: np.ndarray) -> np.ndarray:
    """Build the basis of piecewise linear functions of `values`, with knots at its quantiles."""
    knot_count = np.clip(len(values) // BINS_PER_KNOT, 2, MAX_KNOTS)
    knots = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, knot_count).astype(int)])
    return np.column_stack([np.interp(values, knots, row) for row in np.eye(len(knots))])


def compute_residuals(basis: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Regress `targets` on `basis`, and scale the residuals so that their variance is unbiased."""
    coefficients, _, rank, _ = np.linalg.lstsq(basis.T @ basis, basis.T @ targets, rcond=1e-11)
    return (targets - basis @ coefficients) * np.sqrt(len(basis) / max(len(basis) - rank, 1))


def compute_autocovariance(residuals: np.ndarray) -> np.ndarray:
    """Estimate the part of each column's variance that is signal rather than white noise."""
    products = [(residuals[lag:] * residuals[:-lag]).sum(axis=0) for lag in AUTOCOVARIANCE_LAGS]
    return np.max(products, axis=0) / len(residuals)
