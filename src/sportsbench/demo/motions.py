"""Synthetic clips whose class is only the direction in which a ball crosses the frame."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

FRAME_SIZE = 64
FRAME_COUNT = 20
FRAME_RATE = 25
CLIPS_PER_CLASS = 150
DIRECTIONS = {"rightwards": 1, "leftwards": -1}


def write_motions(output_directory: Path, count: int = CLIPS_PER_CLASS) -> None:
    """Write `count` scenes once in each direction, so that the scene does not predict the class."""
    for label, direction in DIRECTIONS.items():
        (output_directory / label).mkdir(parents=True)
        for index in range(count):
            frames = generate_motion_frames(direction, np.random.default_rng(index))
            write_video(output_directory / label / f"{index:03}.mp4", frames)


def generate_motion_frames(direction: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the frames of one scene: `direction` 1 moves right, and -1 reverses their order."""
    noise = rng.integers(0, 100, (6, 6, 3), np.uint8)
    background = Image.fromarray(noise).resize((FRAME_SIZE, FRAME_SIZE))
    start, end = FRAME_SIZE * rng.uniform([(0, 0.2), (0.8, 0.2)], [(0.2, 0.8), (1, 0.8)])
    color = tuple(rng.integers(200, 256, 3))
    frames = []
    for x, y in np.linspace(start, end, FRAME_COUNT)[::direction]:
        frame = background.copy()
        ImageDraw.Draw(frame).circle((x, y), FRAME_SIZE / 6, color)
        frames.append(np.asarray(frame))
    return frames


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    frame_rate: int = FRAME_RATE,
    keyframe_interval: int = 1,
) -> None:
    """Encode frames as MPEG-4.

    Args:
        path: The output file, whose suffix selects the container.
        frames: Height x width x 3 uint8 arrays.
        frame_rate: Frames per second.
        keyframe_interval: The default of 1 codes every frame independently, because
            the artifacts of predicted frames reveal the direction of motion.
    """
    options = {"qmax": "3", "g": str(keyframe_interval)}
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", Fraction(frame_rate), options=options)
        for index, frame in enumerate(frames):
            if index == 0:
                stream.cctx.height, stream.cctx.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
