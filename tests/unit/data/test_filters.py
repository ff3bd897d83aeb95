import numpy as np
from PIL import Image
from scipy import ndimage
from support import create_image

from sportsbench.config.settings import Training
from sportsbench.data.filters import apply_median_filter, resize_image
from sportsbench.data.samples import load_image


def test_median_filter_matches_scipy():
    noise = np.random.default_rng(0).integers(0, 256, (17, 23, 3), np.uint8)
    expected = ndimage.median_filter(noise, (3, 3, 1), mode="nearest")
    assert (apply_median_filter(noise) == expected).all()


def test_load_image_applies_filters(tmp_path):
    noisy = np.array(create_image(0))
    noisy[::7, ::7] = 255
    Image.fromarray(noisy).save(path := tmp_path / "noisy.png")

    def load_filtered(**filters):
        return load_image(path, Training(image_size=48, image_width=64, **filters))

    assert (load_filtered() == noisy).all()
    assert (load_filtered(median_filter=True) == apply_median_filter(noisy)).all()
    downsampled = resize_image(noisy, 16, 21)
    assert (load_filtered(low_resolution=16) == resize_image(downsampled, 48, 64)).all()
