"""Sample a fixed number of frames from a span of a video."""

from collections.abc import Callable, Iterator

import av
import numpy as np

from sportsbench.config.mask import Mask
from sportsbench.config.settings import Training
from sportsbench.data.images import THUMBNAIL_SIZE
from sportsbench.data.videos import Video


def iterate_thumbnails(
    video: Video, indices: range | np.ndarray, mask: Mask = None
) -> Iterator[np.ndarray]:
    """Yield a square RGB thumbnail of each frame in `indices`, with `mask` filled."""
    return (
        video.convert_frame(frame, THUMBNAIL_SIZE, THUMBNAIL_SIZE, mask)
        for frame in video.iterate_frames(list(indices))
    )


def iterate_frame_differences(images: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield each image's absolute grayscale difference from the previous; zeros for the first."""
    previous = None
    for image in images:
        gray = image.mean(2, dtype=np.float32)
        yield np.abs(gray - (gray if previous is None else previous))
        previous = gray


def select_frame_positions(
    video: Video, start: float, end: float, settings: Training
) -> np.ndarray:
    """Choose the frames of a clip.

    Args:
        video: The video to sample.
        start: The start of the span in seconds.
        end: The end of the span in seconds, which is clipped to the video's duration.
        settings: Supplies `frames`, `frame_rate`, `key_frames` and `mask`.

    Returns:
        `settings.frames` frame indices. A fractional one interpolates between adjacent frames.
    """
    frame_count = settings.frames
    end = min(end, video.duration)
    indices = video.get_frame_range(start, end)
    start = max(start, video.times[0])
    if len(indices) < frame_count:
        times = video.times[indices.start : indices.stop]
        return np.interp(np.linspace(times[0], times[-1], frame_count), times, indices)
    if settings.key_frames:
        differences = iterate_frame_differences(iterate_thumbnails(video, indices, settings.mask))
        motion = np.array([difference.mean() for difference in differences])
        return indices.start + select_key_frames(motion, frame_count)
    step = (end - start) / frame_count
    if settings.frame_rate and 1 / settings.frame_rate <= step:
        return video.get_frame_indices(start + np.arange(frame_count) / settings.frame_rate)
    return video.get_frame_indices(start + step * (np.arange(frame_count) + 0.5))


def select_key_frames(motion: np.ndarray, count: int) -> np.ndarray:
    """Return `count` distinct frame indices at about equal steps of cumulative `motion`."""
    cumulative = np.cumsum(motion + 1e-3)
    ranks = np.arange(count)
    indices = np.searchsorted(cumulative, cumulative[-1] * (ranks + 0.5) / count)
    return np.maximum.accumulate(indices - ranks).clip(0, len(motion) - count) + ranks


def read_clip(
    video: Video, positions: np.ndarray, prepare_frame: Callable[[av.VideoFrame], np.ndarray]
) -> np.ndarray:
    """Read a clip, decoding and preparing each frame once.

    Args:
        video: The video to read.
        positions: Frame indices. A fractional one interpolates between adjacent frames.
        prepare_frame: Converts a decoded frame to a height x width x 3 uint8 array.

    Returns:
        A frames x height x width x 3 uint8 array.
    """
    lower = np.floor(positions).astype(int)
    upper = np.ceil(positions).astype(int)
    indices = np.union1d(lower, upper)
    frames = np.stack([prepare_frame(frame) for frame in video.iterate_frames(list(indices))])
    lower_frames = frames[np.searchsorted(indices, lower)]
    if (lower == upper).all():
        return lower_frames
    upper_frames = frames[np.searchsorted(indices, upper)]
    weight = (positions - lower).astype(np.float32)[:, None, None, None]
    return (lower_frames * (1 - weight) + upper_frames * weight).round().astype(np.uint8)
