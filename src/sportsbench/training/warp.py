"""Random affine augmentation: one transform for each image, or for all frames of each clip."""

import numpy as np
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from sportsbench.config.settings import Affine
from sportsbench.training.device import copy_to_device

PATCH_SIZE_RANGE = (0.2, 0.4)  # the sides of a `photobomb` patch, as fractions of the image's


def get_default_affine(size: int) -> Affine:
    """Return the default ranges for clips. A flip would change motion direction and handedness."""
    return Affine(scale=(0.9, 1.1), shift=(-size / 16, size / 16), rotation=(-10, 10))


def apply_random_affine(batch: Tensor, ranges: Affine, rng: np.random.Generator) -> Tensor:
    """Transform N x 3 x (T x) H x W pixels with parameters drawn from `ranges`; return floats."""
    planes = batch.flatten(1, -3).float()
    height, width = planes.shape[2:]
    matrices = np.stack([_sample_inverse_matrix(ranges, height, width, rng) for _ in planes])
    grid = affine_grid(copy_to_device(matrices, batch.device), [*planes.shape], align_corners=False)
    warped = grid_sample(planes, grid, padding_mode="border", align_corners=False)
    for index in np.flatnonzero(rng.random(len(planes)) < ranges.photobomb):
        patch_shape = (rng.uniform(*PATCH_SIZE_RANGE, 2) * (height, width)).astype(int)
        destination = _sample_patch_box(patch_shape, height, width, rng)
        source = _sample_patch_box(patch_shape, height, width, rng)
        warped[index][destination] = planes[index - 1][source]
    return warped.view(batch.shape)


def _sample_inverse_matrix(
    ranges: Affine, height: int, width: int, rng: np.random.Generator
) -> np.ndarray:
    """Return a 2 x 3 matrix from output to input coordinates, both normalised to [-1, 1]."""

    def sample_pair(bounds: tuple[float, float]) -> np.ndarray:
        return rng.uniform(min(bounds), max(bounds), 2)

    scale = sample_pair(ranges.scale)
    shear_x, shear_y = sample_pair(ranges.shear)
    shift = sample_pair(ranges.shift)
    angle = np.radians(sample_pair(ranges.rotation)[0])
    flip_signs = np.where((rng.random(2) < 0.5) & (ranges.flip_x, ranges.flip_y), -1, 1)

    cos, sin = np.cos(angle), np.sin(angle)
    rotation = np.array([[cos, sin], [-sin, cos]])
    inverse = np.linalg.inv((rotation @ [[1, shear_x], [shear_y, 1]]) * (flip_signs * scale))
    half_size = np.array([width, height]) / 2
    matrix = np.column_stack([inverse * half_size, -inverse @ shift]) / half_size[:, None]
    return matrix.astype(np.float32)


def _sample_patch_box(
    patch_shape: np.ndarray, height: int, width: int, rng: np.random.Generator
) -> tuple[slice, ...]:
    top, left = rng.integers((height, width) - patch_shape + 1)
    return np.s_[:, top : top + patch_shape[0], left : left + patch_shape[1]]
