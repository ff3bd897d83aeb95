"""Derivative-free optimisers, for hyperparameter search and the CEC-2017 benchmark."""

from sportsbench.search.optimizer import Optimizer, Result, minimize

__all__ = ["Optimizer", "Result", "minimize"]
