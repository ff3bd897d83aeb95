"""Estimate linear motion blur and remove it by deconvolution, as docs/video.md describes."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

SHARPNESS_THRESHOLD = 0.3
MIN_BLUR_LENGTH = 4
MAX_BLUR_LENGTH = 40
MIN_SCORE = 10
MAX_ANGLE_DIFFERENCE = 10
NOISE_TO_SIGNAL = 0.02


@dataclass(frozen=True)
class Blur:
    """An estimate of linear motion blur.

    Attributes:
        length: The length of the blur in pixels.
        angle: Its direction in degrees anticlockwise from the horizontal, from the cepstrum.
        radon_angle: A second estimate of `angle`, from the Radon transform of the spectrum.
        score: The robust z-score of the cepstral minimum.
    """

    length: float
    angle: float
    radon_angle: float
    score: float

    @property
    def is_reliable(self) -> bool:
        """Whether `score` exceeds `MIN_SCORE` and the two angles agree."""
        return (
            self.score > MIN_SCORE
            and compute_angle_difference(self.angle, self.radon_angle) <= MAX_ANGLE_DIFFERENCE
        )


def compute_angle_difference(first: float, second: float) -> float:
    """Return the angle, 0 to 90 degrees, between two undirected lines."""
    return abs((first - second + 90) % 180 - 90)


def convert_to_grayscale(image: np.ndarray) -> np.ndarray:
    """Return the BT.601 luma of an RGB image."""
    return image @ np.array([0.299, 0.587, 0.114], dtype=np.float32)


def measure_sharpness(gray: np.ndarray) -> float:
    """Return the Laplacian's variance divided by the image's, which is invariant to contrast."""
    return float(ndimage.laplace(gray).var() / max(gray.var(), 1e-6))


def estimate_blur(gray: np.ndarray) -> Blur:
    """Estimate the blur of a grayscale image from the minimum of its cepstrum."""
    max_radius = min(MAX_BLUR_LENGTH, min(gray.shape) // 4)
    offsets = np.arange(-max_radius - 1, max_radius + 2)
    cepstrum = _compute_cepstrum(gray)[np.ix_(offsets, offsets)]

    distance = np.hypot(offsets[:, None], offsets)
    annulus = (distance >= MIN_BLUR_LENGTH) & (distance <= max_radius)
    row, column = np.unravel_index(np.where(annulus, cepstrum, np.inf).argmin(), annulus.shape)
    median = np.median(cepstrum[annulus])
    robust_std = 1.4826 * np.median(np.abs(cepstrum[annulus] - median))
    neighborhood = np.s_[row - 1 : row + 2, column - 1 : column + 2]
    weights = np.maximum(median - cepstrum[neighborhood], 1e-12) ** 2
    dy, dx = np.add(ndimage.center_of_mass(weights), (offsets[row] - 1, offsets[column] - 1))
    return Blur(
        length=float(np.hypot(dy, dx)),
        angle=float(np.degrees(np.arctan2(-dy, dx)) % 180),
        radon_angle=_estimate_radon_angle(cepstrum, max_radius),
        score=float((median - cepstrum[row, column]) / max(robust_std, 1e-12)),
    )


def _compute_cepstrum(gray: np.ndarray) -> np.ndarray:
    """Return the cepstrum of the central square, with the spectrum's radial mean removed."""
    size = min(gray.shape)
    top, left = ((length - size) // 2 for length in gray.shape)
    square = gray[top : top + size, left : left + size]
    window = np.hanning(size).astype(np.float32)
    spectrum = np.log1p(np.abs(fft.fft2((square - square.mean()) * np.outer(window, window))))
    frequencies = fft.fftfreq(size, 1 / size)
    radius = np.hypot(*np.meshgrid(frequencies, frequencies)).round().astype(int)
    radial_mean = np.bincount(radius.ravel(), spectrum.ravel()) / np.bincount(radius.ravel())
    residual = np.where(radius < size / 2, spectrum - radial_mean[radius], 0)
    return fft.ifft2(residual.astype(np.float32)).real


def _estimate_radon_angle(cepstrum: np.ndarray, max_radius: int) -> float:
    """Return the angle of the spectrum's projection of greatest variance.

    By the projection-slice theorem, that variance is the energy of a line through the cepstrum,
    so no image has to be rotated.
    """
    angles = np.arange(180)
    radii = np.arange(1, max_radius, 0.5)[:, None]
    coordinates = -radii * np.sin(np.radians(angles)), radii * np.cos(np.radians(angles))
    values = ndimage.map_coordinates(cepstrum, np.add(coordinates, max_radius + 1), order=3)
    return float(angles[(values**2).sum(0).argmax()])


def create_blur_kernel(length: float, angle: float) -> np.ndarray:
    """Return a normalized line kernel of `length` pixels at `angle` degrees."""
    radius = int(length / 2) + 2
    dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    parallel = dx * cos - dy * sin
    normal = dx * sin + dy * cos
    line = np.clip(length / 2 + 0.5 - np.abs(parallel), 0, 1) * np.clip(1 - np.abs(normal), 0, 1)
    return (line / line.sum()).astype(np.float32)


def deconvolve_image(image: np.ndarray, blur: Blur) -> np.ndarray:
    """Apply a Wiener filter for `blur`, padding with a linear ramp to prevent ringing."""
    kernel = create_blur_kernel(blur.length, blur.angle)
    height, width = image.shape[:2]
    margin = 2 * len(kernel)
    mean = image.mean((0, 1), dtype=np.float32)
    shape = [fft.next_fast_len(length + 2 * margin, real=True) for length in (height, width)]
    padding = [(margin, shape[0] - height - margin), (margin, shape[1] - width - margin), (0, 0)]
    padded = np.pad(image - mean, padding, mode="linear_ramp")
    padded_kernel = np.pad(kernel, [(0, length - len(kernel)) for length in shape])
    response = fft.rfft2(np.roll(padded_kernel, -(len(kernel) // 2), (0, 1))).real
    gain = response * (1 + NOISE_TO_SIGNAL) / (response**2 + NOISE_TO_SIGNAL)
    restored = fft.irfft2(fft.rfft2(padded, axes=(0, 1)) * gain[..., None], shape, axes=(0, 1))
    cropped = restored[margin : margin + height, margin : margin + width] + mean
    return cropped.clip(0, 255).round().astype(np.uint8)


def find_blur(image: np.ndarray) -> Blur | None:
    """Return the blur of an RGB image, or None if it is small, sharp or not reliably estimated."""
    gray = convert_to_grayscale(image)
    if min(gray.shape) < 8 * MIN_BLUR_LENGTH or measure_sharpness(gray) >= SHARPNESS_THRESHOLD:
        return None
    blur = estimate_blur(gray)
    return blur if blur.is_reliable else None


def deblur_image(image: np.ndarray) -> np.ndarray:
    """Return the deconvolved image, or `image` itself if `find_blur` finds no blur."""
    blur = find_blur(image)
    return deconvolve_image(image, blur) if blur else image
