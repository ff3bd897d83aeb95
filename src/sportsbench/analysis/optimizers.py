"""The optimisers' errors on CEC-2017, and their ranks."""

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy
from scipy import stats

from sportsbench.analysis.significance import ALPHA, adjust_holm


def compute_cec_tables(errors: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Summarise the final errors, and test the first method against each of the others.

    Args:
        errors: The `error` of each run by `function`, `method` and `evaluations`.

    Returns:
        The tables `cec` and `cec_ranks`, by name.
    """
    methods = list(errors.method.unique())
    final_rows = errors[errors.evaluations == errors.evaluations.max()]
    final_errors = final_rows.groupby(["function", "method"], sort=False).error
    summary = final_errors.agg(mean="mean", sd="std").reset_index()
    summary["rank"] = summary.groupby("function")["mean"].rank()
    means = summary.pivot(index="function", columns="method", values="mean")[methods]
    ranks = pd.DataFrame({"method": methods, "mean_rank": means.rank(axis=1).mean().to_numpy()})
    if len(methods) > 2 and len(means) > 1:
        ranks["p_friedman"] = stats.friedmanchisquare(*means.to_numpy().T).pvalue
    else:
        ranks["p_friedman"] = np.nan
    comparisons = pd.DataFrame(
        _compare_methods(final_errors, means.index, methods[0], method) for method in methods[1:]
    )
    return {"cec": summary, "cec_ranks": ranks.merge(comparisons, how="left")}


def _compare_methods(
    final_errors: SeriesGroupBy, functions: pd.Index, reference: str, method: str
) -> dict[str, object]:
    """Count the `functions` on which `reference` is significantly better or worse than `method`."""
    p_values = []
    is_lower = np.zeros(len(functions), bool)
    for index, function in enumerate(functions):
        reference_errors = final_errors.get_group((function, reference))
        method_errors = final_errors.get_group((function, method))
        test = stats.mannwhitneyu(reference_errors, method_errors)
        p_values.append(test.pvalue)
        is_lower[index] = test.statistic < len(reference_errors) * len(method_errors) / 2
    is_significant = adjust_holm(p_values) < ALPHA
    return {
        "method": method,
        "wins": sum(is_significant & is_lower),
        "losses": sum(is_significant & ~is_lower),
    }
