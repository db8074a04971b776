"""The switch between Good-Turing and the raw count of Orlitsky and Suresh (2015)."""

import numpy as np

from mlsopt.baselines.rule import Weights
from mlsopt.spectrum import Spectrum


def orlitsky_suresh(spectrum: Spectrum) -> Weights:
    """The weight is r if r > N_{r+1}, and otherwise (r + 1)(N_{r+1} + 1) / N_r."""
    r, above = spectrum.r, spectrum.size_above()
    return Weights(np.where(r > above, r, (r + 1) * (above + 1) / np.maximum(spectrum.size, 1)))
