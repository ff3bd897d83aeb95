"""Recognise results that releases up to 0.3.0 wrote, before there were artifacts."""

from pathlib import Path

from sportsbench.artifacts.layout import StudyLayout
from sportsbench.config.study import Study
from sportsbench.utils.files import read_optional_json

MARKER_DIRECTORY = ".done"


def get_migration_record(layout: StudyLayout) -> Path:
    """The file that a completed migration leaves."""
    return layout.artifacts / "migrated.json"


def needs_migration(layout: StudyLayout) -> bool:
    """Whether the study has such results, not yet copied into artifacts."""
    if (layout.results / MARKER_DIRECTORY).is_dir():
        return not get_migration_record(layout).exists()
    outputs = layout.manifest, layout.heart_rate, layout.results / "cec"
    has_keys = bool(read_optional_json(layout.snapshot).get("keys"))
    return not (layout.artifacts.exists() or has_keys) and any(map(Path.exists, outputs))


def has_legacy_history(layout: StudyLayout) -> bool:
    """Whether such a release began the study, which then keeps its preprocessing and splits."""
    return get_migration_record(layout).exists() or needs_migration(layout)


def keep_legacy_splits(study: Study) -> Study:
    """Set `split.refine_ratios` to false, as in those releases, unless `study` states it."""
    if "refine_ratios" in study.split.model_fields_set:
        return study
    split = study.split.model_copy(update={"refine_ratios": False})
    return study.model_copy(update={"split": split})
