"""Run one stage: verify its inputs, reuse an equal artifact or build one, and commit it."""

import shutil
from functools import partial
from pathlib import Path

from filelock import FileLock

from sportsbench.artifacts.immutable import (
    Artifact,
    commit_artifact,
    iterate_artifacts,
    link_artifact,
)
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import staging_directory
from sportsbench.utils.progress import log
from sportsbench.workflow.sources import CHANGED
from sportsbench.workflow.stages import Stage
from sportsbench.workflow.tasks import TASKS
from sportsbench.workflow.tasks.job import Job, Task
from sportsbench.workflow.user_code import hash_network_files


def build_stage(stage: Stage, threads: int, allow_missing_data: bool = False) -> Path:
    """Return the directory of `stage`'s artifact, after building it unless it is intact."""
    # A job may outlive a killed Snakemake, or share a cache with another; it waits here.
    with FileLock(stage.layout.cache / ".locks" / f"{stage.name}.lock"):
        if stage.verify_artifact():
            return stage.directory
        existing = Artifact.read(stage.directory)
        job = Job(stage, threads, allow_missing_data, partial(_require_input, threads=threads))
        _require_unchanged_code(stage)
        task = TASKS[stage.rule](job, **stage.params)
        with staging_directory(stage.directory) as staging:
            # Planning moves damaged results away, so one that has lost files here was forced.
            equal = None if existing else _find_equal_artifact(stage, task)
            if equal:
                log.info("reusing %s, which has the same samples and settings", equal)
            checksums = link_artifact(equal, staging) if equal else task.write(staging)
            if stage.is_cache:
                _delete_cached_versions(stage)
            artifact = Artifact(stage.recipe, task.content_key, checksums or {})
            commit_artifact(staging, stage.directory, artifact, stage.hash_cache)
        for path in task.temporary_files:
            path.unlink(missing_ok=True)
    return stage.directory


def _require_unchanged_code(stage: Stage) -> None:
    """Raise if a user's network files differ from those that the stage's key was made from."""
    for network, digest in stage.network_digests.items():
        if hash_network_files(network, stage.layout) != digest:
            raise UserError(CHANGED)


def _require_input(stage: Stage, threads: int) -> Path:
    if stage.is_cache:
        return build_stage(stage, threads)
    if not stage.verify_artifact():
        raise UserError(f"{stage.directory} is damaged; run the command again to repair it")
    return stage.directory


def _find_equal_artifact(stage: Stage, task: Task) -> Path | None:
    for directory, artifact in iterate_artifacts(stage.directory.parent):
        is_equal = artifact.content_key == task.content_key
        if is_equal and not artifact.find_damaged_files(directory, stage.hash_cache):
            return directory
    return None


def _delete_cached_versions(stage: Stage) -> None:
    """A store can take many gigabytes, so the cache holds one version of each."""
    for directory in stage.directory.parent.glob("[!.]*"):
        shutil.rmtree(directory)
