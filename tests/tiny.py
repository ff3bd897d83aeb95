"""Models small enough to train in a test, named as `tiny:net` and so on."""

from torch import nn

from sportsbench.models.clips import ClipNetwork, FinalStates


def net(num_classes):
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, stride=2),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(8, num_classes),
    )


def linear(num_classes):
    return nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(12, num_classes))


def diverging(num_classes):
    model = linear(num_classes)
    nn.init.constant_(model[-1].weight, float("inf"))
    return model


def sized(num_classes, width=8, dropout=0.0):
    hidden = nn.Linear(12, width), nn.ReLU(), nn.Dropout(dropout)
    return nn.Sequential(*linear(2)[:2], *hidden, nn.Linear(width, num_classes))


def sequence(num_classes):
    frame = nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten())
    return ClipNetwork(frame, nn.Linear(12, 16), FinalStates(16, 16), nn.Linear(16, num_classes))


def prior(num_classes):
    """Sees nothing, and so can only learn how common each class is."""
    return nn.Sequential(*linear(2)[:2], nn.Threshold(99, 0), nn.Linear(12, num_classes))
