"""Tests of the CICA attention module."""

import pytest
import torch
from torch.nn.functional import cosine_similarity
from torch.testing import assert_close

from sportsbench.models.cica import CICA
from sportsbench.models.supervised import forward_with_labels


@pytest.fixture(autouse=True)
def set_seed():
    torch.manual_seed(0)


def test_cica_matches_paper_equations():
    module = CICA(6, 4)
    first, x = torch.randn(2, 5, 6, 3, 3)
    labels = torch.tensor([0, 1, 1, 2, 0])
    forward_with_labels(module, first, labels)
    prototypes = torch.stack([first[labels == k].mean((0, 2, 3)) for k in range(3)])
    assert_close(module.prototypes[:3], prototypes)

    def compute_attention(z, other):
        return torch.stack(
            [module.mlp(torch.stack([a, b, a - b])) for a, b in zip(z, other, strict=True)]
        ).sigmoid()

    output, (penalty,) = forward_with_labels(module, x, labels)
    errors = []
    for sample, label, result in zip(x, labels, output, strict=True):
        z = sample.mean((1, 2))
        negative_prototype = max(
            (p for k, p in enumerate(prototypes) if k != label),
            key=lambda p: cosine_similarity(z, p, 0),
        )
        weights = compute_attention(z, 0.7 * z + 0.3 * negative_prototype)
        assert_close(result, weights[..., None] * sample)
        errors.append((weights - compute_attention(z, z)) ** 2)
    assert_close(penalty, 0.05 * torch.stack(errors).mean())
    means = torch.stack([x[labels == k].mean((0, 2, 3)) for k in range(3)])
    assert_close(module.prototypes[:3], 0.9 * prototypes + 0.1 * means)
    assert module.seen.tolist() == [True, True, True, False]


@pytest.mark.parametrize("strategy", ["hardest", "random", "positive", "none"])
def test_cica_evaluation_uses_per_sample_pseudo_labels(strategy):
    module = CICA(16, 4, strategy)
    x = torch.randn(12, 16, 3, 3)
    forward_with_labels(module, x, torch.arange(12) % 4)
    before = module.prototypes.clone()
    output = module.eval()(x)
    assert_close(torch.cat([module(sample[None]) for sample in x]), output)
    nearest = cosine_similarity(x.mean((2, 3))[:, None], before, dim=2).argmax(1)
    assert_close(forward_with_labels(module, x, nearest)[0], output)
    assert torch.equal(module.prototypes, before)
    assert module.labels is None


def test_prototypes_stay_fp32_under_autocast():
    module = CICA(8, 2)
    with torch.autocast("cpu", torch.bfloat16):
        output, _ = forward_with_labels(
            module, torch.randn(4, 8, 2, 2).bfloat16(), torch.arange(4) % 2
        )
    assert (output.dtype, module.prototypes.dtype) == (torch.bfloat16, torch.float32)
