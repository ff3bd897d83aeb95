"""Convert a sample to the pixels that are stored, trained on and predicted from."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image

from sportsbench.config.settings import Training
from sportsbench.data.clips import read_clip, select_frame_positions
from sportsbench.data.filters import (
    WORKING_SIZE,
    apply_filters,
    apply_mask,
    has_filters,
    limit_shape,
    resize_image,
)
from sportsbench.data.images import decode_image, get_center_crop, resize_for_cropping
from sportsbench.data.segments import Span
from sportsbench.data.videos import ArrayVideo, Video, open_video


def load_image(path: Path, settings: Training) -> np.ndarray:
    """Decode, mask, filter and resize an image file.

    Returns:
        A height x width x 3 uint8 array. With `settings.image_width` it has the network's input
        shape; without, its shorter side is `settings.resize_side`, to be cropped later.
    """
    if has_filters(settings):
        min_size = _get_working_size(settings)
    else:
        min_size = max(settings.shape) if settings.image_width else settings.resize_side
    return prepare_image(decode_image(path, min_size, settings.mask), settings)


def prepare_image(image: Image.Image, settings: Training) -> np.ndarray:
    """Return the result of `load_image` for a decoded RGB image."""
    image = _mask_image(image, settings)
    if has_filters(settings):
        image = Image.fromarray(apply_filters(_resize_for_filters(image, settings), settings))
    if settings.image_width:
        return resize_image(np.asarray(image), *settings.shape, settings.interpolation)
    return resize_for_cropping(image, settings)


def prepare_frames(frames: np.ndarray, settings: Training) -> np.ndarray:
    """Return the result of `load_clips` for a frames x height x width x 3 uint8 array."""
    return _load_clip(ArrayVideo(frames, settings.frame_rate), 0, np.inf, settings)


def load_clips(path: Path, spans: Sequence[Span], settings: Training) -> Iterator[np.ndarray]:
    """Yield a frames x height x width x 3 uint8 array for each of `spans` in one video."""
    with open_video(path, settings.mask) as video:
        for start, end in spans:
            yield _load_clip(video, start, end, settings)


def load_working_image(path: Path, settings: Training) -> np.ndarray:
    """Return an image as the filters receive it."""
    image = decode_image(path, _get_working_size(settings), settings.mask)
    return _resize_for_filters(_mask_image(image, settings), settings)


def get_working_frame(video: Video, frame: av.VideoFrame, settings: Training) -> np.ndarray:
    """Return a frame as the filters receive it: square unless `settings.image_width` is set."""
    shape = limit_shape(video.get_display_shape(frame), _get_working_size(settings))
    pixels = video.convert_frame(frame, *shape, settings.mask)
    return pixels if settings.image_width else _crop_to_square(pixels)


def _load_clip(video: Video, start: float, end: float, settings: Training) -> np.ndarray:
    positions = select_frame_positions(video, start, end, settings)
    return read_clip(video, positions, partial(_prepare_frame, video, settings))


def _mask_image(image: Image.Image, settings: Training) -> Image.Image:
    return Image.fromarray(apply_mask(np.asarray(image), settings.mask)) if settings.mask else image


def _resize_for_filters(image: Image.Image, settings: Training) -> np.ndarray:
    pixels = np.asarray(image)
    return resize_image(pixels, *limit_shape(pixels.shape, _get_working_size(settings)))


def _get_working_size(settings: Training) -> int:
    return max(WORKING_SIZE, settings.image_size)


def _prepare_frame(video: Video, settings: Training, frame: av.VideoFrame) -> np.ndarray:
    if has_filters(settings):
        filtered = apply_filters(get_working_frame(video, frame, settings), settings)
        return resize_image(filtered, *settings.shape)
    if settings.image_width:
        return video.convert_frame(frame, *settings.shape, settings.mask)
    shape = video.get_display_shape(frame)
    height, width = (length * settings.image_size // min(shape) for length in shape)
    return _crop_to_square(video.convert_frame(frame, height, width, settings.mask))


def _crop_to_square(image: np.ndarray) -> np.ndarray:
    return image[get_center_crop(image.shape, min(image.shape[:2]))]
