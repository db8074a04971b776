"""Estimate a probability mass function from a small sample over a large alphabet."""

from importlib import import_module
from types import ModuleType

from mlsopt import baselines, metrics
from mlsopt.api import estimate
from mlsopt.batch import Estimates, estimate_many
from mlsopt.counts import Counts
from mlsopt.errors import (
    InfeasibleError,
    InputError,
    MlsoptError,
    SolverError,
    TooLargeError,
    UnknownLabelError,
    VerificationError,
)
from mlsopt.io import read_counts, read_estimate, read_reference, read_samples, write_estimate
from mlsopt.mls.polytope import MaximumLikelihoodSet
from mlsopt.mls.problem import Projection
from mlsopt.result import Estimate

__all__ = [
    "Counts",
    "Estimate",
    "Estimates",
    "InfeasibleError",
    "InputError",
    "MaximumLikelihoodSet",
    "MlsoptError",
    "Projection",
    "SolverError",
    "TooLargeError",
    "UnknownLabelError",
    "VerificationError",
    "baselines",
    "estimate",
    "estimate_many",
    "metrics",
    "read_counts",
    "read_estimate",
    "read_reference",
    "read_samples",
    "write_estimate",
]


def __getattr__(name: str) -> ModuleType:
    """These subpackages load heavy libraries, so they wait until they are used."""
    if name in ("plot", "studies"):
        return import_module(f"mlsopt.{name}")
    raise AttributeError(f"module 'mlsopt' has no attribute {name!r}")
