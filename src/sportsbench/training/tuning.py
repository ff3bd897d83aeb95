"""Hyperparameter search for one model, on its training and validation splits only."""

import math
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from sportsbench.artifacts.tables import write_frame
from sportsbench.config.settings import Search
from sportsbench.data.split_samples import DataSplits
from sportsbench.models.assembly import assemble_model
from sportsbench.models.registry import count_parameters
from sportsbench.search.optimizer import minimize
from sportsbench.training.loop import DivergenceError
from sportsbench.training.trainer import RunConfig, Trainer
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import read_optional_json, write_json
from sportsbench.utils.hashing import compute_digest
from sportsbench.utils.progress import log, report_progress

Trial = dict[str, Any]


class SettingsSearch:
    """One search. The optimiser is seeded, so a restarted search replays the journal's trials.

    Args:
        search: The method and the search space.
        config: The network, and the settings that are not searched.
        splits: The samples.
        store_directory: Their pixels or features.
        journal_path: The file of finished trials; it must be unique to the data and settings.
        device: The device to train on.
    """

    def __init__(
        self,
        search: Search,
        config: RunConfig,
        splits: DataSplits,
        store_directory: Path,
        journal_path: Path,
        device: torch.device,
    ) -> None:
        self.search = search
        self.config = config
        self.splits = splits
        self.store_directory = store_directory
        self.journal_path = journal_path
        self.device = device
        self.trials: list[Trial] = []
        self.journal: dict[str, Trial] = read_optional_json(journal_path)
        base_settings = config.settings.model_copy(update={"pretrained": False})
        base_model = assemble_model(
            config.architecture, len(splits.classes), base_settings, splits.clips
        )
        self.base_parameter_count = count_parameters(base_model)

    def run(self, output_directory: Path) -> None:
        """Search, and write `trials.csv` and `best.json` to `output_directory`."""
        search = self.search
        bounds = [(0, 1)] * len(search.space)
        result = minimize(
            self.compute_fitness,
            bounds,
            search.method,
            search.evaluations,
            self.config.seed,
            search.population,
        )
        if not math.isfinite(result.fun):
            raise UserError(
                f"every trial of {self.config.architecture} diverged; "
                "search lower learning rates (`search.space.learning_rate`)"
            )
        write_frame(output_directory / "trials.csv", pd.DataFrame(self.trials))
        best = {
            "settings": search.decode_point(result.x),
            "fitness": result.fun,
            "seconds": sum(trial["seconds"] for trial in self.journal.values()),
        }
        write_json(output_directory / "best.json", best)

    def compute_fitness(self, point: Any) -> float:
        """Return the fitness of a `point` of the unit cube, from the journal or a new trial."""
        overrides = self.search.decode_point(point)
        trial_number = len(self.trials) + 1
        report_progress(f"trial {trial_number}", len(self.trials) / self.search.evaluations)
        key = compute_digest(overrides)
        if key not in self.journal:
            start_time = time.monotonic()
            metrics = self._train_trial(overrides)
            self.journal[key] = metrics | {"seconds": time.monotonic() - start_time}
            write_json(self.journal_path, self.journal)
        trial = {"trial": trial_number, **overrides, **self.journal[key]}
        self.trials.append(trial)
        log.info("trial %d: fitness %.4f", trial_number, trial["fitness"])
        return trial["fitness"]

    def _train_trial(self, overrides: dict[str, Any]) -> Trial:
        if self.search.epochs:
            overrides = {"epochs": self.search.epochs} | overrides
        config = replace(self.config, settings=self.config.settings.with_overrides(overrides))
        with Trainer(config, self.splits, self.store_directory, self.device) as trainer:
            try:
                metrics = trainer.fit().best_metrics
            except DivergenceError:
                return {"fitness": math.inf}
        parameter_count = count_parameters(trainer.model)
        relative_size = parameter_count / self.base_parameter_count
        terms = (metrics["val_loss"], 1 - metrics["val_accuracy"], relative_size)
        weighted_terms = zip(self.search.weights, terms, strict=True)
        return {
            "fitness": sum(weight * term for weight, term in weighted_terms),
            "val_loss": metrics["val_loss"],
            "val_accuracy": metrics["val_accuracy"],
            "parameters": parameter_count,
        }
