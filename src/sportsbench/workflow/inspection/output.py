"""Where an inspection is written, and what it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from sportsbench.artifacts.layout import StudyLayout
from sportsbench.artifacts.publication import Publication
from sportsbench.report.document import Document
from sportsbench.report.inspection import write_inspection
from sportsbench.report.publishing import publish_report
from sportsbench.report.sections.previews import SAMPLE_DIRECTORY
from sportsbench.report.terminal import format_document
from sportsbench.workflow.legacy import needs_migration
from sportsbench.workflow.preparation import lock_project
from sportsbench.workflow.progress import show_progress
from sportsbench.workflow.project import enter_project

INSPECTION_KEY = "inspection"  # in place of a cache key, in the ledgers of tables and report
# Paths below `results/<name>/` that only a study or `compare` writes.
STUDY_PATHS = (
    *("study.json", "runs", "searches", "heart_rate", "cec"),
    *("tables/metrics.csv", "artifacts/train", "artifacts/search"),
)


@dataclass(frozen=True)
class Inspection:
    """The result of `sportsbench.inspect`. A table that does not apply is empty.

    Attributes:
        report: The HTML page.
        summary: Its text, as the command prints it.
        samples: The `id`, `label` and `path` of each PNG file of a network input.
        split_error: Why the data cannot be split, or "".
        manifest: One row for each file or segment.
        classes: Each class's numbers of samples, ignored files and groups, and its first split.
        splits: The `seed`, `id`, `label`, `group` and `split` of each sample at each seed.
        groups: The groups of related samples, counted by cause and size.
        leaks: How much a `random` split, and the `given` one, would leak.
        shortcuts: The scores of the shortcut audit.
    """

    report: Path
    summary: str = field(repr=False)
    samples: pd.DataFrame = field(repr=False)
    split_error: str = ""
    manifest: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    classes: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    splits: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    groups: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    leaks: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    shortcuts: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)


@contextmanager
def open_output(project: Path, name: str) -> Iterator[StudyLayout]:
    """Enter and lock `project`, and yield the directories of the study `name`.

    If these hold a study, the results and the report go to `<name>-inspection`, with its cache.
    """
    project.mkdir(parents=True, exist_ok=True)
    with enter_project(project), lock_project(), show_progress():
        layout = StudyLayout.in_project(name)
        while _has_study(layout):
            renamed = StudyLayout.in_project(f"{layout.name}-inspection")
            layout = replace(renamed, cache=layout.cache)
        yield layout


def publish_inspection(document: Document, inputs: pd.DataFrame, layout: StudyLayout) -> Inspection:
    """Publish the report `document` and the PNG files of the network `inputs`."""
    publish_report(partial(write_inspection, document, inputs), layout, INSPECTION_KEY)
    paths = [str(layout.reports.resolve() / SAMPLE_DIRECTORY / file) for file in inputs.file]
    samples = inputs[["id", "label"]].assign(path=paths)
    return Inspection(layout.report_page.resolve(), format_document(document), samples)


def _has_study(layout: StudyLayout) -> bool:
    is_inspection = Publication(layout.reports, "report").read_ledger().key == INSPECTION_KEY
    has_report = (layout.reports / "report.md").exists() and not is_inspection
    has_results = any((layout.results / path).exists() for path in STUDY_PATHS)
    return has_report or has_results or needs_migration(layout)
