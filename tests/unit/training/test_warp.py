import numpy as np
import torch

from sportsbench.config.settings import Affine
from sportsbench.training.warp import apply_random_affine


def test_rotation_shift_and_scale():
    rng = np.random.default_rng(0)
    square = torch.rand(2, 3, 9, 9)
    rotated = apply_random_affine(square, Affine(rotation=(90, 90)), rng)
    torch.testing.assert_close(rotated, square.rot90(1, (2, 3)))
    wide = torch.rand(2, 3, 6, 12)
    shifted = apply_random_affine(wide, Affine(shift=(2, 2)), rng)
    torch.testing.assert_close(shifted[..., 2:, 2:], wide[..., :-2, :-2])
    ramp = torch.arange(9.0).expand(1, 3, 9, 9)
    torch.testing.assert_close(
        apply_random_affine(ramp, Affine(scale=(2, 2)), rng), 4 + (ramp - 4) / 2
    )


def test_transform_is_per_clip_and_photobomb_uses_another_sample():
    rng = np.random.default_rng(0)
    clips = torch.rand(1, 3, 1, 20, 20).repeat(2, 1, 4, 1, 1)
    warped = apply_random_affine(clips, Affine(rotation=(-30, 30)), rng)
    assert (warped == warped[:, :, :1]).all()
    assert not torch.equal(*warped)
    black_and_white = torch.arange(2.0)[:, None, None, None].expand(2, 3, 50, 50)
    assert 0.04 <= apply_random_affine(black_and_white, Affine(photobomb=1), rng)[0].mean() <= 0.16
