"""One call for the common job."""

from typing import Any, Literal, overload

from mlsopt import methods
from mlsopt.counts import AlphabetSize, Counts, CountsLike
from mlsopt.mls.polytope import MaximumLikelihoodSet
from mlsopt.mls.problem import Projection
from mlsopt.result import Estimate


@overload
def estimate(
    counts: CountsLike,
    method: Literal["mls"] = "mls",
    *,
    alphabet_size: AlphabetSize = None,
    **options: Any,
) -> Projection: ...
@overload
def estimate(
    counts: CountsLike, method: str, *, alphabet_size: AlphabetSize = None, **options: Any
) -> Estimate: ...
def estimate(
    counts: CountsLike, method: str = "mls", *, alphabet_size: AlphabetSize = None, **options: Any
) -> Estimate:
    """Estimate the pmf behind a sample of counts.

    The default is the point of the Maximum Likelihood Set nearest to Good-Turing. It takes
    `tightness`, `reference` and every other keyword of `MaximumLikelihoodSet.project`.
    `alphabet_size` is the total number of symbols, if there are more than the counts list.

    >>> fit = estimate({"a": 5, "b": 2, "c": 1}, reference="uniform", alphabet_size=5)
    >>> round(fit["a"], 4), round(fit.unseen_mass, 4)
    (0.4219, 0.1687)
    """
    if isinstance(method, str) and method == "mls":
        mls = MaximumLikelihoodSet(counts, options.pop("tightness", 1.0), alphabet_size)
        return mls.project(**options)
    return methods.run(method, Counts(counts), alphabet_size, **options)
