"""Recognize the numbers that devices write in place of a missing sensor value."""

import numpy as np

# These are codes even where a channel holds nothing else, as when its sensor was not worn.
LARGE_CODES = (
    *(sign * (10**digits - 1) for sign in (-1, 1) for digits in (3, 4, 5, 6)),
    *(-999.9, 999.9, -999.99, 999.99, -9999.9, 9999.9, -9999.99, 9999.99),
    *(-(2**15), 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1),
    *(np.finfo(np.float32).min, np.finfo(np.float32).max),
)
SMALL_CODES = (-128, -99, -1, 127, 255)
MIN_RELATIVE_GAP = 0.5
MIN_VALUE_COUNT = 20


def find_invalid_codes(signal: np.ndarray) -> list[float]:
    """List the codes in one subject's float32 `signal` that lie far outside its other values.

    A sensor that saturates at 32767 also has values near it, so its peaks are not codes.
    """
    large_codes = np.array(LARGE_CODES, np.float32)
    is_candidate = np.isin(signal, np.append(large_codes, np.array(SMALL_CODES, np.float32)))
    candidates = np.unique(signal[is_candidate]).tolist()
    if not candidates:
        return []
    others = signal[~is_candidate & ~np.isnan(signal)]
    if not len(others):
        return [code for code in candidates if code in large_codes]
    low, high = float(others.min()), float(others.max())
    codes = []
    for code in candidates:
        is_isolated = max(low - code, code - high) > MIN_RELATIVE_GAP * (high - low)
        if code == -1:
            is_isolated = low >= 0  # a quantity that cannot be negative, such as speed
        # A channel with few distinct values, such as -1, 0 and 1, has gaps by nature.
        if is_isolated and (code in large_codes or len(np.unique(others)) >= MIN_VALUE_COUNT):
            codes.append(code)
    return codes
