"""BatchNorm's epsilon, which is not among the saved weights and may depend on `pretrained`."""

from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm


def get_batch_norm_eps(model: nn.Module) -> float | list[float]:
    """Return the epsilon that all BatchNorm layers share, or else a list with one per layer."""
    values = [layer.eps for layer in model.modules() if isinstance(layer, _BatchNorm)]
    return values[0] if len(set(values)) == 1 else values


def set_batch_norm_eps(model: nn.Module, eps: float | list[float]) -> None:
    """Apply a value that `get_batch_norm_eps` returned."""
    layers = [layer for layer in model.modules() if isinstance(layer, _BatchNorm)]
    for index, layer in enumerate(layers):
        layer.eps = eps[index] if isinstance(eps, list) else eps
