"""The `subset` key of a study."""

import pytest
from support import (
    load_test_plan,
    write_study,
)

from sportsbench.artifacts.tables import read_frame
from sportsbench.utils.errors import UserError
from sportsbench.workflow.execution import build_stage


def build_manifest_stage(**changes):
    write_study(**changes)
    return build_stage(load_test_plan().stages["clean"], threads=2)


def test_subset_limits_classes_and_sample_count(image_directory):
    directory = build_manifest_stage(subset={"classes": ["01", "NA"], "per_class": 7})
    manifest = read_frame(directory / "manifest.csv")
    assert manifest[manifest.status == "ok"].label.value_counts().to_dict() == {"01": 7, "NA": 7}
    with pytest.raises(UserError, match="nearest valid one is 'NA'"):
        build_manifest_stage(subset={"classes": ["01", "na"]})
