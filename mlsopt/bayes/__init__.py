"""Estimators that learn a prior on the symbols' rates from the sample, and return posterior means.

A symbol's count is taken as Poisson with rate N p. The rates are independent draws from the prior.
"""

from mlsopt.bayes.posterior import Posterior

__all__ = ["Posterior"]
