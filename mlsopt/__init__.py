"""Estimate a probability mass function from a small sample over a large alphabet.

Each name is imported when it is first used, so that `import mlsopt` and `--help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlsopt import baselines as baselines
    from mlsopt import bayes as bayes
    from mlsopt import metrics as metrics
    from mlsopt import ngram as ngram
    from mlsopt import plot as plot
    from mlsopt import studies as studies
    from mlsopt.api import estimate as estimate
    from mlsopt.batch import Estimates as Estimates
    from mlsopt.batch import estimate_many as estimate_many
    from mlsopt.counts import Counts as Counts
    from mlsopt.errors import *  # noqa: F403
    from mlsopt.io import *  # noqa: F403
    from mlsopt.mls.coarse import estimate_coarse as estimate_coarse
    from mlsopt.mls.polytope import MaximumLikelihoodSet as MaximumLikelihoodSet
    from mlsopt.mls.problem import Projection as Projection
    from mlsopt.result import Estimate as Estimate

_NAMES = {
    "api": ["estimate"],
    "batch": ["Estimates", "estimate_many"],
    "counts": ["Counts"],
    "errors": [
        *("MlsoptError", "InputError", "TooLargeError", "InfeasibleError"),
        *("UnknownLabelError", "SolverError", "VerificationError"),
    ],
    "io": [
        "read_counts",
        "read_estimate",
        "read_reference",
        "read_samples",
        "read_sentences",
        "write_estimate",
    ],
    "mls.coarse": ["estimate_coarse"],
    "mls.polytope": ["MaximumLikelihoodSet"],
    "mls.problem": ["Projection"],
    "result": ["Estimate"],
}
_MODULES = ["baselines", "bayes", "errors", "io", "metrics", "ngram", "plot", "studies"]
_HOME = {name: module for module, names in _NAMES.items() for name in names}

__all__ = sorted(_HOME)


def __dir__() -> list[str]:
    return sorted([*_HOME, *_MODULES])


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"mlsopt.{name}")
        if name not in _HOME:
            raise AttributeError(f"module 'mlsopt' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"mlsopt.{_HOME[name]}"), name)
        return globals()[name]
