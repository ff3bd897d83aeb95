"""How cleaning, an epoch and a whole study grow, on synthetic images that are full of corners."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import snakemake
from PIL import Image, ImageOps

CLASS_COUNT = 10
COPY_INTERVAL = 100


def write_image(output_directory: Path, number: int) -> None:
    """Write random blotches. One image in a hundred is the previous one, mirrored and cropped."""
    is_copy = number % COPY_INTERVAL == COPY_INTERVAL - 1
    seed = number - is_copy
    blotches = np.random.default_rng(seed).integers(256, size=(24, 32, 3), dtype=np.uint8)
    image = Image.fromarray(blotches).resize((256, 192), Image.Resampling.BILINEAR)
    if is_copy:
        image = ImageOps.mirror(image).crop((30, 10, 240, 170))
    (directory := output_directory / str(seed % CLASS_COUNT)).mkdir(parents=True, exist_ok=True)
    image.save(directory / f"{number}.jpg")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("counts", type=int, nargs="*", default=[15_000, 150_000])
print("images | cleaning s | copies found | false merges | epoch s | whole s | idle s | peak GB")
for count in parser.parse_args().counts:
    with TemporaryDirectory() as scratch:
        project = Path(scratch)
        with ThreadPoolExecutor() as pool:
            list(pool.map(write_image, [project / "data"] * count, range(count)))
        study = {"data": "data", "models": ["test_efficientnet"], "seeds": [1]}
        study |= {"training": {"epochs": 1, "image_size": 32, "pretrained": False}}
        run, idle = snakemake(project, study), snakemake(project, study)
        cleaning = run.moments("Rule: clean")[0] - run.moments("Execute")[0]
        results = project / "results/bench"
        manifest = pd.read_csv(results / "manifest.csv", dtype=str)
        numbers = manifest.id.str.extract(r"/(\d+)")[0].astype(int)
        seeds = numbers - (numbers % COPY_INTERVAL == COPY_INTERVAL - 1)
        part_count = manifest.groupby([manifest.group, seeds]).ngroups
        grouping = f"{count - part_count} | {part_count - manifest.group.nunique()}"
        epoch = pd.read_csv(results / "runs/test_efficientnet/seed-1/history.csv").seconds[0]
        times = f"{epoch:.1f} | {run.seconds:.0f} | {idle.seconds:.1f} | {run.peak_gb:.1f}"
        print(f"{count} | {cleaning:.1f} | {grouping} | {times}", flush=True)
