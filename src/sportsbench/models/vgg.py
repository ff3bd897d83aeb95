"""VGG's convolutional layers only: initializing its 120 million dense weights takes seconds."""

from typing import Any

import timm
import torch
from safetensors import safe_open
from torch import nn

from sportsbench.models.timm_models import download_weights, get_timm_config


def create_vgg_features(depth: int, pretrained: bool) -> tuple[nn.Sequential, dict[str, Any]]:
    """Return the convolutional layers of VGG-`depth` and timm's `pretrained_cfg` for them."""
    name = f"vgg{depth}.tv_in1k"
    with torch.device("meta"):
        vgg: Any = timm.create_model(name)
    layers = vgg.features.to_empty(device="cpu")
    if pretrained:
        weights_path = download_weights(get_timm_config(name))
        vgg.pretrained_cfg["revision"] = weights_path.parent.name
        with safe_open(weights_path, "pt") as file:
            layers.load_state_dict(
                {key: file.get_tensor(f"features.{key}") for key in layers.state_dict()}
            )
    else:
        for layer in layers:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return layers, vgg.pretrained_cfg
