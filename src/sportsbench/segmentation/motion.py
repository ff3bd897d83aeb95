"""Convert a video to a time series of motion energy in horizontal bands."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from sportsbench.config.mask import Mask
from sportsbench.data.clips import iterate_frame_differences, iterate_thumbnails
from sportsbench.data.images import DecodeError
from sportsbench.data.videos import open_video

SAMPLE_RATE = 25  # time steps per second
BAND_COUNT = 4
CONTEXT_SECONDS = 3
NOISE_FLOOR = 0.1


def compute_motion_series(path: Path, mask: Mask = None) -> np.ndarray:
    """Compute a video's log motion energy outside `mask`, with shape (time steps, `BAND_COUNT`).

    The series is standardised over `CONTEXT_SECONDS`, to be comparable across cameras and courts.
    """
    with open_video(path, mask) as video:
        if len(video.times) < 2:
            raise DecodeError("not a video: fewer than two frames")
        thumbnails = iterate_thumbnails(video, range(len(video.times)), mask)
        differences = iterate_frame_differences(thumbnails)
        band_means = [difference.reshape(BAND_COUNT, -1).mean(1) for difference in differences]
    energy = np.array(band_means, dtype=float)
    speed = energy[1:] / np.maximum(np.diff(video.times), 1e-3)[:, None] / SAMPLE_RATE
    times = np.arange(max(2, round(video.duration * SAMPLE_RATE))) / SAMPLE_RATE
    resampled = np.column_stack([np.interp(times, video.times[1:], band) for band in speed.T])
    context_steps = CONTEXT_SECONDS * SAMPLE_RATE
    log_energy = np.log(gaussian_filter1d(resampled, 1, axis=0) + NOISE_FLOOR)
    log_energy -= uniform_filter1d(log_energy, context_steps, axis=0)
    variance = uniform_filter1d(log_energy**2, context_steps, axis=0).mean(1, keepdims=True)
    return log_energy / np.sqrt(variance + NOISE_FLOOR**2)
