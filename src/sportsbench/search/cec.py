"""Benchmark one method on the CEC-2017 functions."""

from functools import partial

import numpy as np
import pandas as pd
from minionpy import CEC2017Functions

from sportsbench.config.sections import Cec
from sportsbench.search.optimizer import minimize

DIMENSION_COUNT = 10
BOUND = 100
CHECKPOINT_COUNT = 30


def compute_errors(function: int, points: np.ndarray) -> np.ndarray:
    """Evaluate function number `function` at `points`, and subtract its global minimum."""
    return np.array(CEC2017Functions(function, DIMENSION_COUNT)(points.tolist())) - 100 * function


def benchmark_method(cec: Cec, method: str) -> pd.DataFrame:
    """Record the error of `method` at evenly spaced evaluation counts, per function and run."""
    checkpoints = np.linspace(0, cec.evaluations, CHECKPOINT_COUNT + 1)[1:]
    evaluation_counts = np.unique(checkpoints.round().clip(1)).astype(int)
    rows = []
    for function in cec.functions:
        for run in range(cec.runs):
            result = minimize(
                partial(compute_errors, function),
                [(-BOUND, BOUND)] * DIMENSION_COUNT,
                method,
                cec.evaluations,
                seed=run,
                population=cec.population,
                vectorized=True,
            )
            for count in evaluation_counts:
                rows.append((method, function, run, count, result.history[count - 1]))
    return pd.DataFrame(rows, columns=["method", "function", "run", "evaluations", "error"])
