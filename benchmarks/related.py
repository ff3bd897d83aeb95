"""Recall and false merges on planted copies of photographs, beside two other tools.

The peers need `uv pip install imagehash cleanvision`.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from planted import EDITS

from sportsbench.data.cleaning import build_manifest
from sportsbench.data.images import DecodeError, decode_image
from sportsbench.data.related.components import join_pairs
from sportsbench.utils.hashing import compute_digest
from sportsbench.workflow.resources import count_cpus

MIN_SIDE = 160
MAX_HASH_DISTANCE = 10


def iterate_photographs(data: Path, skip: int) -> Iterator[tuple[str, Image.Image]]:
    """Yield the images of class directories in a fixed pseudo-random order."""
    names = [str(path.relative_to(data)) for path in data.glob("[!.]*/*.jpg")]
    for name in sorted(names, key=compute_digest)[skip:]:
        try:
            image = decode_image(data / name)
        except DecodeError:
            continue
        if min(image.size) >= MIN_SIDE and np.asarray(image).std() > 10:
            image.thumbnail((640, 640))
            yield name, image


def plant_families(data: Path, output_directory: Path, count: int, skip: int) -> pd.DataFrame:
    """Write `count` photographs with one copy of each kind, under names that reveal nothing."""
    rows = []
    for family, (name, image) in zip(range(count), iterate_photographs(data, skip), strict=False):
        rng = np.random.default_rng([skip, family])
        copies = {kind: edit(image, rng) for kind, edit in EDITS.items()}
        for kind, copy in ({"original": image} | copies).items():
            sample_id = f"{'ab'[family % 2]}/{compute_digest(name, kind)}x.jpg"
            (output_directory / sample_id).parent.mkdir(parents=True, exist_ok=True)
            copy.save(output_directory / sample_id, quality=int(rng.integers(50, 96)))
            rows.append({"id": sample_id, "family": name, "kind": kind})
    return pd.DataFrame(rows)


def group_by_sportsbench(directory: Path, ids: pd.Series) -> np.ndarray:
    with TemporaryDirectory() as cache:
        manifest = build_manifest(directory, Path(cache, "hashes.json"), count_cpus())
    return manifest.set_index("id").group[ids].to_numpy()


def group_by_phash(directory: Path, ids: pd.Series) -> np.ndarray:
    from imagehash import phash

    bits = np.stack([phash(Image.open(directory / name)).hash.ravel() for name in ids])
    hashes = np.packbits(bits, axis=1).view(np.uint64)
    pairs = np.argwhere(np.bitwise_count(hashes ^ hashes.T) <= MAX_HASH_DISTANCE)
    return join_pairs(np.arange(len(ids)), pairs)


def group_by_cleanvision(directory: Path, ids: pd.Series) -> np.ndarray:
    from cleanvision import Imagelab

    paths = [str(directory / name) for name in ids]
    lab = Imagelab(filepaths=paths, verbose=False)
    issue_types = ("near_duplicates", "exact_duplicates")
    lab.find_issues({name: {} for name in issue_types}, n_jobs=1, verbose=False)
    indices = {path: index for index, path in enumerate(paths)}
    sets = [members for name in issue_types for members in lab.info[name]["sets"]]
    pairs = [(indices[members[0]], indices[other]) for members in sets for other in members]
    return join_pairs(np.arange(len(ids)), np.array(pairs, int).reshape(-1, 2))


def score_groups(samples: pd.DataFrame) -> tuple[dict[str, float], list[list[str]]]:
    """Return the recall of each kind and of whole families in %, and the merged families."""
    groups = samples.pivot(index="family", columns="kind", values="group")
    is_found = groups[list(EDITS)].eq(groups.original, axis=0)
    recalls = is_found.assign(whole=is_found.all(axis=1)).mean() * 100
    families = samples.groupby("group").family.unique()
    return recalls.to_dict(), [list(names) for names in families if len(names) > 1]


METHODS = {
    "sportsbench": group_by_sportsbench,
    "phash": group_by_phash,
    "cleanvision": group_by_cleanvision,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="class directories of photographs")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--skip", type=int, default=5000, help="the thresholds saw the first 1000")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    rows = {}
    with TemporaryDirectory() as scratch:
        samples = plant_families(options.data, Path(scratch), options.count, options.skip)
        for method in options.methods:
            started = time.perf_counter()
            groups = METHODS[method](Path(scratch), samples.id)
            seconds = time.perf_counter() - started
            recalls, merged = score_groups(samples.assign(group=groups))
            rows[method] = recalls | {"merges": len(merged), "seconds": seconds}
            print(method, "merges:", merged)
    print(pd.DataFrame(rows).T.round(1).to_string())


if __name__ == "__main__":
    main()
