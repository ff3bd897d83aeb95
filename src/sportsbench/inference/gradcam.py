"""Grad-CAM (Selvaraju et al., 2017), at the last feature map on which the logits depend."""

import math

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

OVERLAY_OPACITY = 0.6


def compute_grad_cam(model: nn.Module, image: Tensor, class_index: int) -> np.ndarray:
    """Compute a class activation map.

    Args:
        model: Any image classifier.
        image: One normalised input of 1 x 3 x H x W.
        class_index: The logit to explain.

    Returns:
        Values in [0, 1] at the feature map's resolution, or 1 x 1 zeros if there is no such map.
    """
    outputs: list[Tensor] = []
    aspect_ratio = image.shape[3] / image.shape[2]

    def record_output(layer: nn.Module, _: object, output: object) -> None:
        # A transformer's last linear layers output queries and keys, not features.
        if isinstance(layer, nn.Linear) or not isinstance(output, Tensor):
            return
        if _reshape_to_grid(output, aspect_ratio) is not None:
            outputs.append(output)

    hooks = [layer.register_forward_hook(record_output) for layer in model.modules()]
    try:
        with torch.enable_grad():
            score = model(image.clone().requires_grad_())[0, class_index]
    finally:
        for hook in hooks:
            hook.remove()
    for output in reversed(outputs):
        if not output.requires_grad:
            continue
        (gradient,) = torch.autograd.grad(score, output, retain_graph=True, allow_unused=True)
        gradients = _reshape_to_grid(gradient, aspect_ratio)
        activations = _reshape_to_grid(output.detach(), aspect_ratio)
        if gradients is not None and activations is not None and gradients.any():
            heat_map = (activations * gradients.mean((0, 1))).sum(-1).relu()
            return (heat_map / heat_map.max().clamp(min=1e-12)).float().cpu().numpy()
    return np.zeros((1, 1), np.float32)


def _reshape_to_grid(output: Tensor | None, aspect_ratio: float) -> Tensor | None:
    """Return H x W x C from 1 x C x H x W, 1 x H x W x C or 1 x tokens x C; otherwise None."""
    if output is None or output.ndim < 3 or len(output) != 1:
        return None
    features = output[0]

    def matches_aspect_ratio(height: int, width: int) -> bool:
        # Strided layers round each side separately, which changes any ratio other than 1.
        tolerance = 0 if aspect_ratio == 1 else 2 * max(1, aspect_ratio)
        return height * width > 1 and abs(width - height * aspect_ratio) <= tolerance

    if features.ndim == 3 and matches_aspect_ratio(*features.shape[1:]):
        return features.permute(1, 2, 0)
    if features.ndim == 3 and matches_aspect_ratio(*features.shape[:2]):
        return features
    height = int(math.sqrt(len(features) / aspect_ratio))
    if features.ndim == 2 and height > 1:
        width = min(round(height * aspect_ratio), len(features) // height)
        return features[-height * width :].unflatten(0, (height, width))  # without prefix tokens
    return None


def overlay_heat_map(image: np.ndarray, heat_map: np.ndarray) -> Image.Image:
    """Blend `heat_map`, resized and colour-mapped, over a greyscale copy of `image`."""
    from matplotlib import colormaps  # slow to import, and not needed for plain prediction

    background = Image.fromarray(image).convert("L").convert("RGB")
    upsampled = Image.fromarray(heat_map).resize(background.size, Image.Resampling.BICUBIC)
    colours = colormaps["viridis"](np.asarray(upsampled).clip(0, 1), bytes=True)[..., :3]
    return Image.blend(background, Image.fromarray(colours), OVERLAY_OPACITY)
