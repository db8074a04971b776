"""The maximum-likelihood estimate, and rules that add a constant to each count."""

from mlsopt.arrays import real_number
from mlsopt.baselines.rule import Weights
from mlsopt.errors import InputError
from mlsopt.spectrum import Spectrum


def mle(spectrum: Spectrum) -> Weights:
    """p = n / N."""
    if not spectrum.total.all():
        raise InputError("the MLE needs at least one observation, and the counts are all zero")
    return Weights(spectrum.r)


def additive(spectrum: Spectrum, beta: float = 1.0) -> Weights:
    """p = (n + beta) / (N + beta k): Laplace at 1, Krichevsky-Trofimov at 1/2."""
    beta = real_number(beta, "beta")
    return Weights((spectrum.r + beta) / (1 + beta)) if beta else mle(spectrum)
