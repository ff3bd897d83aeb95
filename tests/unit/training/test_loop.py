"""The training loop: schedule, model selection, class weights and divergence."""

import numpy as np
import pytest
import torch
from scipy.stats import entropy
from sklearn.metrics import f1_score
from support import CLASSES, TINY, get_run_stamps, run_study

from sportsbench.artifacts.tables import read_frame
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import read_json

NET = TINY["models"][0]
LINEAR = TINY["models"][1]


def test_run_learns_and_keeps_best_epoch(image_directory):
    plan = run_study("train", models=[NET], seeds=[1], training={"epochs": 8})
    run = plan.layout.get_run_directory("net", 1)
    predictions, validation, history = (
        read_frame(run / f"{n}.csv") for n in ("predictions", "validation", "history")
    )
    assert list(predictions) == ["id", "label", "predicted", *(f"p_{name}" for name in CLASSES)]
    assert (predictions.label == predictions.predicted).mean() > 0.9
    best_f1 = history.set_index("epoch").val_f1[read_json(run / "run.json")["best_epoch"]]
    assert best_f1 == history.val_f1.max()
    assert best_f1 == pytest.approx(
        f1_score(validation.label, validation.predicted, average="weighted")
    )
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.02)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 8)
    for rate in history.learning_rate:
        assert rate == pytest.approx(cosine.get_last_lr()[0])
        optimizer.step()
        cosine.step()


def test_early_stopping_and_final_learning_rate(image_directory):
    training = {"epochs": 40, "patience": 2, "final_learning_rate": 0.2, "learning_rate": 0.3}
    plan = run_study("train", models=[LINEAR], seeds=[1], training=training)
    history = read_frame(plan.layout.get_run_directory("linear", 1) / "history.csv")
    best = history.sort_values(["val_f1", "val_loss"], ascending=[False, True]).epoch.iloc[0]
    assert len(history) == best + 2 < 40
    np.testing.assert_allclose(
        history.learning_rate, 0.25 + 0.05 * np.cos(np.pi * history.index / 40)
    )


def test_class_weights_balance_rare_class(image_directory):
    for index in range(5, 20):
        (image_directory / f"NA/{index}.png").unlink()
    training = {"epochs": 15, "augment": False, "batch_size": 64, "learning_rate": 0.1}
    prior_only = {"name": "net", "architecture": "tiny:prior"}
    for weighted, expected in ((False, 3 / 31), (True, 1 / 3)):
        plan = run_study(
            "train", models=[prior_only], seeds=[1], training=training | {"class_weights": weighted}
        )
        history = read_frame(plan.layout.get_run_directory("net", 1) / "history.csv")
        loss = history.train_loss.iloc[-1]
        assert loss == pytest.approx(entropy([expected, *[(1 - expected) / 2] * 2]), abs=0.04)


def test_divergence_raises_and_preserves_finished_run(image_directory):
    run_study("train", models=[NET], seeds=[1])
    before = get_run_stamps()
    with pytest.raises(UserError, match="training loss is not finite"):
        run_study("train", models=[NET | {"architecture": "tiny:diverging"}], seeds=[1])
    assert get_run_stamps() == before
