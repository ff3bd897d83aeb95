"""What a task gets from the workflow, and what it returns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sportsbench.data.discovery import find_data_root
from sportsbench.data.sources import get_local_path
from sportsbench.utils.hashing import compute_digest
from sportsbench.workflow.sources import DataSource
from sportsbench.workflow.stages import Stage

if TYPE_CHECKING:
    import pandas as pd

    from sportsbench.data.split_samples import DataSplits

FETCHED_FILES = "files"


@dataclass(frozen=True)
class Job:
    """A stage as it runs.

    Attributes:
        stage: What to build.
        threads: The CPU threads to use.
        allow_missing_data: Whether samples of the previous results may have vanished.
        require: Returns a stage's directory once it is verified, rebuilding a damaged cache.
    """

    stage: Stage
    threads: int
    allow_missing_data: bool
    require: Callable[[Stage], Path]

    def get_inputs(self, *rules: str) -> list[Stage]:
        """The input stages of these rules."""
        return [stage for stage in self.stage.inputs if stage.rule in rules]

    def get_input_path(self, rule: str) -> Path:
        """The first declared file of the one input of `rule`, verified."""
        (stage,) = self.get_inputs(rule)
        return self.require(stage) / stage.outputs[0].name

    def read_manifest(self) -> "pd.DataFrame":
        """The manifest among the inputs."""
        from sportsbench.artifacts.tables import read_frame

        return read_frame(self.get_input_path("clean"))

    def read_splits(self) -> "DataSplits":
        """The split among the inputs."""
        from sportsbench.data.split_samples import DataSplits

        return DataSplits(self.get_input_path("clean"), self.get_input_path("split"))

    def get_split_paths(self) -> dict[int, Path]:
        """The split files among the inputs, verified, by seed."""
        splits = self.get_inputs("split")
        return {s.wildcards["seed"]: self.require(s) / s.outputs[0].name for s in splits}

    def get_runs(self) -> dict[tuple[str, int], Path]:
        """The run directories among the inputs, by model and seed."""
        runs = self.get_inputs("train")
        return {(run.wildcards["model"], run.wildcards["seed"]): self.require(run) for run in runs}

    def hash_inputs(self) -> str:
        """A content key for a stage that depends on every byte of its inputs."""
        results = [stage for stage in self.stage.inputs if not stage.is_cache]
        return compute_digest(self.stage.recipe, [s.read_artifact().checksums for s in results])

    @contextmanager
    def open_source(self, source: DataSource) -> Iterator[Path]:
        """Yield the local path of `source`, which must not change during the block."""
        if fetched := self.get_inputs("fetch"):
            yield get_local_path(source.source, self.require(fetched[0]) / FETCHED_FILES)
        else:
            with source.require_unchanged():
                yield get_local_path(source.source, Path())

    @contextmanager
    def open_data_root(self, source: DataSource) -> Iterator[Path]:
        """As `open_source`, but yield the directory to which the sample ids are relative."""
        with self.open_source(source) as path:
            yield find_data_root(path, source.reading)


@dataclass(frozen=True)
class Task:
    """`write` fills a directory, unless an artifact with the same `content_key` can be reused.

    It may return the checksums of files outside the directory on which the artifact depends.
    """

    content_key: str
    write: Callable[[Path], dict[str, str] | None]
    temporary_files: tuple[Path, ...] = ()
