"""Create timm models by registered name, alias, hub repository or local directory."""

from pathlib import Path
from typing import Any

import timm
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from timm.models import VGG, PretrainedCfg, get_deprecated_models, get_pretrained_cfg
from timm.models._hub import load_model_config_from_path
from torch import nn

from sportsbench.config.catalog import (
    BUILT_IN_MODELS,
    LOCAL_PREFIX,
    get_local_directory,
    has_source,
)
from sportsbench.utils.errors import UserError, create_unknown_name_error, require_path
from sportsbench.utils.files import read_json

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
PICKLED_WEIGHTS_FILE = "pytorch_model.bin"


def create_timm_model(
    name: str,
    num_classes: int,
    pretrained: bool,
    dropout: float,
    image_size: int | tuple[int, int] | None,
) -> nn.Module:
    """Build a timm model. The parameters are those of `registry.create_model`.

    Returns:
        The model. Its `pretrained_cfg` also records the source and revision of the weights.
    """
    config = get_timm_config(name)
    options: dict[str, Any] = {"num_classes": num_classes, "drop_rate": dropout}
    if image_size and config.fixed_input_size:
        options["img_size"] = image_size
    provenance: dict[str, Any] = {}
    if has_source(name):
        directory = _locate_directory(name, with_weights=pretrained)
        provenance["timm_config"] = read_json(directory / CONFIG_FILE)
        if not get_local_directory(name):
            provenance |= {"hf_hub_id": name.partition(":")[2], "revision": directory.name}
        name = f"{LOCAL_PREFIX}{directory}"
    else:
        name = _resolve_alias(name)
        if pretrained and not config.has_weights:
            raise UserError(
                f"{name} has no pretrained weights; set `pretrained: false` to train it"
            )
        if pretrained and config.hf_hub_id:
            weights_path = download_weights(config)
            overlay = {"file": str(weights_path), "custom_load": config.custom_load == "hf"}
            options["pretrained_cfg_overlay"] = overlay
            provenance["revision"] = weights_path.parent.name
    model: Any = timm.create_model(name, pretrained, **options)
    model.pretrained_cfg.update(provenance)
    if isinstance(model, VGG):
        model.pre_logits.drop.p = 0  # timm applies `drop_rate` here as well as at the classifier
    return model


def get_timm_config(name: str) -> PretrainedCfg:
    """Return timm's pretraining configuration for `name`; raise if `name` is unknown."""
    if not has_source(name):
        return get_pretrained_cfg(_resolve_alias(name)) or PretrainedCfg()
    directory = _locate_directory(name, with_weights=False)
    try:
        config, architecture, _ = load_model_config_from_path(directory)
        pretrained_cfg = PretrainedCfg(**config)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{CONFIG_FILE} of {name} describes no timm model: {error!r}") from None
    _resolve_alias(architecture)
    return pretrained_cfg


def download_weights(config: PretrainedCfg) -> Path:
    """Return the cached weights file, whose parent directory is named after the hub revision."""
    return _download_file(str(config.hf_hub_id), config.hf_hub_filename or WEIGHTS_FILE)


def _resolve_alias(name: str) -> str:
    name = get_deprecated_models().get(name) or name
    if "." in name and name not in (tagged_names := timm.list_models(include_tags=True)):
        raise create_unknown_name_error("model", name, tagged_names)
    if not timm.is_model(name) or name in get_deprecated_models():
        raise create_unknown_name_error("model", name, [*BUILT_IN_MODELS, *timm.list_models()])
    return name


def _locate_directory(name: str, with_weights: bool) -> Path:
    """Return the local directory or hub snapshot that contains the model's `CONFIG_FILE`."""
    if directory := get_local_directory(name):
        return require_path("model configuration", directory / CONFIG_FILE).parent
    repository = name.partition(":")[2]
    snapshot = _download_file(repository, CONFIG_FILE).parent
    has_weights = any((snapshot / file).exists() for file in (WEIGHTS_FILE, PICKLED_WEIGHTS_FILE))
    if with_weights and not has_weights:
        try:
            _download_file(repository, WEIGHTS_FILE)
        except UserError:
            _download_file(repository, PICKLED_WEIGHTS_FILE)
        return _download_file(repository, CONFIG_FILE).parent  # the branch may have moved
    return snapshot


def _download_file(repository: str, filename: str) -> Path:
    """Download a file unless it is cached, so that offline nodes make no network request."""
    repository_id, _, revision = repository.partition("@")
    try:
        cached = try_to_load_from_cache(repository_id, filename, revision=revision or None)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository_id, filename, revision=revision or None))
    except Exception as error:  # the hub client raises its HTTP library's types as well as its own
        raise UserError(f"cannot download {filename} of {repository}: {error}") from None
