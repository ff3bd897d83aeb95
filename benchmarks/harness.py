"""Time a command, with the moment of each line that it prints and its peak memory."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[1]


@dataclass
class Timed:
    seconds: float = 0
    peak_gb: float = 0
    lines: list[tuple[float, str]] = field(default_factory=list)

    def moments(self, pattern: str) -> list[float]:
        return [moment for moment, line in self.lines if re.search(pattern, line)]

    def between(self, pattern: str) -> list[float]:
        """The seconds from each matching line to the next."""
        return [later - earlier for earlier, later in pairwise(self.moments(pattern))]


def timed(*command: object, cwd: Path | None = None, **environment: str) -> Timed:
    result, started = Timed(), time.perf_counter()
    process = psutil.Popen(
        [sys.executable, *map(str, command)],
        cwd=cwd,
        env=os.environ | {"PYTHONUNBUFFERED": "1"} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )

    def watch() -> None:
        """Resident memory, summed over the command's processes."""
        while process.returncode is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                used = sum(member.memory_info().rss for member in family)
                result.peak_gb = max(result.peak_gb, used / 1e9)
            time.sleep(0.25)

    threading.Thread(target=watch, daemon=True).start()
    result.lines = [(time.perf_counter() - started, line) for line in process.stdout]
    if process.wait():
        sys.exit("".join(line for _, line in result.lines[-40:]))
    result.seconds = time.perf_counter() - started
    return result


def snakemake(folder: Path, study: dict[str, Any], *options: str) -> Timed:
    """Run a study, named `bench`, in `folder`."""
    folder.mkdir(exist_ok=True)
    YAML().dump(study, folder / "bench.yaml")
    command = ["-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "all", "--verbose", *options]
    return timed(*command, "--config", "study=bench.yaml", cwd=folder)


def spread(values: Sequence[float]) -> str:
    return f"{median(values):.1f} ({min(values):.1f}-{max(values):.1f}, n={len(values)})"
