import numpy as np
import pytest
from scipy import ndimage, signal

from sportsbench.data.deblur import compute_angle_difference, deblur_image, find_blur
from sportsbench.data.filters import limit_shape, resize_image
from sportsbench.data.images import decode_image


def apply_motion_blur(image, length, angle, rng):
    """Average shifted copies and add noise, independently of `create_blur_kernel`."""
    steps = (np.arange(40) + 0.5) / 40 * length - length / 2
    dy, dx = -np.sin(np.radians(angle)), np.cos(np.radians(angle))
    impulse = np.zeros((31, 31))
    impulse[15, 15] = 1
    kernel = np.mean([ndimage.shift(impulse, (s * dy, s * dx), order=1) for s in steps], axis=0)
    padded = np.pad(image, ((15, 15), (15, 15), (0, 0)), "reflect")
    blurred = signal.fftconvolve(padded, kernel[..., None], "valid", axes=(0, 1))
    return (blurred + rng.normal(0, 1, image.shape)).clip(0, 255).round().astype(np.uint8)


def compute_mse(first, second):
    return np.mean((first.astype(float) - second) ** 2)


def assert_blur_is_removed(sharp_images):
    rng = np.random.default_rng(0)
    successes = []
    for sharp in sharp_images:
        length = rng.uniform(7, 25)
        angle = rng.uniform(0, 180)
        blurred = apply_motion_blur(sharp, length, angle, rng)
        blur = find_blur(blurred)
        successes.append(
            blur is not None
            and compute_angle_difference(blur.angle, angle) <= 5
            and abs(blur.length - length) <= 2
            and compute_mse(deblur_image(blurred), sharp) < compute_mse(blurred, sharp)
        )
        assert deblur_image(sharp) is sharp
    assert np.mean(successes) >= 0.9


def test_deblur_synthetic_images():
    rng = np.random.default_rng(1)

    def generate_noise(size):
        return resize_image(rng.integers(0, 42, (size, size, 3), np.uint8), 256, 256)

    assert_blur_is_removed(sum(map(generate_noise, (4, 8, 16, 32, 64, 256))) for _ in range(4))


def test_deblur_photographs(shared):
    paths = sorted((shared / "sports22-sample/swimming").glob("*.jpg"))
    images = (np.asarray(decode_image(path)) for path in paths)
    large = [image for image in images if min(image.shape[:2]) >= 256][:10]
    assert_blur_is_removed(resize_image(image, *limit_shape(image.shape, 520)) for image in large)


@pytest.mark.parametrize("shape", [(1, 1, 3), (20, 500, 3), (64, 64, 3)])
def test_uniform_and_small_images_are_unchanged(shape):
    image = np.full(shape, 7, np.uint8)
    assert deblur_image(image) is image
