"""Test accuracy under random labels, which only a leak can raise above chance.

Each source gets one of four labels at random, and several copies of one kind. The classifier is the
nearest neighbor in frozen EfficientNet-B0 features, which memorizes all that it can.
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import timm
import torch
from PIL import Image
from planted import EDITS
from related import iterate_photographs
from sklearn.metrics import pairwise_distances_argmin

from sportsbench.config.sections import Split
from sportsbench.data.cleaning import build_manifest
from sportsbench.data.splits import draw_split
from sportsbench.data.videos import open_video
from sportsbench.utils.hashing import compute_digest
from sportsbench.workflow.resources import count_cpus

CLASS_COUNT = 4
COPY_COUNT = 3
LABELING_COUNT = 1000
FRAME_STEP = 4
FOLDS = Split(scheme="folds")


def iterate_frames(clips: Path) -> Iterator[list[Image.Image]]:
    """Yield a few frames of one clip from each source video, as JHMDB's names give it."""
    paths = {
        path.name.partition(f"_{path.parent.name}_")[0]: path
        for path in sorted(clips.glob("*/*.avi"))
    }
    for source in sorted(paths, key=compute_digest):
        with open_video(paths[source]) as video:
            frames = video.iterate_frames(range(0, FRAME_STEP * (COPY_COUNT + 1), FRAME_STEP))
            yield [Image.fromarray(video.convert_frame(frame, 240, 320)) for frame in frames]


def measure_accuracy(
    families: list[list[Image.Image]], rng: np.random.Generator
) -> dict[str, float]:
    """Return the mean accuracy in % over folds and labelings, with groups and without."""
    labelings = rng.integers(CLASS_COUNT, size=(LABELING_COUNT, len(families)))
    sources = {}
    with TemporaryDirectory() as scratch:
        root = Path(scratch, "data")
        for index, family in enumerate(families):
            (root / str(index % 2)).mkdir(parents=True, exist_ok=True)
            for copy, image in enumerate(family):
                image.save(root / (sample_id := f"{index % 2}/{compute_digest(index, copy)}x.jpg"))
                sources[sample_id] = index
        manifest = build_manifest(root, Path(scratch, "hashes.json"), count_cpus())
        pixels = np.stack([Image.open(root / name).resize((112, 112)) for name in manifest.id])
    with torch.inference_mode():
        batches = (torch.from_numpy(pixels).permute(0, 3, 1, 2) / 58 - 2).split(32)
        features = pd.DataFrame(torch.cat(list(map(backbone, batches))).numpy(), manifest.id)
    scores = {}
    for name, groups in (("grouped", manifest.group), ("ungrouped", manifest.id)):
        pairs = []
        for fold in range(FOLDS.folds):
            split = draw_split(manifest.assign(group=groups), FOLDS, fold, fold)
            train, test = (split.id[split.split == part] for part in ("train", "test"))
            nearest = pairwise_distances_argmin(
                features.loc[test], features.loc[train], metric="cosine"
            )
            pairs += zip(test.map(sources), train.iloc[nearest].map(sources), strict=True)
        actual, predicted = labelings.T[np.array(pairs).T]
        scores[name] = 100 * np.mean(actual == predicted)
    return scores


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="class directories of photographs")
parser.add_argument("clips", type=Path, help="JHMDB's class directories")
parser.add_argument("--count", type=int, default=120)
options = parser.parse_args()
backbone = timm.create_model("efficientnet_b0", pretrained=True, num_classes=0).eval()
photographs = [image for _, image in islice(iterate_photographs(options.data, 5000), options.count)]
generator = np.random.default_rng(0)
rows = {
    "frames": measure_accuracy(
        list(islice(iterate_frames(options.clips), options.count)), generator
    )
}
for kind, edit in EDITS.items():
    copies = [
        [image, *(edit(image, generator) for _ in range(COPY_COUNT))] for image in photographs
    ]
    rows[kind] = measure_accuracy(copies, generator)
print(pd.DataFrame(rows).round(1).to_string())
