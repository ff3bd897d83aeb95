import pandas as pd

from sportsbench.report.formatting import format_ranked_cells


def test_ties_share_highlight():
    scores = [pd.Series(values, dtype=float) for values in ([0.9], [0.900001], [0.8], [0.7], [])]
    cells = format_ranked_cells(scores)
    assert [cell.highlight for cell in cells] == ["best", "best", "second", "", ""]
    cells = format_ranked_cells(scores[2:], lower_is_better=True)
    assert [cell.highlight for cell in cells] == ["", "best", ""]
