"""Clip loading over five epochs beside OpenCV, and the memory of long and full-size clips."""

import argparse
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
from harness import timed

from sportsbench.config.settings import Training
from sportsbench.data.decoding import decode_samples, get_read_order
from sportsbench.data.discovery import discover_entries
from sportsbench.data.segments import get_file_path, get_span
from sportsbench.data.store import Store, write_store
from sportsbench.demo.motions import generate_motion_frames, write_video

EPOCHS, THREADS = 5, 2
READ = """
import sys, pathlib
from sportsbench.data.samples import load_clips
from sportsbench.segmentation.motion import compute_motion_series
from sportsbench.config.settings import Training
path = pathlib.Path(sys.argv[1])
list(load_clips(path, [(0, 1e9)], Training(frames=80, image_size=299)))
print(len(compute_motion_series(path)))
"""
STEP = """
import sys, torch
from sportsbench.models.assembly import assemble_model
from sportsbench.config.settings import Training
from sportsbench.kernels import tune_process
from sportsbench.training.device import move_to_device
from sportsbench.training.loader import Preprocessor
from sportsbench.training.step import Step
import numpy as np
tune_process()
cpu, settings = torch.device("cpu"), Training(pretrained=False, image_size=299, frames=sys.argv[2])
model = move_to_device(assemble_model(sys.argv[1], 20, settings, clips=True), cpu)
clips = torch.randint(256, (16, settings.frames, 299, 299, 3), dtype=torch.uint8).unbind()
inputs = Preprocessor(model, settings, cpu)(clips, np.random.default_rng(0))
Step(model, settings, cpu)(inputs, torch.arange(16))
"""


def ours(root: Path, samples: list[str], settings: Training) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ordered = [samples[row] for row in get_read_order(pd.Series(samples))]
        write_store(Path(folder), ordered, decode_samples(root, ordered, settings, True, THREADS))
        with closing(Store(Path(folder))) as store:
            for epoch in range(EPOCHS):
                for row in np.random.default_rng(epoch).permutation(len(store)):
                    store[row]


def opencv(root: Path, samples: list[str], settings: Training) -> None:
    """One seek a clip, then grab the frames between and convert only those that are wanted."""
    from concurrent.futures import ThreadPoolExecutor

    import cv2

    def read(sample: str) -> np.ndarray:
        video = cv2.VideoCapture(str(root / get_file_path(sample)))
        rate, count = video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)
        first, last = (int(min(count, moment * rate)) for moment in get_span(sample))
        wanted, frames = set(np.linspace(first, last - 1, settings.frames).astype(int)), []
        video.set(cv2.CAP_PROP_POS_FRAMES, first)
        for number in range(first, last):
            if video.grab() and number in wanted:
                frames.append(cv2.resize(video.retrieve()[1], settings.shape)[..., ::-1])
        return np.stack(frames)

    with ThreadPoolExecutor(THREADS) as pool:
        for epoch in range(EPOCHS):
            for _ in pool.map(read, np.random.default_rng(epoch).permutation(samples)):
                pass


def loading(data: Path) -> None:
    root, entries = discover_entries(data)
    samples, seconds = [entry.id for entry in entries if not entry.reason], []
    for load in (ours, opencv):
        started = time.perf_counter()
        load(root, samples, Training())
        seconds.append(time.perf_counter() - started)
    print(f"{data.name}, {len(samples)} clips: ours {seconds[0]:.1f} s, OpenCV {seconds[1]:.1f} s")


def long_videos() -> None:
    frames = [
        np.kron(f, np.ones((3, 5, 1), np.uint8))
        for f in generate_motion_frames(1, np.random.default_rng(0))
    ]
    with tempfile.TemporaryDirectory() as folder:
        for minutes in (6, 60):
            path = Path(folder, f"{minutes}.mp4")
            write_video(path, islice(cycle(frames), minutes * 60 * 25), keyframe_interval=50)
            run = timed("-c", READ, path)
            print(f"{minutes} synthetic minutes: {run.seconds:.1f} s, {run.peak_gb:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="*", help="class folders or label sheets")
    parser.add_argument("--long", action="store_true", help="read an hour of video")
    parser.add_argument(
        "--step", nargs="*", default=[], help="models to take a full-size step with"
    )
    parser.add_argument("--frames", type=int, default=80, help="of 299 px, in each clip of a step")
    options = parser.parse_args()
    for data in options.data:
        loading(data)
    if options.long:
        long_videos()
    for model in options.step:
        run = timed("-c", STEP, model, options.frames)
        print(f"{model}, 16 x {options.frames} frames: {run.seconds:.0f} s, {run.peak_gb:.1f} GB")
