"""The interface through which a layer reads labels in training and adds terms to the loss."""

from torch import Tensor, nn


class Supervised(nn.Module):
    """A layer that may read `labels` and set `penalty`. Both are None in a plain call."""

    labels: Tensor | None = None
    penalty: Tensor | None = None
    # Whether the output depends on `labels`. If so, the label-leak diagnostic runs.
    steered = True


def get_supervised_layers(model: nn.Module) -> list[Supervised]:
    """Return the `Supervised` modules of `model`."""
    return [layer for layer in model.modules() if isinstance(layer, Supervised)]


def is_label_conditioned(model: nn.Module) -> bool:
    """Return whether the output of any layer of `model` depends on the labels."""
    return any(layer.steered for layer in get_supervised_layers(model))


def forward_with_labels(
    model: nn.Module, inputs: Tensor, labels: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """Return the logits and the layers' penalties, then reset `labels` and `penalty` to None."""
    layers = get_supervised_layers(model)
    try:
        for layer in layers:
            layer.labels = labels
        return model(inputs), [layer.penalty for layer in layers if layer.penalty is not None]
    finally:
        for layer in layers:
            layer.labels = layer.penalty = None
