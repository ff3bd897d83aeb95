"""Samples that differ only inside the mask give equal arrays."""

import av
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support import create_image

from sportsbench.config.settings import Training
from sportsbench.data.filters import apply_mask
from sportsbench.data.samples import load_clips, load_image, prepare_frames
from sportsbench.segmentation.motion import compute_motion_series

MASK = ((0.41, 0.1, 0.83, 0.47),)
HIDDEN = np.s_[9:46, 52:107]  # of 96 x 128 pixels
PREPROCESSING = [{}, {"image_width": 40}, {"median_filter": True, "low_resolution": 24}]


def create_frames(seed, count=12):
    """Return frames whose masked region alone depends on `seed`."""
    frames = np.stack([create_image(index // 3, size=(128, 96)) for index in range(count)])
    rng = np.random.default_rng(seed)
    for index in rng.choice(count, 1 + count // 3):
        frames[index][HIDDEN] = rng.integers(0, 256, frames[0][HIDDEN].shape)
    return frames


def write_lossless_video(path, frames, quarter_turns=0, transfer=2):
    stored = np.rot90(frames, -quarter_turns, (1, 2))
    with av.open(path, "w") as container:
        height, width = stored.shape[1:3]
        stream = container.add_stream("ffv1", 25, width=width, height=height, pix_fmt="bgr0")
        stream.set_display_rotation(90 * quarter_turns)
        stream.cctx.color_trc = transfer
        for pixels in stored:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels.copy(), "rgb24")))
        container.mux(stream.encode())
    return path


def test_mask_fills_every_touched_pixel():
    array = np.zeros((2, 10, 10, 3), np.uint8)
    expected = array.copy()
    expected[:, :3, 7:] = expected[:, 5:7, 1:3] = 128
    assert_array_equal(
        apply_mask(array, ((0.7, 0, 1, 0.1 + 0.2), (0.19, 0.55, 0.21, 0.61))), expected
    )
    assert not array.any()


@pytest.mark.parametrize("options", PREPROCESSING, ids=str)
def test_masked_images_are_equal(tmp_path, options):
    exif = Image.Exif()
    exif[0x0112] = 6
    paths = [tmp_path / "a.png", tmp_path / "b.png"]
    Image.fromarray(create_frames(0, 1)[0]).save(paths[0])
    Image.fromarray(np.rot90(create_frames(1, 1)[0])).save(paths[1], exif=exif)
    masked, unmasked = (Training(image_size=32, mask=mask, **options) for mask in (MASK, None))
    assert_array_equal(*(load_image(path, masked) for path in paths))
    assert not np.array_equal(*(load_image(path, unmasked) for path in paths))


@pytest.mark.parametrize("kind", ["range", "transparency"])
def test_masked_pixels_do_not_select_a_conversion(tmp_path, kind):
    if kind == "range":
        pixels = create_frames(0)[0, ..., 0].astype(np.uint16) + 30_000
    else:
        pixels = np.zeros((96, 128, 4), np.uint8)
        pixels[80] = 255
    Image.fromarray(pixels).save(tmp_path / "a.png")
    pixels[HIDDEN] = 200
    Image.fromarray(pixels).save(tmp_path / "b.png")
    settings = Training(image_size=32, mask=MASK)
    assert_array_equal(*(load_image(tmp_path / name, settings) for name in ("a.png", "b.png")))


@pytest.mark.parametrize("options", [*PREPROCESSING, {"key_frames": True}], ids=str)
def test_masked_clips_are_equal(tmp_path, options):
    settings = Training(image_size=32, frames=4, mask=MASK, **options)
    expected = prepare_frames(create_frames(0), settings)
    assert (expected[:, 5:14, 18:26] == 128).all()
    assert (expected[:, 18:] != 128).any()
    for quarter_turns in (0, 1):
        path = write_lossless_video(tmp_path / "a.mkv", create_frames(1), quarter_turns)
        assert_array_equal(next(load_clips(path, [(0, np.inf)], settings)), expected)
    (directory := tmp_path / "frames").mkdir()
    for index, pixels in enumerate(create_frames(2)):
        Image.fromarray(pixels).save(directory / f"{index}.png")
    assert_array_equal(next(load_clips(directory, [(0, np.inf)], settings)), expected)


def test_masked_hdr_clips_are_equal(tmp_path):
    settings = Training(image_size=32, frames=12, mask=MASK)
    paths = (
        write_lossless_video(tmp_path / f"{s}.mkv", create_frames(s), transfer=18) for s in (0, 1)
    )
    first, second = (next(load_clips(path, [(0, np.inf)], settings)) for path in paths)
    assert_array_equal(first, second)
    assert (first[:, 5:14, 18:26] == 128).all()


def test_masked_motion_series_are_equal(tmp_path):
    paths = [write_lossless_video(tmp_path / f"{s}.mkv", create_frames(s)) for s in (0, 1)]
    assert_array_equal(*(compute_motion_series(path, MASK) for path in paths))
    assert not np.array_equal(*map(compute_motion_series, paths))
