"""Teacher features, and the students that are trained on them."""

import numpy as np
import torch
from safetensors.torch import load_file
from support import TINY, get_run_stamps, run_study

from sportsbench.data.split_samples import DataSplits
from sportsbench.inference.loading import load_run

CPU = torch.device("cpu")
NET = TINY["models"][0]
LINEAR = TINY["models"][1]
ENSEMBLE = {"name": "both", "ensemble": ["net", "linear"]}
STUDENT = NET | {"name": "student", "training": {"teacher": "both"}}


def load_training_inputs(run, plan, root):
    splits = DataSplits(plan.layout.manifest, plan.layout.get_split_path(1))
    return run.preprocess_samples(run.decode_samples(root, splits.train.id))


def test_teacher_features_cover_training_split_only(image_directory):
    plan = run_study("train", models=[NET, LINEAR, ENSEMBLE, STUDENT], seeds=[1])
    expected = []
    for member in ENSEMBLE["ensemble"]:
        run = load_run(plan.layout.get_run_directory(member, 1), CPU)
        inputs = load_training_inputs(run, plan, image_directory)
        features = run.model[:-1](inputs).detach().numpy()
        centred = features - features.mean(0)
        expected.append(centred / centred.std(ddof=1))
    teacher_features = load_file(plan.stages["teach/both/seed-1"].outputs[0])["features"]
    np.testing.assert_allclose(teacher_features, np.hstack(expected), atol=1e-4)

    student, plain = (
        load_file(plan.layout.get_run_directory(name, 1) / "model.safetensors")
        for name in ("student", "net")
    )
    assert student.keys() == plain.keys()
    assert not torch.equal(student["0.weight"], plain["0.weight"])


def test_mirrored_teacher_features_average_both_views(image_directory):
    frozen = NET | {"training": {"freeze": True, "mirror": True}}
    student = STUDENT | {"training": {"teacher": "net"}}
    plan = run_study("train", models=[frozen, student], seeds=[1])
    run = load_run(plan.layout.get_run_directory("net", 1), CPU)
    inputs = load_training_inputs(run, plan, image_directory)
    backbone = run.model.network[:-1]
    features = (backbone(inputs) + backbone(inputs.flip(-1))).detach() / 2
    centred = features - features.mean(0)
    teacher_features = load_file(plan.stages["teach/net/seed-1"].outputs[0])["features"]
    np.testing.assert_allclose(teacher_features, centred / centred.std(), atol=1e-4)


def test_student_is_retrained_when_teacher_changes(image_directory):
    others = [LINEAR, ENSEMBLE, STUDENT]
    run_study("train", models=[NET, *others], seeds=[1])
    before = get_run_stamps()
    run_study("train", models=[NET | {"training": {"epochs": 3}}, *others], seeds=[1])
    changed = {run for run, stamp in get_run_stamps().items() if before[run] != stamp}
    assert changed == {"net/seed-1", "both/seed-1", "student/seed-1"}
