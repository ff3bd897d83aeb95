import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import create_image
from torchvision.transforms import v2

from sportsbench.config.settings import Training
from sportsbench.data.images import get_center_crop
from sportsbench.data.samples import load_image


@pytest.mark.parametrize("size", [(500, 375), (333, 517), (100, 80)])
def test_center_crop_matches_torchvision(size, tmp_path):
    image = create_image(1, size=size)
    image.save(tmp_path / "a.png")
    pixels = load_image(tmp_path / "a.png", Training())
    expected = v2.CenterCrop(224)(v2.Resize(256)(image))
    assert_array_equal(pixels[get_center_crop(pixels.shape, 224)], np.asarray(expected))


def test_aspect_ratio_is_limited(tmp_path):
    create_image(1, size=(5000, 2)).save(tmp_path / "a.png")
    assert load_image(tmp_path / "a.png", Training()).shape == (256, 768, 3)
