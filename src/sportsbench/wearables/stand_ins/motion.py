"""Recognize motion that resembles a function of time or activity: cycles and set speeds."""

import numpy as np
import pandas as pd

from sportsbench.wearables.stand_ins.names import has_motion_name, has_setpoint_name

MAX_CYCLE_SECONDS = (20, 130)  # for any name, and for a motion sensor's
MIN_CYCLE_POWER = 0.85  # of the variance
MIN_CYCLE_COUNT = 1.4
MIN_CYCLE_BINS = 30
SPECTRUM_SECONDS = 1200
SPECTRUM_SIZE = 8192


def is_cyclic_motion(bins: pd.DataFrame, name: str) -> bool:
    """Return whether the first subject's channel is a sinusoid too fast to tell the time."""
    seconds = (bins["time"] - bins["time"].iloc[0]).round().astype(int)
    rows = bins[(bins["subject"] == bins["subject"].iloc[0]) & (seconds < SPECTRUM_SECONDS)]
    if len(rows) < MIN_CYCLE_BINS:
        return False
    seconds = seconds[rows.index]
    max_period = min(MAX_CYCLE_SECONDS[has_motion_name(name)], seconds.max() / MIN_CYCLE_COUNT)
    frequencies = np.fft.rfftfreq(SPECTRUM_SIZE)
    nyquist = 0.5 / max(seconds.diff().median(), 1)
    is_fast = (frequencies * max_period >= 1) & (frequencies <= nyquist)
    # An activity may shift the sinusoid and scale it.
    groups = rows.groupby("activity")["value"]
    standardized = ((rows["value"] - groups.transform("mean")) / groups.transform("std")).fillna(0)
    for values in (rows["value"] - rows["value"].mean(), standardized):
        spectrum = np.fft.rfft(np.bincount(seconds, values), SPECTRUM_SIZE)[is_fast]
        peak_power = 2 * np.abs(spectrum).max(initial=0) ** 2 / len(values)
        if peak_power > MIN_CYCLE_POWER * (values @ values):
            return True
    return False


def is_setpoint(bins: pd.DataFrame, name: str) -> bool:
    """Return whether the channel is a machine's set speed or power, and no enumeration."""
    if not has_setpoint_name(name):
        return False
    levels = np.unique(bins["value"])
    is_enumeration = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    quartiles = bins.groupby(["subject", "activity"])["value"].quantile([0.25, 0.75]).unstack()
    return not is_enumeration and bool((quartiles[0.25] == quartiles[0.75]).all())
