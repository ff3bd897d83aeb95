"""Validation of ensembles, teachers and searches, and the default models."""

import pytest
from support import TINY

from sportsbench.config.defaults import get_default_models
from sportsbench.config.settings import Dimension
from sportsbench.config.study import Study
from sportsbench.utils.errors import UserError

NET = TINY["models"][0]
LINEAR = TINY["models"][1]
ENSEMBLE = {"name": "both", "ensemble": ["net", "linear"]}


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([ENSEMBLE, NET, LINEAR], "list net before both"),
        ([NET | {"training": {"teacher": "net"}}], "list net before net"),
        ([NET | {"seeds": [1]}, LINEAR, ENSEMBLE], "needs a run of net at seed 2"),
        ([NET | {"training": {"image_size": 64}}, LINEAR, ENSEMBLE], "inputs of the same kind"),
        ([NET | {"training": {"tune_blocks": 1}}], "needs `freeze: true`"),
    ],
)
def test_invalid_model_reference_is_rejected(models, message):
    with pytest.raises(UserError, match=message):
        Study.parse(TINY | {"models": models}, "")


def test_dimension_maps_unit_interval():
    assert Dimension(log=(1e-4, 1)).get_value(0.5) == pytest.approx(1e-2)
    assert Dimension(range=(2, 4)).get_value(0.25) == 2.5
    assert [
        Dimension(integer=(1, 3)).get_value(fraction) for fraction in (0, 0.33, 0.34, 0.7, 1)
    ] == [
        1,
        1,
        2,
        3,
        3,
    ]
    assert Dimension.parse({"choice": ["64", "0.5", "sgd"]}, "").choice == (64, 0.5, "sgd")


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"space": {"learning_rte": {"log": [1, 2]}}}, "nearest valid one is 'learning_rate'"),
        ({"space": {"image_size": {"integer": [32, 64]}}}, "cannot be searched"),
        ({"space": {"dropout": {"range": [0, 1]}}}, "less than 1"),
        ({"space": {"dropout": {"range": [0.5, 0.1]}}}, "lower end first"),
        ({"space": {"batch_size": {"range": [8, 9.5]}}}, "valid integer"),
        ({"space": {"batch_size": {"range": [8, 64]}}}, "whole numbers"),
        ("aso", "needs a `space`"),
    ],
)
def test_invalid_search_is_rejected(search, message):
    with pytest.raises(UserError, match=message):
        Study.parse(TINY | {"search": search}, "")


@pytest.mark.parametrize("clips", [False, True])
@pytest.mark.parametrize("gpu", [False, True])
def test_default_models_match_hardware(clips, gpu):
    study = Study.parse({"data": ".", "models": get_default_models(clips, gpu)}, "")
    assert study.pairs == [(study.models[1].name, "efficientnet_b0")]
    assert all(study.get_training(model).freeze for model in study.models) != gpu
