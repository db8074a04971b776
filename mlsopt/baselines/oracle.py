"""A yardstick that knows the truth but not the labels."""

import numpy as np
from numpy.typing import ArrayLike

from mlsopt.counts import Counts, CountsLike
from mlsopt.errors import InputError
from mlsopt.references import align
from mlsopt.result import Estimate


def natural_oracle(counts: CountsLike, truth: ArrayLike) -> Estimate:
    """Spread the true mass of each count class evenly over it.

    On every sample, no estimate that gives equal counts equal probability has a lower KL.
    """
    aligned = align(Counts(counts), truth, what="truth")
    if np.isnan(aligned.weights).any() or not aligned.weights.any():
        raise InputError("the truth must give every symbol a probability")
    counts, spectrum = aligned.counts, aligned.counts.spectrum
    mass = np.bincount(spectrum.index, counts.full_multiplicity * aligned.weights, spectrum.r.size)
    p = spectrum.spread(mass / mass.sum() / np.maximum(spectrum.size, 1))
    return Estimate(counts, p, "natural-oracle", ())
