"""Create models by name."""

from collections.abc import Callable
from inspect import signature
from pkgutil import resolve_name
from typing import Any

from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import nn

from sportsbench.config.catalog import get_builder_path
from sportsbench.models.timm_models import create_timm_model, get_timm_config
from sportsbench.utils.errors import UserError, create_unknown_name_error


def create_model(
    name: str,
    num_classes: int,
    pretrained: bool = True,
    dropout: float = 0.2,
    image_size: int | tuple[int, int] | None = None,
    options: dict[str, Any] | None = None,
) -> nn.Module:
    """Build a model that maps normalized images or clips to logits.

    Args:
        name: A built-in name, a timm name or `module:callable`.
        num_classes: Number of output logits.
        pretrained: Whether to load pretrained weights.
        dropout: Dropout probability before the classifier.
        image_size: Side length or (height, width), for models with a fixed input size.
        options: Further keyword arguments of the builder.

    Returns:
        The model. A builder receives `pretrained`, `dropout` and `image_size` only if it has
        parameters of those names.
    """
    builder = resolve_builder(name)
    parameter_names = set(signature(builder).parameters) if builder else set()
    standard_arguments = {"pretrained": pretrained, "dropout": dropout, "image_size": image_size}
    # Only a callable with a `num_classes` parameter receives options. Otherwise a run record could
    # call an arbitrary function with arbitrary arguments.
    option_names: set[str] = set()
    if "num_classes" in parameter_names:
        option_names = parameter_names - {"num_classes", *standard_arguments}
    if unknown_options := set(options or ()) - option_names:
        raise create_unknown_name_error(f"option of {name}", min(unknown_options), option_names)
    if builder:
        arguments = {k: v for k, v in standard_arguments.items() if k in parameter_names}
        return builder(num_classes=num_classes, **arguments, **(options or {}))
    return create_timm_model(name, num_classes, pretrained, dropout, image_size)


def resolve_builder(name: str) -> Callable[..., nn.Module] | None:
    """Return the builder of model `name`, or None for a timm model; raise if `name` is unknown."""
    if builder_path := get_builder_path(name):
        try:
            return resolve_name(builder_path)
        except (ImportError, AttributeError, ValueError) as error:
            raise UserError(f"unknown model '{name}': {error}") from None
    get_timm_config(name)
    return None


def get_backbone_preprocessing(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return the `crop_fraction` and `interpolation` of pretraining, where they are specified."""
    if resolve_builder(name):
        try:
            config = getattr(create_model(name, 2, False, options=options), "pretrained_cfg", {})
        except UserError:
            raise
        except Exception as error:  # a user's builder may raise anything
            raise UserError(f"cannot build the model '{name}': {error!r}") from None
    else:
        config = get_timm_config(name).to_dict()
    preprocessing = {}
    if "interpolation" in config:
        preprocessing["interpolation"] = config["interpolation"]
    if "crop_pct" in config:
        preprocessing["crop_fraction"] = min(1, config["crop_pct"])
    return preprocessing


def count_parameters(model: nn.Module) -> int:
    """Return the number of scalar parameters, trainable or not."""
    return sum(parameter.numel() for parameter in model.parameters())


def get_normalization(model: nn.Module) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the per-channel mean and standard deviation of pretraining, or else ImageNet's."""
    config = getattr(model, "pretrained_cfg", {})
    return config.get("mean", IMAGENET_DEFAULT_MEAN), config.get("std", IMAGENET_DEFAULT_STD)
