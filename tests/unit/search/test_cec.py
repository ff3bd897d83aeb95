"""The CEC-2017 benchmark and its tables."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import run_study

from sportsbench.analysis.optimizers import compute_cec_tables
from sportsbench.artifacts.tables import read_frame

needs_minionpy = pytest.mark.skipif(not find_spec("minionpy"), reason="minionpy needs Python 3.14")


@needs_minionpy
def test_cec_check_values():
    from sportsbench.search.cec import compute_errors

    origin = np.zeros((1, 10))
    assert_allclose(compute_errors(1, origin) + 100, 29975432515.94005, rtol=1e-12)
    assert_allclose(compute_errors(3, origin) + 300, 1343217.0396465, rtol=1e-12)


def test_cec_ranks():
    levels = {"aso": (1, 1, 5), "so": (2, 2, 2), "random": (3, 3, 3)}
    rows = [
        (method, function, run, 10, 100 * level + run)
        for method, means in levels.items()
        for function, level in enumerate(means)
        for run in range(10)
    ]
    errors = pd.DataFrame(rows, columns=["method", "function", "run", "evaluations", "error"])
    ranks = compute_cec_tables(errors)["cec_ranks"]
    assert_allclose(ranks.mean_rank, [5 / 3, 5 / 3, 8 / 3])
    assert_allclose(ranks.p_friedman, stats.friedmanchisquare(*levels.values()).pvalue)
    assert ranks[["wins", "losses"]].iloc[1:].to_numpy().tolist() == [[2, 1], [2, 1]]


@needs_minionpy
def test_cec_only_study_report(workdir):
    cec = {"methods": ["aso", "de", "random"], "functions": [1, 5], "runs": 3, "evaluations": 90}
    plan = run_study(data=None, models=None, cec=cec)
    assert len(read_frame(plan.layout.get_table_path("cec"))) == 6
    assert "On 2 CEC-2017 functions, ASO" in (plan.layout.reports / "report.md").read_text()
