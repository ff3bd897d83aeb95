"""The compatibility of training settings with stored runs and cache keys."""

import pytest

from sportsbench.config.settings import IMPLICIT_SETTINGS, Training
from sportsbench.utils.errors import UserError

FIRST_RELEASE_SETTINGS = {
    *("epochs", "batch_size", "learning_rate", "weight_decay", "dropout", "image_size"),
    *("augment", "pretrained", "freeze"),
}


def test_every_added_setting_has_implicit_value():
    assert set(Training.model_fields) - FIRST_RELEASE_SETTINGS == set(IMPLICIT_SETTINGS)
    assert set(Training.model_fields) >= FIRST_RELEASE_SETTINGS


def test_key_values_omit_implicit_values():
    assert set(Training(**IMPLICIT_SETTINGS).get_key_values()) == FIRST_RELEASE_SETTINGS
    assert Training(frames=8).get_key_values(["frames", "mirror"]) == {"frames": 8}


def test_equal_masks_have_one_value():
    corner, band = (0.8, 0, 1, 0.1), (0, 0.9, 1, 1)
    assert Training(mask=list(corner)).mask == (corner,)
    assert Training(mask=[list(corner), band, corner]).mask == (band, corner)
    assert Training(mask=["0.8", "0", "1", ".1"]).mask == (corner,)
    assert Training(mask=[]).get_key_values(["mask"]) == {}
    settings = Training(mask=corner)
    assert Training.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        ([1100, 0, 1280, 60], "fractions from 0 to 1, not pixels"),
        ([[0.8, 0.1, 0.2, 0.1]], "left < right"),
        ([0, 0, 1], "four numbers"),
        ("top right", "four numbers"),
        ([[0, 0, 1, 0.1], 0.5], "four numbers"),
        ([0, 0, 1, 1], "whole image"),
    ],
)
def test_invalid_mask_is_explained(mask, message):
    with pytest.raises(UserError, match=f"mask: .*{message}"):
        Training.parse({"mask": mask}, "study")
