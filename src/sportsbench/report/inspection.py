"""The report of `sportsbench inspect`: the data's sections of a study's report, with images."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from sportsbench.analysis.results import Results
from sportsbench.report.document import Bullets, Document, Section
from sportsbench.report.render import render_document
from sportsbench.report.sections.audit import build_audit_section
from sportsbench.report.sections.findings import list_data_findings
from sportsbench.report.sections.previews import SAMPLE_DIRECTORY, plot_groups
from sportsbench.report.sections.related import build_related_section
from sportsbench.report.sections.shortcuts import build_shortcuts_section

READING_TITLE = "How the data was read"


def build_dataset_document(
    results: Results,
    description: list[str],
    group_members: pd.DataFrame,
    inputs_section: Section,
    split_error: str,
) -> Document:
    """Assemble the report on a data set.

    Args:
        results: Its manifest and, unless `split_error` is set, its splits and shortcut table.
        description: The lines of `data.sources.describe_listing`.
        group_members: The result of `diagnostics.previews.load_group_thumbnails`.
        inputs_section: The samples as the network receives them.
        split_error: Why the data cannot be split, or "".
    """
    related_section = build_related_section(results)
    if len(group_members):
        related_section.blocks.append(plot_groups(group_members))
    sections = [
        Section("Findings", [Bullets(list_data_findings(results))]),
        Section(READING_TITLE, [Bullets(description)]),
        build_audit_section(results),
        related_section,
        build_shortcuts_section(results),
        inputs_section,
    ]
    notices = []
    if split_error:
        notices.append(f"The data cannot be split, so it was not audited: {split_error}")
    title = f"Inspection of {results.study.title or results.name}"
    return Document(title, notices, [section for section in sections if section.blocks])


def build_file_document(name: str, description: list[str], inputs_section: Section) -> Document:
    """Assemble the report on the single image or video file `name`."""
    sections = [Section(READING_TITLE, [Bullets(description)]), inputs_section]
    return Document(f"Inspection of {name}", [], sections)


def write_inspection(document: Document, inputs: pd.DataFrame, output_directory: Path) -> None:
    """Write the pages of `document`, and each of the network `inputs` as a PNG file."""
    render_document(document, output_directory)
    (directory := output_directory / SAMPLE_DIRECTORY).mkdir()
    for file, pixels in zip(inputs.file, inputs.pixels, strict=True):
        image = np.hstack(list(pixels)) if pixels.ndim == 4 else pixels
        Image.fromarray(image).save(directory / file, compress_level=1)
