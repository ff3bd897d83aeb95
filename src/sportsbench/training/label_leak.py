"""The label-leak diagnostic: the only evaluation that passes true labels to a model."""

import torch
from torch import Tensor, nn

from sportsbench.models.supervised import forward_with_labels
from sportsbench.training.loader import BatchLoader, Samples


@torch.no_grad()
def compute_logits_with_labels(network: nn.Module, loader: BatchLoader, samples: Samples) -> Tensor:
    """Return the logits of `samples` when the `Supervised` layers receive the true labels."""
    network.eval()
    label_batches = torch.from_numpy(samples.labels).to(loader.device).split(loader.batch_size)
    batches = zip(loader.iterate_inputs(samples.rows), label_batches, strict=True)
    logits = [forward_with_labels(network, inputs, labels)[0] for inputs, labels in batches]
    return torch.cat(logits).cpu()
