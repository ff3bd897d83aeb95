"""Integrity checks on the prediction files of a finished study."""

import re

import pytest
from support import run_study

from sportsbench.analysis.results import Results
from sportsbench.analysis.tables import compute_tables
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import read_json, write_json


@pytest.mark.parametrize("name", ["predictions", "validation"])
@pytest.mark.parametrize(
    ("has_checksums", "cause"), [(True, "SHA-256"), (False, "samples are not the split's")]
)
def test_file_truncated_at_row_boundary(image_directory, name, has_checksums, cause):
    plan = run_study("train", seeds=[1], training={"epochs": 1})
    assert len(Results(plan.study, plan.layout).get_run_table("net", 1, name)) > 1
    path = plan.layout.get_run_directory("net", 1) / f"{name}.csv"
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    if not has_checksums:
        record = read_json(path.with_name("run.json"))
        del record["checksums"]
        write_json(path.with_name("run.json"), record)

    results = Results(plan.study, plan.layout)
    message = f"{re.escape(str(path))} is damaged.*{cause}"
    with pytest.raises(UserError, match=message):
        results.get_run_table("net", 1, name)
    with pytest.raises(UserError, match=message):  # the rejected table is not cached
        compute_tables(results)
