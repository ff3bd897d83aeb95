"""Convert HDR and wide-gamut signals, described by ITU-T H.273 code points, to sRGB.

FFmpeg's scaler can do this too, but builds a lookup table for seconds in every new context.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

PQ_TRANSFER = 16
HLG_TRANSFER = 18
BT709_PRIMARIES = 1
BT2020_PRIMARIES = 9
DISPLAY_P3_PRIMARIES = 12
UNSPECIFIED = 2
# The xy chromaticities of red, green and blue.
CHROMATICITIES = {
    BT709_PRIMARIES: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06)),
    BT2020_PRIMARIES: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    DISPLAY_P3_PRIMARIES: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
}
D65_WHITE = (0.3127, 0.329)
REFERENCE_WHITE_NITS = 203
HLG_PEAK_NITS = 1000
PQ_PEAK_NITS = 10_000
TONE_CURVE_KNEE = 0.75  # relative to reference white; brighter light is compressed


@dataclass(frozen=True)
class ColorSpace:
    """A signal's H.273 `primaries` and `transfer` characteristics."""

    primaries: int
    transfer: int

    @property
    def conversion(self) -> str | None:
        """`hdr`, `gamut`, or None if the signal is displayed as it is."""
        if self.transfer in (PQ_TRANSFER, HLG_TRANSFER):
            return "hdr"
        return "gamut" if self.primaries in (BT2020_PRIMARIES, DISPLAY_P3_PRIMARIES) else None

    def convert_to_srgb(self, signal: np.ndarray) -> np.ndarray:
        """Convert a ... x 3 array of non-linear RGB to sRGB, both from 0 to 1."""
        primaries = BT2020_PRIMARIES if self.primaries == UNSPECIFIED else self.primaries
        light = (self._linearize_signal(signal) @ _get_gamut_matrix(primaries).T).clip(0)
        if self.conversion == "hdr":
            light = _compress_highlights(light)
        encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        return encoded.clip(0, 1)

    def _linearize_signal(self, signal: np.ndarray) -> np.ndarray:
        """Return display light, in which reference white is 1."""
        if self.transfer == PQ_TRANSFER:
            return _decode_pq(signal) / REFERENCE_WHITE_NITS
        if self.transfer == HLG_TRANSFER:
            return _decode_hlg(signal) / REFERENCE_WHITE_NITS
        # Other SDR signals are read as sRGB too, so that only the primaries change.
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _decode_pq(signal: np.ndarray) -> np.ndarray:
    """The PQ EOTF of BT.2100, in cd/m²."""
    power = signal ** (1 / 78.84375)
    ratio = (power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)
    return PQ_PEAK_NITS * ratio ** (1 / 0.1593017578125)


def _decode_hlg(signal: np.ndarray) -> np.ndarray:
    """The HLG EOTF of BT.2100, in cd/m², with the system gamma of 1.2."""
    upper_branch = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene_light = np.where(signal <= 0.5, signal**2 / 3, upper_branch)
    luminance = scene_light @ np.array([0.2627, 0.678, 0.0593], np.float32)
    return HLG_PEAK_NITS * luminance[..., None] ** 0.2 * scene_light


def _compress_highlights(light: np.ndarray) -> np.ndarray:
    """Map the brightest channel from above `TONE_CURVE_KNEE` to below 1, keeping the hue."""
    red, green, blue = np.moveaxis(light, -1, 0)
    peak = np.maximum(np.maximum(red, green), blue).clip(TONE_CURVE_KNEE)[..., None]
    excess = peak - TONE_CURVE_KNEE
    headroom = 1 - TONE_CURVE_KNEE
    return light * ((TONE_CURVE_KNEE + headroom * excess / (excess + headroom)) / peak)


@cache
def _get_gamut_matrix(primaries: int) -> np.ndarray:
    """Return the matrix from linear RGB in `primaries` to linear sRGB."""
    source = _compute_xyz_matrix(primaries if primaries in CHROMATICITIES else BT709_PRIMARIES)
    return np.linalg.solve(_compute_xyz_matrix(BT709_PRIMARIES), source).astype(np.float32)


def _compute_xyz_matrix(primaries: int) -> np.ndarray:
    x, y = np.array([*CHROMATICITIES[primaries], D65_WHITE]).T
    xyz = np.array([x, y, 1 - x - y]) / y
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])
