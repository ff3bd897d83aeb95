"""Build the model of one run from its name, its settings and the input type."""

from torch import nn

from sportsbench.config.settings import Training
from sportsbench.models.clips import TakesClips
from sportsbench.models.registry import create_model
from sportsbench.models.supervised import is_label_conditioned
from sportsbench.models.wrappers import FrameAverage, Mirrored
from sportsbench.utils.errors import UserError


def assemble_model(name: str, num_classes: int, settings: Training, clips: bool) -> nn.Module:
    """Create a model and wrap it for clip input and for test-time mirroring.

    Args:
        name: A built-in name, a timm name or `module:callable`.
        num_classes: Number of output logits.
        settings: Supplies `pretrained`, `dropout`, the image size, `options` and `mirror`.
        clips: Whether the samples are video clips.

    Returns:
        A model that maps a normalized batch to logits.
    """
    image_size = settings.shape if settings.image_width else settings.image_size
    model = create_model(
        name, num_classes, settings.pretrained, settings.dropout, image_size, settings.options
    )
    if isinstance(model, TakesClips) and not clips:
        raise UserError(f"{name} is a network for video clips, but the data holds images")
    if clips and not isinstance(model, TakesClips):
        if is_label_conditioned(model):
            raise UserError(f"{name} reads one label for each image, so it cannot be used on clips")
        model = FrameAverage(model)
    return Mirrored(model) if settings.mirror else model
