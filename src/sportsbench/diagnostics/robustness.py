"""Predict one seed's test samples under Gaussian noise and brightness gain."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from sportsbench.artifacts.tables import read_frame
from sportsbench.diagnostics.sampling import select_evenly_spaced
from sportsbench.inference.loading import load_run
from sportsbench.training.device import claim_device

# (noise SD, gain). Gains are (lux / 500) ** (1 / 2.2) for the paper's illuminance levels.
CONDITIONS = {
    "unchanged": (0, 1),
    "noise 5": (5, 1),
    "noise 15": (15, 1),
    "noise 40": (40, 1),
    "gain 0.47": (0, 0.47),
    "gain 1.39": (0, 1.39),
}


def measure_robustness(
    root: Path, run_directories: dict[tuple[str, int], Path], sample_limit: int | None, threads: int
) -> pd.DataFrame:
    """Predict the test samples of each run under each of `CONDITIONS`.

    Args:
        root: The directory to which the sample ids are relative.
        run_directories: The runs, by model and seed.
        sample_limit: The maximum number of samples for each run; None selects all.
        threads: The CPU thread count.

    Returns:
        The columns `id`, `label`, `condition`, `predicted`, `model` and `seed`.
    """
    tables = []
    with claim_device(threads) as device:
        for (name, seed), directory in run_directories.items():
            samples = read_frame(directory / "predictions.csv")[["id", "label"]]
            samples = select_evenly_spaced(samples, sample_limit or len(samples))
            run = load_run(directory, device).copy_for_inference(len(samples) * len(CONDITIONS))
            rng = np.random.default_rng(seed)
            perturbed = (
                perturb_pixels(pixels, noise_std, gain, rng)
                for pixels in run.decode_samples(root, samples.id, threads)
                for noise_std, gain in CONDITIONS.values()
            )
            logits = torch.cat(list(run.iterate_logits(perturbed)))
            predicted = np.take(run.classes, logits.argmax(1))
            rows = samples.merge(pd.Series(list(CONDITIONS), name="condition"), how="cross")
            tables.append(rows.assign(predicted=predicted, model=name, seed=seed))
    return pd.concat(tables)


def perturb_pixels(
    pixels: np.ndarray, noise_std: float, gain: float, rng: np.random.Generator
) -> np.ndarray:
    """Multiply uint8 `pixels` by `gain`, add Gaussian noise, and clip to uint8."""
    noisy = pixels * np.float32(gain) + noise_std * rng.standard_normal(pixels.shape, np.float32)
    return noisy.clip(0, 255).round().astype(np.uint8)
