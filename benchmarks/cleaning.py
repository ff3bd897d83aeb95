"""Time and memory of cleaning class directories: at first, and after adding 100 files."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import timed

from sportsbench.utils.hashing import compute_digest

ADDED_COUNT = 100
PROGRAM = """
import sys
from pathlib import Path
from sportsbench.data.cleaning import build_manifest
from sportsbench.workflow.resources import count_cpus
manifest = build_manifest(*map(Path, sys.argv[1:]), count_cpus()).query("status == 'ok'")
print(len(manifest), "usable,", manifest.group.duplicated(keep=False).sum(), "in groups")
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
data = parser.parse_args().data.resolve()
files = sorted(
    (str(p.relative_to(data)) for p in data.glob("*/*") if p.is_file()), key=compute_digest
)
with TemporaryDirectory() as scratch:
    for name, batch in (("first", files[ADDED_COUNT:]), ("added", files[:ADDED_COUNT])):
        for file in batch:
            (link := Path(scratch, "data", file)).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(data / file)
        run = timed("-c", PROGRAM, Path(scratch, "data"), Path(scratch, "hashes.json"))
        print(f"{name}: {run.seconds:.1f} s, {run.peak_gb:.2f} GB, {run.lines[-1][1].strip()}")
