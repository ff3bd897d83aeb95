"""Publish a study's tables and report at their documented paths."""

from collections.abc import Callable
from pathlib import Path

from sportsbench.analysis.claims import Tables
from sportsbench.artifacts.layout import StudyLayout
from sportsbench.artifacts.publication import Publication
from sportsbench.artifacts.tables import write_frame
from sportsbench.utils.files import staging_directory, write_json


def publish_tables(tables: Tables, layout: StudyLayout, key: str, snapshot: dict | None) -> None:
    """Publish `tables` under the cache key `key`, with the `snapshot` of their study, if any."""
    with staging_directory(layout.results / "tables") as staging:
        for name, table in tables.items():
            write_frame(staging / layout.get_table_path(name).relative_to(layout.results), table)
        if snapshot:
            write_json(staging / layout.snapshot.name, snapshot)
        Publication(layout.results, "tables").publish_directory(staging, key)


def publish_report(write: Callable[[Path], None], layout: StudyLayout, key: str) -> None:
    """Publish, under the cache key `key`, the files that `write` puts into a directory."""
    with staging_directory(layout.reports / "report") as staging:
        write(staging)
        Publication(layout.reports, "report").publish_directory(staging, key)
