"""Bounds that assume no shape, as a small cone program (after Efron and Thisted, 1976).

minimise or maximise  what the unseen symbols add up to
over                  every way to spread the sample's mass over rates
subject to            Pearson's chi-square of N_1 to N_8, and of that sum itself, being plausible
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp
import numpy as np
from scipy.special import chdtri, factorial

from mlsopt._util.arrays import Floats, real_number
from mlsopt.counts import Counts
from mlsopt.errors import InputError, SolverError
from mlsopt.result import Interval
from mlsopt.solving.conic import at_tolerance, run

FITTED_COUNTS = np.arange(1, 9)
WORST_FIT = 1e3  # in chi-square
LEAST_RATE = 1e-12  # stands for symbols that no sample would see twice
RATES = np.concatenate(
    [[LEAST_RATE], np.geomspace(1e-4, 0.5, 50, endpoint=False), np.arange(0.71, 5, 0.04) ** 2]
)
# The expected number of symbols with each count, for a token's worth of unseen mass at each rate.
YIELDS = RATES ** (FITTED_COUNTS[:, None] - 1) / factorial(FITTED_COUNTS)[:, None]


@dataclass(frozen=True, eq=False)
class Bounds:
    """The least and the greatest answer over all sources that fit the counts of counts.

    Entropy has none here, since without a shape the unseen mass can be split ever more finely.
    """

    counts: Counts
    level: float

    @cached_property
    def unseen_mass(self) -> Interval[float]:
        """The total probability of the symbols that were not seen."""
        return self._between(RATES / self.counts.total, False, min(self._room, 1))

    @cached_property
    def richness(self) -> Interval[float]:
        """The number of symbols. Only a known alphabet size bounds it from above."""
        unseen = self._extreme(cp.Minimize, np.ones(RATES.size), True)
        seen = self.counts.seen
        return Interval(seen + min(max(unseen, 0), self._room), seen + self._room)

    def new_symbols(self, draws: float) -> Interval[float]:
        """The number of symbols that further draws would find for the first time.

        Parameters
        ----------
        draws : float
            The number of further draws, beyond the sample.

        Returns
        -------
        Interval

        Examples
        --------
        >>> import mlsopt
        >>> words = mlsopt.Counts.from_histogram({1: 600, 2: 170, 3: 80, 4: 45, 5: 30, 6: 20})
        >>> lower, upper = mlsopt.diversity(words).bounds.new_symbols(words.total)
        >>> 300 < lower < upper < 700
        True
        """
        t = real_number(draws, "draws", 0, 1e300) / self.counts.total
        return self._between(-np.expm1(-t * RATES), True, min(self._room, draws))

    @property
    def _room(self) -> float:
        counts = self.counts
        return np.inf if counts.is_open else float(counts.alphabet_size - counts.seen)

    def _between(self, each: Floats, is_count: bool, most: float) -> Interval[float]:
        ends = [
            self._extreme(sense, each, is_count) if most else 0
            for sense in (cp.Minimize, cp.Maximize)
        ]
        return Interval(*np.clip(ends, 0, most).tolist())

    def _extreme(self, sense: type, each: Floats, is_count: bool) -> float:
        """An unseen symbol adds `each`: for certain, or as a count of one with that chance."""
        tokens, misfit, unit = self._model
        if sense is cp.Minimize:  # asking less of the rarest keeps the numbers in a solver's range
            each = np.minimum(each, RATES / RATES[1] * each.max())
        # Dividing by the rate turns mass into symbols.
        mean, square = each / RATES, each ** (1 if is_count else 2) / RATES
        size = mean.max() if sense is cp.Maximize else np.interp(1, RATES, mean)
        mean, square = mean / size, square / size**2
        luck = cp.Variable()
        distance = misfit + cp.quad_over_lin(luck, square @ tokens)
        objective = sense(mean @ tokens + luck / unit**0.5)
        radius = chdtri(FITTED_COUNTS.size + 1, 1 - self.level)
        eased = at_tolerance("CLARABEL", 1e-7)
        while radius < WORST_FIT:  # counts that no source fits well get more room
            problem = cp.Problem(objective, [distance <= radius])
            with suppress(SolverError):
                if run(problem, "CLARABEL", {}, eased=eased).claims_optimum:
                    return float(size * unit * problem.value)
            radius *= 1.5
        raise InputError(
            "no source gives such counts of counts by independent draws, so there are no bounds; "
            "they may have been filtered, capped or scaled"
        )

    @cached_property
    def _model(self) -> tuple[cp.Variable, cp.Expression, float]:
        """The mass of the unseen symbols at each rate, in units that keep it near 1."""
        observed = np.array(list(map(self.counts.with_count, FITTED_COUNTS.tolist()))) * 1.0
        unit, scales = max(observed.max(), 1), np.maximum(observed, 1)
        tokens = cp.Variable(RATES.size, nonneg=True)
        expected = unit * YIELDS @ tokens
        terms = zip((expected - observed) / np.sqrt(scales), expected / scales, strict=True)
        return tokens, cp.sum([cp.quad_over_lin(*term) for term in terms]), unit
