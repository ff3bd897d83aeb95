"""The inputs of `predict`: files, directories, PIL images, arrays and tensors."""

from collections.abc import Iterable, Iterator
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from sportsbench.config.mask import Mask
from sportsbench.config.settings import Training
from sportsbench.data.file_tree import get_parent, is_hidden, walk_files
from sportsbench.data.images import DecodeError, convert_to_rgb
from sportsbench.data.layouts.frames import list_frame_files
from sportsbench.data.media.value_range import scale_to_uint8
from sportsbench.data.samples import load_clips, load_image, prepare_frames, prepare_image
from sportsbench.data.segments import IMAGE_SUFFIXES, VIDEO_SUFFIXES, get_file_path, get_span

type Sample = str | np.ndarray | Image.Image
CHANNEL_COUNTS = (1, 3, 4)
PIXEL_DTYPE_KINDS = "buif"


def iterate_samples(inputs: Any, clips: bool, mask: Mask = None) -> Iterator[Sample | DecodeError]:
    """Flatten `inputs` into single samples.

    Args:
        inputs: A path, a PIL image, an array, a tensor, or any nesting of iterables of these.
        clips: Whether a sample is a clip, which has one more axis than an image.
        mask: The regions that must not decide how an image is converted.

    Yields:
        A path, an RGB image or an array for each sample, or the reason why it is invalid.
    """
    if isinstance(inputs, torch.Tensor):
        inputs = _convert_tensor(inputs)
    if isinstance(inputs, str | PathLike):
        yield from _list_files(fspath(inputs), clips)
    elif isinstance(inputs, Image.Image):
        yield _copy_image(inputs, mask)
    elif hasattr(inputs, "__array__"):
        array = np.asarray(inputs)
        batch_ndim = 5 if clips else 4
        if array.dtype.kind in "OUT":  # objects or strings, such as a column of paths
            yield from iterate_samples(array.tolist(), clips, mask)
        elif array.ndim == batch_ndim:
            yield from array
        else:
            yield array
    elif isinstance(inputs, Iterable) and not isinstance(inputs, bytes | bytearray):
        for item in inputs:
            yield from iterate_samples(item, clips, mask)
    else:
        yield DecodeError(f"expected a path, a PIL image or an array; got {type(inputs).__name__}")


def _convert_tensor(tensor: torch.Tensor) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:  # NumPy has no such dtype
        tensor = tensor.float()
    return tensor.numpy(force=True)


def _copy_image(image: Image.Image, mask: Mask) -> Image.Image | DecodeError:
    """Decode in the calling thread: a lazy image is not thread-safe, and may be closed or moved."""
    if not image.width or not image.height:
        return DecodeError(f"empty image: size={image.size}")
    try:
        return convert_to_rgb(image, mask)
    except MemoryError:
        raise
    except Exception as error:  # Pillow raises many types for damaged or closed files
        return DecodeError(f"damaged or closed image: {error!r}")


def _list_files(path: str, clips: bool) -> list[str]:
    """Return the visible files below the directory `path`, or `path` itself if there are none.

    If `clips` is set and there is no video, each directory of images is one clip instead.
    """
    if not Path(path).is_dir():
        return [path]
    names = sorted(name for name in walk_files(Path(path)) if not is_hidden(name))
    if clips and not any(name.lower().endswith(VIDEO_SUFFIXES) for name in names):
        frames = [name for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
        names = sorted(set(map(get_parent, frames))) or names
    return [str(Path(path, name)) for name in names] or [path]


def load_sample(
    sample: Sample, span: tuple[float, float] | None, settings: Training, clips: bool
) -> np.ndarray:
    """Return a sample's pixels as training stores them, or raise a `DecodeError`.

    Args:
        sample: A sample from `iterate_samples`.
        span: The start and end, in seconds, of the part of a video file to read.
        settings: The run's preprocessing.
        clips: Whether the run takes clips.
    """
    if clips:
        return _load_clip(sample, span, settings)
    if isinstance(sample, str):
        return load_image(require_file(sample), settings)
    image = _convert_array(sample, settings.mask) if isinstance(sample, np.ndarray) else sample
    return prepare_image(image, settings)


def _load_clip(sample: Sample, span: tuple[float, float] | None, settings: Training) -> np.ndarray:
    if isinstance(sample, str):
        path = Path(get_file_path(sample))
        if not (path.is_dir() and list_frame_files(path)):
            require_file(str(path))
        (pixels,) = load_clips(path, [span or get_span(sample)], settings)
        return pixels
    if isinstance(sample, Image.Image) or sample.ndim != 4 or not len(sample):
        actual = "a PIL image" if isinstance(sample, Image.Image) else sample.shape
        raise DecodeError(
            f"this run takes clips: arrays of frames x height x width x channels; got {actual}"
        )
    frames = np.stack([np.asarray(_convert_array(frame, settings.mask)) for frame in sample])
    return prepare_frames(frames, settings)


def _convert_array(array: np.ndarray, mask: Mask) -> Image.Image:
    """Validate the shape, dtype and range of an image array, and convert it to RGB."""
    has_channels = array.ndim == 3 and array.shape[2] in CHANNEL_COUNTS
    if not (array.ndim == 2 or has_channels) or not array.size:
        raise DecodeError(
            f"an image array is height x width (x 1, 3 or 4 channels); got {array.shape}"
        )
    if array.dtype.kind not in PIXEL_DTYPE_KINDS:
        raise DecodeError(f"pixels are integers, floats or booleans; got dtype={array.dtype}")
    max_value = _get_max_pixel_value(array.dtype)
    if not ((array >= 0) & (array <= max_value)).all():
        raise DecodeError(
            f"{array.dtype} pixels lie between 0 and {max_value}; "
            f"got {array.min():g} to {array.max():g}"
        )
    if has_channels and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.type is np.uint16 and array.shape[2:] != (4,):  # as the same file is read
        return scale_to_uint8(array, mask)[0].convert("RGB")
    pixels = (array * (255 / max_value)).round().astype(np.uint8)
    return convert_to_rgb(Image.fromarray(pixels), mask)


def _get_max_pixel_value(dtype: np.dtype) -> int:
    if dtype.kind in "bf":
        return 1
    return 65535 if dtype.type is np.uint16 else 255


def require_file(name: str) -> Path:
    """Return the path of a regular file, or raise a `DecodeError` that gives the reason."""
    path = Path(name)
    if path.is_file():
        return path
    if not path.exists():
        raise DecodeError("file not found")
    raise DecodeError("an empty directory" if path.is_dir() else "not a regular file")
