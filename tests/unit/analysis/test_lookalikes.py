import pandas as pd
import pytest

from sportsbench.analysis.lookalikes import compute_routing_scores, find_most_confused
from sportsbench.config.sections import Route

PREDICTIONS = pd.DataFrame(
    {"label": list("aabbcc"), "predicted": list("abbacb"), "p_a": 0, "p_b": 0, "p_c": 0}
)


def test_routing_scores():
    routes = (
        Route(name="low", rank=0, classes=("a", "b")),
        Route(name="high", rank=1, classes=("c",)),
    )
    expected = {"agreement": 5 / 6, "under_routing": 1 / 6}
    assert compute_routing_scores(PREDICTIONS, routes) == pytest.approx(expected)


def test_most_confused_pairs():
    assert find_most_confused(PREDICTIONS) == [("a", "b"), ("b", "c")]
