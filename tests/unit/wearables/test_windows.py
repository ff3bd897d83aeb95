"""Window boundaries and statistics."""

import numpy as np
from pytest import approx

from sportsbench.wearables.recordings import Recording
from sportsbench.wearables.windows import extract_windows


def test_windows_match_reference_loop():
    rng = np.random.default_rng(0)
    time = np.round(3.07 + np.r_[0:370, 400:1000] / 10, 2)
    activity = np.repeat([0, -1, 0, 1], [130, 70, 520, 250])
    heart_rate = np.where(rng.random(970) < 0.1, rng.uniform(60, 180, 970), np.nan)
    heart_rate[200:250] = np.nan
    heart_rate[3] = 0
    signal = np.where(rng.random(970) < 0.05, np.nan, rng.normal(9.8, 1, 970))
    metadata, features = extract_windows(
        Recording("s", time, activity, ["a", "b"], heart_rate, {"v": signal}), 5
    )
    bouts = [(0, 130), (200, 370), (370, 720), (720, 970)]
    starts = [s for low, high in bouts for s in range(low, high - 49, 50) if s != 200]
    assert metadata.time.tolist() == time[starts].tolist()
    for row, start in enumerate(starts):
        beats = heart_rate[start : start + 50]
        values = signal[start : start + 50]
        assert metadata.observed_bpm[row] == approx(beats[beats > 0].mean())
        assert features.iloc[row].tolist() == approx(
            [f(values) for f in (np.nanmean, np.nanstd, np.nanmin, np.nanmax)]
        )
