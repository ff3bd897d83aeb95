"""Recall and false merges on mirrored, cropped and re-encoded copies of clips."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from planted import crop, mirror, recolor

from sportsbench.data.cleaning import build_manifest
from sportsbench.data.segments import VIDEO_SUFFIXES
from sportsbench.data.videos import open_video
from sportsbench.demo.motions import write_video
from sportsbench.utils.hashing import compute_digest
from sportsbench.workflow.resources import count_cpus

MAX_FRAMES = 60
HEIGHT = 240
# The edits of each frame, and the frames that are kept.
KINDS = {
    "original": ((), slice(None)),
    "reencoded": ((lambda image, rng: image.reduce(2),), slice(None, None, 2)),
    "mirrored": ((mirror,), slice(None)),
    "cropped": ((crop,), slice(None)),
    "combined": ((mirror, crop, recolor), slice(3, None)),
}


def read_frames(path: Path) -> list[Image.Image]:
    with open_video(path) as video:
        frames = []
        for frame in video.iterate_frames(range(min(len(video.times), MAX_FRAMES))):
            height, width = video.get_display_shape(frame)
            frames.append(video.convert_frame(frame, HEIGHT, HEIGHT * width // height))
    return list(map(Image.fromarray, frames))


def edit_frame(image: Image.Image, edits: tuple, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)  # the same for each frame of a clip
    for edit in edits:
        image = edit(image, rng)
    return np.asarray(image)[: image.height // 2 * 2, : image.width // 2 * 2]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a directory of clips")
parser.add_argument("--count", type=int, default=60)
parser.add_argument("--skip", type=int, default=100, help="the thresholds saw the first 100")
options = parser.parse_args()
paths = [path for path in options.data.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES]
paths = sorted(paths, key=lambda path: compute_digest(path.name))[options.skip :][: options.count]
rows = []
with TemporaryDirectory() as scratch:
    for index, path in enumerate(paths):
        frames = read_frames(path)
        for kind, (edits, selection) in KINDS.items():
            sample_id = f"{'ab'[index % 2]}/{index}{kind}.mp4"
            (output_path := Path(scratch, "data", sample_id)).parent.mkdir(
                parents=True, exist_ok=True
            )
            write_video(output_path, [edit_frame(f, edits, index) for f in frames[selection]])
            rows.append({"id": sample_id, "family": path.name, "kind": kind})
    manifest = build_manifest(Path(scratch, "data"), Path(scratch, "hashes.json"), count_cpus())
samples = pd.DataFrame(rows).merge(manifest[["id", "group"]])
groups = samples.pivot(index="family", columns="kind", values="group")
is_found = groups.drop(columns="original").eq(groups.original, axis=0)
print((is_found.assign(whole=is_found.all(axis=1)).mean() * 100).round(1).to_string())
print("merges:", [list(f) for f in samples.groupby("group").family.unique() if len(f) > 1])
