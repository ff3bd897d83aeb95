"""The builders of the built-in models, and model-name parsing, without importing torch."""

import re
from pathlib import Path

BACKBONE = "efficientnet_b0"
HUB_PREFIXES = ("hf-hub:", "hf_hub:")
LOCAL_PREFIX = "local-dir:"

_MODELS_BY_MODULE = {
    "attention": ["efficientnet_se", "efficientnet_eca", "efficientnet_ca", "efficientnet_cbam"],
    "cica": [
        "efficientnet_cica",
        "efficientnet_cica_no_prototype",
        "efficientnet_cica_random",
        "efficientnet_cica_positive",
        "efficientnet_cica_stand_in",
    ],
    "medmamba": ["medmamba_tiny"],
    "inception": ["inception_v4_sized"],
    "small": ["shot_net", "cnn_tl"],
    "strokes": [
        "vgg16_frames",
        "vgg16_lstm",
        "vgg16_bilstm",
        "vgg16_bilstm_channel",
        "vgg16_bilstm_spatial",
        "vgg16_bilstm_cbam",
        "vgg16_convlstm",
    ],
    "c3d": ["c3d"],
    "dual_branch": ["dual_branch_lstm"],
}
NOT_PRETRAINED = ("medmamba_tiny", "shot_net", "c3d", "dual_branch_lstm")
BUILT_IN_MODELS = {
    name: f"sportsbench.models.{module}:{name}"
    for module, names in _MODELS_BY_MODULE.items()
    for name in names
}


def get_builder_path(network: str) -> str | None:
    """The `module:callable` that builds a network, or None where timm does."""
    if network in BUILT_IN_MODELS:
        return BUILT_IN_MODELS[network]
    return network if ":" in network and not has_source(network) else None


def has_source(network: str) -> bool:
    """Whether the name is timm's form for a hub repository or a local directory."""
    return network.startswith((*HUB_PREFIXES, LOCAL_PREFIX))


def get_local_directory(network: str) -> Path | None:
    """The directory of a `local-dir:` name, or None for any other name."""
    is_local = network.startswith(LOCAL_PREFIX)
    return Path(network.removeprefix(LOCAL_PREFIX)).expanduser() if is_local else None


def get_directory_name(network: str) -> str:
    """A file-system-safe name for a network that `has_source`."""
    directory = get_local_directory(network)
    identifier = directory.resolve().name if directory else network.partition(":")[2]
    return re.sub(r"[^A-Za-z0-9_.+]+", "-", identifier).strip("-.+") or "model"


def get_backbone_name(network: str) -> str:
    """The network whose frozen features this one shares."""
    backbones = {"efficientnet": BACKBONE, "vgg16": "vgg16_frames"}
    return (
        backbones.get(network.partition("_")[0], network) if network in BUILT_IN_MODELS else network
    )
