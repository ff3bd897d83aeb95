"""A finished run of `tiny:net`."""

import shutil
from contextlib import chdir

import pytest
from support import TINY, run_study, write_images


@pytest.fixture(scope="session")
def session_run_directory(tmp_path_factory):
    """The run, which tests must not modify."""
    project = tmp_path_factory.mktemp("project")
    write_images(project / "data")
    with chdir(project):
        plan = run_study("train", models=TINY["models"][:1], seeds=[1])
    return project / plan.layout.get_run_directory("net", 1)


@pytest.fixture
def run_directory(session_run_directory, tmp_path):
    """A copy of the run, which a test may modify."""
    return shutil.copytree(session_run_directory, tmp_path / "run")
