"""Each symbol's posterior mean and interval under a fitted prior."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from mlsopt._util.arrays import Floats, Ints
from mlsopt.bayes.belief import Belief, around, tail
from mlsopt.bayes.grid import binned
from mlsopt.bayes.population import Population
from mlsopt.bayes.strata import Strata
from mlsopt.result import INTERVAL_COLUMNS, LEVEL, Estimate, Interval


@dataclass(frozen=True, eq=False)
class Rates:
    """The posterior of each entry's rate, given its stratum's prior and its class of counts."""

    population: Population
    priors: Floats
    strata: Strata
    count: Ints

    @cached_property
    def mean(self) -> Floats:
        """Interpolated between strata, so that it moves smoothly with the side information."""
        table = np.log(self.population.expected_rates(self.priors))
        if len(table) == 1:
            rates: Floats = np.exp(table[0])[self.count]
            return rates
        slopes = np.diff(table, axis=0, append=table[-1:])
        below = self.strata.position.astype(np.int64)
        cell = below * table.shape[1] + self.count
        mean: Floats = np.exp(table.take(cell) + slopes.take(cell) * (self.strata.position - below))
        return mean

    def log_spreads(self, *chances: float) -> list[Floats]:
        """For each chance, the log of each entry's quantile over its mean."""
        grid, r = self.population.grid, self.population.r
        bins = binned(r, self.population.size)[1]
        keys, cell = np.unique(
            self.strata.index * grid.r.size + bins[self.count], return_inverse=True
        )
        stratum, count = np.divmod(keys, grid.r.size)
        weights = self.priors[stratum] * grid.likelihood[count]
        weights /= weights.sum(axis=1, keepdims=True)
        means = grid.posterior_mean[count]
        means /= (weights * means).sum(axis=1, keepdims=True)
        # Lognormal parts. A point that is nearly an atom stands for its whole step of the grid.
        variances = 1 / (np.minimum(grid.shape, 6 / grid.step**2) + grid.r[count, None])
        belief = Belief(weights, np.log(means) - variances / 2, variances)
        within_bin = np.sqrt((grid.r[bins] + 1) / (r + 1))[self.count]
        return [belief.quantiles(chance)[cell] * within_bin for chance in chances]


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Estimate):
    """The estimate of the method "empirical-bayes", which has intervals.

    Attributes
    ----------
    trust : float
        The weight, from 0 to 1, that the sample gave to using a reference or a ranking.
    evidence : float
        The log of the counts' marginal likelihood.
    """

    rates: Rates | None
    population: Population | None
    trust: float
    evidence: float

    def interval(self, level: float = LEVEL) -> Interval[Floats]:
        """An interval for one symbol of each row. The rate holds over symbols, not for each one.

        No sample can show that an unseen symbol is possible, so its interval starts at 0.

        Parameters
        ----------
        level : float
            The share of symbols that their intervals should hold.

        Returns
        -------
        Interval
            `lower` and `upper`, each in the shape of `p`.

        Examples
        --------
        >>> import mlsopt
        >>> mlsopt.estimate([80, 20], "empirical-bayes").interval(0.9).upper.round(2).tolist()
        [0.85, 0.27]
        """
        return Interval(*(end[: len(self)].reshape(self.p.shape) for end in self._by_entry(level)))

    def unlisted_interval(self, level: float = LEVEL) -> Interval[float]:
        """An interval for one unlisted symbol.

        Parameters
        ----------
        level : float
            The chance that it holds the symbol's probability.

        Returns
        -------
        Interval

        Examples
        --------
        >>> import mlsopt
        >>> mlsopt.estimate([8, 2], "empirical-bayes", alphabet_size=3).unlisted_interval().lower
        0.0
        """
        lower, upper = (
            float(end[-1]) * bool(self.counts.unlisted) for end in self._by_entry(level)
        )
        return Interval(lower, upper)

    def unseen_mass_interval(self, level: float = LEVEL) -> Interval[float]:
        """An interval for the total probability of the symbols that were not seen.

        Parameters
        ----------
        level : float
            The chance that it holds that total.

        Returns
        -------
        Interval

        Examples
        --------
        >>> import mlsopt
        >>> fit = mlsopt.estimate([9, 4, 2, 1, 1, 1], "empirical-bayes", alphabet_size="open")
        >>> lower, upper = fit.unseen_mass_interval(0.9)
        >>> lower < fit.unseen_mass < upper
        True
        """
        if self.population is None:
            return Interval(1.0, 1.0)
        return Interval(*around(self.unseen_mass, self.population.unseen_mass(level))[1:])

    def ends(self, level: float = LEVEL) -> dict[str, Floats]:
        columns = *self._by_entry(level), np.full(self.entries.size, level)
        return dict(zip(INTERVAL_COLUMNS, columns, strict=True))

    def facts(self) -> dict[str, str]:
        lower, upper = self.unseen_mass_interval(LEVEL)
        mass = f"{self.unseen_mass:.6g}, {LEVEL:.0%} interval {lower:.4g} to {upper:.4g}"
        facts = super().facts() | ({"unseen mass": mass} if upper else {})
        return facts | ({"side info": f"weight {self.trust:.2f}"} if self.trust else {})

    def _by_entry(self, level: float) -> Interval[Floats]:
        chance, p, total = tail(level), self.entries, self.counts.total
        if self.rates is None or (self.alphabet_size == 1 and not self.counts.is_open):
            return Interval(
                p * (self.rates is not None or self.alphabet_size == 1), np.ones_like(p)
            )
        # p is a rate against the sum of the others, and that sum is uncertain too.
        rest = np.maximum(1 - p, 1e-300)
        other = NormalDist().inv_cdf(chance) ** 2 / (total * rest + 0.5)
        ends = []
        for spread, sign in zip(self.rates.log_spreads(chance, 1 - chance), (-1, 1), strict=True):
            odds = p * np.exp(spread + sign * (np.sqrt(spread**2 + other) - np.abs(spread)))
            ends.append(odds / (odds + rest))
        n = self.counts.entries
        if self.rates.population.is_open:  # with no prior on one unseen symbol, the binomial bound
            ends[1][n == 0] = -np.expm1(np.log(chance) / total)
        lower, upper = np.minimum(ends[0], p), np.maximum(ends[1], p)
        return Interval(np.where(n > 0, lower, 0), np.where(n < total, upper, 1))
