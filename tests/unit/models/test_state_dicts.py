"""Pin the state-dict layout of the built-in models, so that released weights keep loading."""

import hashlib
import json

import pytest
import torch

from sportsbench.config.catalog import BUILT_IN_MODELS
from sportsbench.models.registry import create_model

# `hash_state_dict_layout` of the models of sportsbench 0.3.0 with timm 1.0.32, for 5 classes.
# The digest of a released model must never change.
EXPECTED_DIGESTS = {
    "efficientnet_se": "0771653fc6fe46c1",
    "efficientnet_eca": "5e08cb736d6821dc",
    "efficientnet_ca": "9ef719d82a41aac8",
    "efficientnet_cbam": "3e3c3c7668c1717a",
    "efficientnet_cica": "828750bc6f931713",
    "efficientnet_cica_no_prototype": "828750bc6f931713",
    "efficientnet_cica_random": "828750bc6f931713",
    "efficientnet_cica_positive": "828750bc6f931713",
    "efficientnet_cica_stand_in": "828750bc6f931713",
    "medmamba_tiny": "2cef1761c10cdd8b",
    "inception_v4_sized": "7d7964c74cf3907d",
    "shot_net": "fe57c3ab535d5cfb",
    "cnn_tl": "26b227240829fd65",
    "vgg16_frames": "c455a2a60e93d28d",
    "vgg16_lstm": "3748aebd0a905ac7",
    "vgg16_bilstm": "0b81e9a8646b68f0",
    "vgg16_bilstm_channel": "baf191e3fa20ef48",
    "vgg16_bilstm_spatial": "8e8489c779b4d3d9",
    "vgg16_bilstm_cbam": "44c3676622aad34c",
    "vgg16_convlstm": "f075c74f032997f9",
    "c3d": "cb60d389834ffe59",
    "dual_branch_lstm": "35578348a264eda6",
}
CPU_ONLY_MODELS = {"medmamba_tiny"}  # its constructor reads tensor values


def hash_state_dict_layout(model):
    shapes = {key: list(tensor.shape) for key, tensor in model.state_dict().items()}
    return hashlib.sha256(json.dumps(shapes, sort_keys=True).encode()).hexdigest()[:16]


def test_every_built_in_model_has_a_digest():
    assert EXPECTED_DIGESTS.keys() == BUILT_IN_MODELS.keys()


@pytest.mark.parametrize("name", EXPECTED_DIGESTS)
def test_state_dict_keys_and_shapes(name):
    with torch.device("cpu" if name in CPU_ONLY_MODELS else "meta"):
        model = create_model(name, 5, pretrained=False)
    assert hash_state_dict_layout(model) == EXPECTED_DIGESTS[name]
