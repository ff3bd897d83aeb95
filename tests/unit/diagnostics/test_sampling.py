"""The selection of samples for diagnostics."""

import pandas as pd
import pytest

from sportsbench.diagnostics.sampling import select_evenly_spaced, select_examples


@pytest.mark.parametrize(("max_rows", "expected"), [(1, [0]), (3, [0, 2, 4]), (9, [0, 1, 2, 3, 4])])
def test_select_evenly_spaced(max_rows, expected):
    table = pd.DataFrame({"id": range(5)})
    assert select_evenly_spaced(table, max_rows).id.tolist() == expected


def test_select_examples_by_confidence():
    predictions = pd.DataFrame(
        {
            "id": ["a1", "a2", "a3", "b1", "b2", "b3"],
            "label": list("aaabbb"),
            "predicted": list("aaabaa"),
            "p_a": [0.6, 0.9, 0.7, 0.2, 0.95, 0.55],
        }
    )
    predictions["p_b"] = 1 - predictions.p_a
    assert select_examples(predictions).to_numpy().tolist() == [
        ["a3", "a", "typical"],
        ["b1", "b", "typical"],
        ["b2", "b", "failure"],
    ]
