"""In-memory inputs of `predict`, against the same pixels in lossless files."""

from dataclasses import replace

import av
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image, ImageSequence
from support import ROOT, create_image

import sportsbench

PIXELS = np.array(create_image(0, tint=1))
BATCH = np.stack([np.asarray(create_image(index, index)) for index in range(3)])
GREYSCALE = PIXELS[..., 0]
RGBA = np.dstack([PIXELS, np.asarray(create_image(1))[..., 0]])
CLIP_PROJECT = ROOT / "tests/fixtures/format-1"


@pytest.fixture(scope="module")
def run(session_run_directory):
    return sportsbench.load_run(session_run_directory, "cpu")


@pytest.fixture
def clip_run(monkeypatch):
    monkeypatch.syspath_prepend(CLIP_PROJECT)
    return sportsbench.load_run(CLIP_PROJECT / "results/clips/runs/sequence/seed-1", "cpu")


def write_png_files(arrays, directory):
    paths = [directory / f"{index}.png" for index in range(len(arrays))]
    for array, path in zip(arrays, paths, strict=True):
        Image.fromarray(array).save(path)
    return paths


def assert_matches_png_files(run, inputs, arrays, directory):
    expected = sportsbench.predict(run, write_png_files(arrays, directory))
    actual = sportsbench.predict(run, inputs)
    assert actual.error.isna().all(), actual.error.tolist()
    assert actual.path.isna().all()
    pd.testing.assert_frame_equal(
        actual.drop(columns="path"), expected.drop(columns="path"), check_exact=True
    )


CONVERSIONS = {
    "pil": Image.fromarray,
    "uint8": np.array,
    "int64": lambda array: array.astype(np.int64),
    "uint16": lambda array: array.astype(np.uint16) * 257,
    "float64": lambda array: array / 255,
    "float32": lambda array: (array / 255).astype(np.float32),
    "float16": lambda array: (array / 255).astype(np.float16),
    "fortran_order": np.asfortranarray,
    "uint8_tensor": torch.tensor,
    "float_tensor": lambda array: torch.tensor(array) / 255,
    "tensor_with_grad": lambda array: (torch.tensor(array) / 255).requires_grad_(),
}


@pytest.mark.parametrize("conversion", CONVERSIONS)
@pytest.mark.parametrize("array", [PIXELS, GREYSCALE, RGBA], ids=["rgb", "greyscale", "rgba"])
def test_single_image_matches_png(array, conversion, run, tmp_path):
    assert_matches_png_files(run, CONVERSIONS[conversion](array), [array], tmp_path)


@pytest.mark.parametrize(
    ("inputs", "array"),
    [
        (GREYSCALE[..., None], GREYSCALE),
        (GREYSCALE > 100, GREYSCALE > 100),
        (torch.tensor(GREYSCALE > 100).bfloat16(), GREYSCALE > 100),
    ],
    ids=["one_channel", "bool", "bfloat16"],
)
def test_single_channel_image_matches_png(inputs, array, run, tmp_path):
    assert_matches_png_files(run, inputs, [array], tmp_path)


@pytest.mark.parametrize(
    "inputs",
    [
        BATCH,
        BATCH / 255,
        torch.tensor(BATCH),
        list(BATCH),
        tuple(map(Image.fromarray, BATCH)),
        [BATCH[:2], [torch.tensor(BATCH[2])]],
        pd.Series(list(BATCH)),
    ],
    ids=["array", "float_array", "tensor", "list", "pil_tuple", "nested", "series"],
)
def test_batch_matches_png(inputs, run, tmp_path):
    assert_matches_png_files(run, inputs, BATCH, tmp_path)


@pytest.mark.parametrize(
    "overrides", [{"image_width": 48}, {"median_filter": True}, {"low_resolution": 16}], ids=str
)
def test_preprocessing_settings_apply_to_arrays(overrides, run, tmp_path):
    run = replace(run, settings=run.settings.with_overrides(overrides))
    assert_matches_png_files(run, BATCH, BATCH, tmp_path)


def test_repeated_lazy_image_matches_png(run, tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "lazy.png")
    with Image.open(tmp_path / "lazy.png") as image:
        assert_matches_png_files(run, [image] * 8, [PIXELS] * 8, tmp_path)


def test_image_sequence_matches_png(run, tmp_path):
    """`ImageSequence.Iterator` yields one object, which it seeks to each frame."""
    first, *others = map(Image.fromarray, BATCH)
    first.save(tmp_path / "pages.tiff", save_all=True, append_images=others)
    with Image.open(tmp_path / "pages.tiff") as image:
        assert_matches_png_files(run, ImageSequence.Iterator(image), BATCH, tmp_path)


@pytest.mark.parametrize("inputs", [[], BATCH[:0]], ids=["list", "array"])
def test_empty_batch_gives_empty_table(inputs, run):
    table = sportsbench.predict(run, inputs)
    assert table.empty
    assert list(table) == list(sportsbench.predict(run, PIXELS))


@pytest.mark.parametrize(
    ("invalid", "message"),
    [
        (np.full((8, 8, 3), 200.0), "between 0 and 1; got 200 to 200"),
        (np.full((8, 8, 3), -0.5), "between 0 and 1; got -0.5"),
        (np.full((8, 8, 3), np.nan), "got nan"),
        (np.full((8, 8, 3), 256), "between 0 and 255; got 256"),
        (np.full((8, 8, 3), -1, np.int8), "between 0 and 255; got -1"),
        (np.zeros((8, 8, 3), complex), "dtype=complex128"),
        (torch.zeros(3, 48, 64), "got (3, 48, 64)"),
        (np.zeros((8, 8, 2)), "got (8, 8, 2)"),
        (np.zeros((0, 8, 3)), "got (0, 8, 3)"),
        (np.zeros((1, 2, 8, 8, 3)), "got (1, 2, 8, 8, 3)"),
        (np.zeros(8), "got (8,)"),
        (Image.new("RGB", (0, 0)), "empty image"),
        (None, "got NoneType"),
        (b"content", "got bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_sample_gives_error_row(invalid, message, run):
    table = sportsbench.predict(run, [BATCH[0], invalid, BATCH[1]])
    assert table.error.notna().tolist() == [False, True, False]
    assert message in table.error[1]
    assert table.drop(columns="error").loc[1].isna().all()
    expected = sportsbench.predict(run, BATCH[:2]).filter(like="p_")
    np.testing.assert_array_equal(table.filter(like="p_").dropna(), expected)


def test_closed_and_truncated_images_give_error_rows(run, tmp_path):
    closed_path, truncated_path = write_png_files(BATCH[:2], tmp_path)
    truncated_path.write_bytes(truncated_path.read_bytes()[:200])
    with Image.open(closed_path) as closed:
        pass
    with Image.open(truncated_path) as truncated:
        table = sportsbench.predict(run, [closed, truncated])
    assert table.error.str.startswith("damaged or closed image").tolist() == [True, True]


def create_clip(seed, frame_count):
    return np.stack([np.asarray(create_image([seed, index], seed)) for index in range(frame_count)])


def write_lossless_video(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("png", 25)
        stream.cctx.height, stream.cctx.width = frames.shape[1:3]
        stream.cctx.pix_fmt = "rgb24"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("frame_count", [2, 3, 4, 11])
def test_clip_arrays_match_lossless_video(frame_count, clip_run, tmp_path):
    clips = np.stack([create_clip(seed, frame_count) for seed in range(2)])
    paths = [write_lossless_video(tmp_path / f"{i}.mov", clip) for i, clip in enumerate(clips)]
    expected = sportsbench.predict(clip_run, paths)
    assert expected.error.isna().all(), expected.error.tolist()
    for inputs in (clips, list(clips), clips / 255, torch.tensor(clips)):
        actual = sportsbench.predict(clip_run, inputs)
        np.testing.assert_array_equal(actual.filter(like="p_"), expected.filter(like="p_"))
    single = sportsbench.predict(clip_run, clips[0])
    np.testing.assert_allclose(single.filter(like="p_"), expected.filter(like="p_")[:1], atol=1e-6)


@pytest.mark.parametrize(
    ("invalid", "message"),
    [
        (PIXELS, "takes clips"),
        (create_image(0), "takes clips"),
        (BATCH[:0], "takes clips"),
        (BATCH.transpose(0, 3, 1, 2), "got (3, 48, 64)"),
        (BATCH.astype(float), "between 0 and 1"),
    ],
    ids=["image_array", "pil", "no_frames", "channels_first", "out_of_range"],
)
def test_invalid_clip_gives_error_row(invalid, message, clip_run):
    table = sportsbench.predict(clip_run, [invalid, BATCH])
    assert table.error.notna().tolist() == [True, False]
    assert message in table.error[0]


@pytest.mark.parametrize("scale", [1, 4, 16, 200])
@pytest.mark.parametrize("offset", [0, 9000])
def test_uint16_array_matches_its_file(scale, offset, run, tmp_path):
    array = GREYSCALE.astype(np.uint16) * scale + offset
    assert_matches_png_files(run, array, [array], tmp_path)


@pytest.mark.parametrize("is_clip", [False, True])
@pytest.mark.parametrize("create_input", [np.array, torch.tensor])
def test_masked_values_do_not_set_the_range_of_an_array(create_input, is_clip, run, clip_run):
    run = clip_run if is_clip else run
    run = replace(run, settings=run.settings.with_overrides({"mask": [0, 0, 0.5, 0.25]}))
    thermal = GREYSCALE.astype(np.uint16) * 4 + 29000
    overlaid, altered = thermal.copy(), thermal[::-1].copy()
    overlaid[:12, :32] = 60000
    arrays = [np.stack([a[..., None]] * 4) if is_clip else a for a in (thermal, overlaid, altered)]
    table = sportsbench.predict(run, list(map(create_input, arrays)))
    probabilities = table.filter(regex="^p_").to_numpy()
    np.testing.assert_allclose(probabilities[1], probabilities[0], atol=1e-7)
    assert not np.allclose(probabilities[2], probabilities[0], rtol=0, atol=1e-6)
