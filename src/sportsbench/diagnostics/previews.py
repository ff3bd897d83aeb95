"""Decode a few samples for people to look at: network inputs, and members of groups."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from sportsbench.analysis.groups import select_grouped_samples, select_usable_samples
from sportsbench.config.settings import Training
from sportsbench.data.decoding import decode_samples, has_clips
from sportsbench.data.images import get_center_crop
from sportsbench.data.segments import get_file_path

MAX_IMAGE_COUNT = 48
MAX_CLIP_COUNT = 12
MAX_PER_CLASS = 4
MAX_STEM_LENGTH = 40
LARGEST_GROUP_COUNT = 3
GROUP_COUNT = 8
MEMBER_COUNT = 8
THUMBNAIL_SETTINGS = Training(image_size=96, image_width=128, frames=1)


def select_preview_samples(manifest: pd.DataFrame) -> pd.DataFrame:
    """The `id` and `label` of a few samples of each class, in which converted ones come first."""
    samples = select_usable_samples(manifest).sort_values("sha256")
    if "conversion" in samples:
        is_example = (samples.conversion != "") & ~samples.conversion.duplicated()
        samples = pd.concat([samples[is_example], samples[~is_example]])
    samples = samples.assign(position=samples.groupby("label").cumcount())
    samples = samples[samples.position < MAX_PER_CLASS].sort_values("position", kind="stable")
    limit = MAX_CLIP_COUNT if has_clips(manifest) else MAX_IMAGE_COUNT
    return samples.head(limit).sort_values(["label", "id"])[["id", "label"]]


def load_network_inputs(
    root: Path, samples: pd.DataFrame, settings: Training, clips: bool, threads: int
) -> pd.DataFrame:
    """Add each sample's evaluation input before normalisation, as `pixels`, and a `file` name."""
    inputs = list(decode_samples(root, samples.id, settings, clips, threads))
    if not (clips or settings.image_width):
        inputs = [image[get_center_crop(image.shape, settings.image_size)] for image in inputs]
    stems = (re.sub(r"[^\w-]+", "-", Path(get_file_path(name)).stem) for name in samples.id)
    files = [f"{n:02d}-{stem[:MAX_STEM_LENGTH]}.png" for n, stem in enumerate(stems, start=1)]
    return samples.reset_index(drop=True).assign(file=files, pixels=_create_array_column(inputs))


def load_group_thumbnails(root: Path, manifest: pd.DataFrame, threads: int) -> pd.DataFrame:
    """Decode members of the largest groups and of a pseudo-random selection of the others.

    Returns:
        Rows of `manifest` in order of group, with its `group_size` and their thumbnail `pixels`.
    """
    grouped = select_grouped_samples(manifest).sort_values("sha256")
    sizes = grouped.groupby("group", sort=False).size()
    largest = sizes.nlargest(LARGEST_GROUP_COUNT).index
    names = [*largest, *sizes.index.drop(largest)][:GROUP_COUNT]
    members = grouped.set_index("group").loc[names].reset_index()
    members = members.groupby("group").head(MEMBER_COUNT).reset_index(drop=True)
    clips = has_clips(manifest)
    decoded = decode_samples(root, members.id, THUMBNAIL_SETTINGS, clips, threads)
    thumbnails = [pixels[0] if clips else pixels for pixels in decoded]
    return members.assign(
        group_size=members.group.map(sizes), pixels=_create_array_column(thumbnails)
    )


def _create_array_column(arrays: list[np.ndarray]) -> np.ndarray:
    return np.fromiter(arrays, dtype=object, count=len(arrays))
