"""What the report says of the splits, the groups and the shortcut audit."""

from pathlib import Path

import pandas as pd
import pytest
from support import TINY, run_study

from sportsbench.analysis import shortcuts
from sportsbench.analysis.results import Results
from sportsbench.analysis.shared_mask import get_shared_mask
from sportsbench.artifacts.layout import StudyLayout
from sportsbench.artifacts.tables import read_frame, write_frame
from sportsbench.config.study import Study
from sportsbench.report.sections.findings import list_data_findings
from sportsbench.report.sections.splits import describe_splits


def create_results(directory, template="", **keys):
    """Ten images in groups of 5, 3 and 2, of which the last has only the class `a`."""
    layout = StudyLayout.in_project("study", directory)
    split = pd.DataFrame({"id": range(10), "label": [*"aaabbabbaa"], "group": [*"xxxxxyyyzz"]})
    empty_columns = dict.fromkeys(("reason", "copy_of", "split"), "")
    columns = {"status": "ok", "kind": "image", "grouped_by": "sheet", "template": template}
    write_frame(layout.manifest, split.assign(**empty_columns, **columns))
    names = split.group.map({"x": "train", "y": "val", "z": "test"})
    write_frame(layout.get_split_path(1), split.assign(split=names))
    return Results(Study.parse(TINY | {"seeds": [1]} | keys, ""), layout)


def test_real_shares_and_absent_class(tmp_path):
    results = create_results(tmp_path)
    assert "50.0% training, 30.0% validation and 20.0% test" in describe_splits(results)
    _, groups, absent_class = list_data_findings(results)
    assert groups.startswith("10 images are related to another and form 3 groups")
    assert absent_class.startswith("The test set lacks a class at 1 seed (1)")
    assert absent_class.endswith(": b.")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tie_similar_images": False}, "switched off (`tie_similar_images: false`)"),
        ({"template": ["court"] * 4 + [""] * 6}, "a template gives 4 images (40.0%)"),
    ],
)
def test_incomplete_grouping_is_disclosed(options, expected, tmp_path):
    assert expected in " ".join(list_data_findings(create_results(tmp_path, **options)))


def test_audit_hides_only_what_every_model_masks():
    corner, border = [0, 0, 0.5, 0.5], [0, 0.9, 1, 1]
    models = [{"name": "resnet18"}, {"name": "resnet34", "training": {"mask": [corner]}}]
    study = TINY | {"models": models, "training": {"mask": [corner, border]}}
    assert get_shared_mask(Study.parse(study, "")) == (tuple(corner),)
    assert get_shared_mask(Study.parse(study | {"training": {}}, "")) is None


def test_failed_audit_is_reported_beside_the_scores(image_directory, monkeypatch):
    monkeypatch.setattr(shortcuts, "compute_shortcut_table", lambda *_: 1 / 0)
    plan = run_study(models=TINY["models"][1:], seeds=[1])
    assert len(read_frame(plan.layout.get_table_path("metrics"))) == 1
    assert "shortcut audit failed (ZeroDivisionError" in Path("reports/tiny/report.md").read_text()
