"""The table of estimators, and the step from a name or other data to a reference."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlsopt.baselines.additive import additive, braess_sauer, mle, witten_bell
from mlsopt.baselines.ensemble import quantized_ensemble
from mlsopt.baselines.good_turing import good_turing
from mlsopt.baselines.orlitsky_suresh import orlitsky_suresh
from mlsopt.baselines.rule import Rule
from mlsopt.bayes.empirical import empirical_bayes
from mlsopt.bayes.npmle import npmle
from mlsopt.counts import AlphabetSize, Counts
from mlsopt.errors import InputError
from mlsopt.references import SHAPES, Reference, align, align_ranks
from mlsopt.result import Estimate

ReferenceLike: TypeAlias = str | Estimate | Counts | Mapping[Any, float] | ArrayLike

METHODS: dict[str, Callable[..., Estimate]] = {
    "mle": Rule("mle", mle),
    "additive": Rule("additive", additive),
    "braess-sauer": Rule("braess-sauer", braess_sauer),
    "witten-bell": Rule("witten-bell", witten_bell),
    "good-turing": Rule("good-turing", good_turing),
    "orlitsky-suresh": Rule("orlitsky-suresh", orlitsky_suresh),
    "quantized-ensemble": quantized_ensemble,
    "npmle": npmle,
    "empirical-bayes": empirical_bayes,
}


def run(method: str, counts: Counts, alphabet_size: AlphabetSize, **options: Any) -> Estimate:
    """Run a method of the table. It gets side information as an array over the full rows."""
    check_options(method, options)
    unlisted_weight = options.pop("reference_unlisted", None)
    if options.get("reference") is not None:
        resolved = resolve_reference(counts, options["reference"], alphabet_size, unlisted_weight)
        counts, options["reference"] = resolved.counts.with_notes(*resolved.notes), resolved.weights
    elif unlisted_weight is not None:
        raise InputError("reference_unlisted needs a reference")
    elif options.get("prior_rank") is not None:
        counts, options["prior_rank"] = align_ranks(counts, options["prior_rank"], alphabet_size)
    else:
        counts = counts.with_alphabet_size(alphabet_size)
    return METHODS[method](counts, **options)


def check_options(method: str, options: Mapping[str, Any]) -> None:
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from mls, {', '.join(METHODS)}")
    known = options_of(METHODS[method])
    for option in options:
        if option not in known:
            takes = ", ".join(known) or "none"
            raise InputError(f"method {method!r} has no option {option!r}; it takes {takes}")


@cache
def options_of(estimator: Callable[..., Estimate]) -> tuple[str, ...]:
    function = estimator.weigh if isinstance(estimator, Rule) else estimator
    names = tuple(inspect.signature(function).parameters)[1:]
    return names + ("reference_unlisted",) * ("reference" in names)


def resolve_reference(
    counts: Counts,
    reference: ReferenceLike,
    alphabet_size: AlphabetSize = None,
    unlisted_weight: float | None = None,
) -> Reference:
    """Any kind of reference, as weights over the alphabet that it and the counts share."""
    if not isinstance(reference, str | Counts):
        return align(counts, reference, alphabet_size, unlisted_weight)
    if unlisted_weight is not None:
        raise InputError("reference_unlisted goes with an array, a mapping or an estimate")
    if isinstance(reference, Counts):
        return _smooth_other_data(counts, reference, alphabet_size)
    counts = counts.with_alphabet_size(alphabet_size)
    if reference in SHAPES:
        spectrum = counts.spectrum
        return Reference(counts, spectrum.spread(SHAPES[reference](spectrum)), reference)
    if reference not in METHODS:
        names = ", ".join([*SHAPES, *METHODS])
        raise InputError(f"unknown reference {reference!r}; the names are {names}")
    fit = METHODS[reference](counts)
    return Reference(counts, fit.full_p, reference, fit.fallbacks)


def _smooth_other_data(counts: Counts, other: Counts, alphabet_size: AlphabetSize) -> Reference:
    if counts.is_histogram or other.is_histogram:
        raise InputError("a histogram names no symbols, so it cannot be matched to other data")
    counts = counts.with_symbols(other.labels).with_alphabet_size(alphabet_size)
    n = np.zeros_like(counts.n)
    n[[counts.row_of[label] for label in other.labels]] = other.n
    fit = METHODS["good-turing"](counts.with_counts(n))
    notes = tuple(f"In the reference: {note}" for note in other.notes + fit.fallbacks)
    return Reference(counts, fit.full_p, "good-turing on other data", notes)
