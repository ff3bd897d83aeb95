"""Images from the data: what the network receives, and the members of some groups."""

import math

import numpy as np
import pandas as pd

from sportsbench.config.settings import Training
from sportsbench.report.document import Figure, Section
from sportsbench.report.style import PAGE_WIDTH_INCHES, create_subplots, truncate_label

SAMPLE_DIRECTORY = "samples"
COLUMN_COUNT = 8
TITLE_INCHES = 0.22
MAX_ROW_INCHES = 3
MAX_ROW_TITLE_LENGTH = 80
GAP_PIXELS = 3


def build_inputs_section(inputs: pd.DataFrame, model: str, settings: Training) -> Section:
    """Show `diagnostics.previews.load_network_inputs`, as `model` with `settings` receives them."""
    height, width = settings.shape
    is_clip = inputs.pixels[0].ndim == 4
    shape = f"{width} × {height} pixels"
    if is_clip:
        shape = f"{settings.frames} frames of {shape}"
    explanation = (
        f"In evaluation, {model} receives {shape}. The PNG files in {SAMPLE_DIRECTORY}/ beside the "
        "report hold exactly those pixels, before normalisation"
        + (", with a clip's frames side by side." if is_clip else ".")
    )
    figure = _plot_clips(inputs) if is_clip else _plot_images(inputs)
    return Section("Network inputs", [explanation, figure])


def plot_groups(members: pd.DataFrame) -> Figure:
    """Show `diagnostics.previews.load_group_thumbnails`, with one row for each group."""
    rows = []
    for name, group in members.groupby("group", sort=False):
        labels = truncate_label(", ".join(sorted(set(group.label))), 40)
        size = group.group_size.iloc[0]
        title = f"{truncate_label(str(name), 50)}: {size:,} samples; shown: {labels}"
        rows.append((title, list(group.pixels)))
    caption = f"Up to {COLUMN_COUNT} members each of the largest groups, and of a few others."
    return _plot_rows("related-samples", caption, rows)


def _plot_images(inputs: pd.DataFrame) -> Figure:
    column_count = min(COLUMN_COUNT, len(inputs))
    height, width, _ = inputs.pixels[0].shape
    row_inches = min(MAX_ROW_INCHES, PAGE_WIDTH_INCHES / column_count * height / width)
    row_count = math.ceil(len(inputs) / column_count)
    figure, axes = create_subplots(row_count, column_count, row_inches + TITLE_INCHES)
    for axis in axes:
        axis.set_axis_off()
    for axis, label, pixels in zip(axes, inputs.label, inputs.pixels, strict=False):
        axis.imshow(pixels)
        axis.set_title(truncate_label(label, 16), size=7, pad=2)
    return Figure("network-inputs", "Images as the network receives them.", figure, shows_data=True)


def _plot_clips(inputs: pd.DataFrame) -> Figure:
    rows = []
    for label, sample_id, frames in zip(inputs.label, inputs.id, inputs.pixels, strict=True):
        positions = np.unique(np.linspace(0, len(frames) - 1, COLUMN_COUNT).round().astype(int))
        title = ": ".join(filter(None, (label, sample_id)))
        rows.append((truncate_label(title, MAX_ROW_TITLE_LENGTH), list(frames[positions])))
    caption = f"Clips as the network receives them, with up to {COLUMN_COUNT} frames of each."
    return _plot_rows("network-inputs", caption, rows)


def _plot_rows(name: str, caption: str, rows: list[tuple[str, list[np.ndarray]]]) -> Figure:
    """Draw titled rows of up to `COLUMN_COUNT` images, which all have one shape."""
    height, width, _ = rows[0][1][0].shape
    row_inches = min(MAX_ROW_INCHES, PAGE_WIDTH_INCHES / COLUMN_COUNT * height / width)
    figure, axes = create_subplots(len(rows), 1, row_inches + TITLE_INCHES)
    for axis, (title, images) in zip(axes, rows, strict=True):
        strip = np.full((height, COLUMN_COUNT, width + GAP_PIXELS, 3), 255, np.uint8)
        strip[:, : len(images), :width] = np.stack(images, axis=1)
        axis.imshow(strip.reshape(height, -1, 3))
        axis.set_title(title, size=7, pad=2, loc="left")
        axis.set_axis_off()
    return Figure(name, caption, figure, shows_data=True)
