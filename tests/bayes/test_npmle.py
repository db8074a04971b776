import cvxpy as cp
import numpy as np
import pytest
from scipy.stats import poisson

import mlsopt
from mlsopt import Counts
from tests.oracles import close


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_cvxpy_on_a_finer_grid_of_atoms(seed):
    rng = np.random.default_rng(seed)
    n = rng.poisson(rng.gamma(0.5 + seed, 1.5, 3000))
    r, size = np.unique(n, return_counts=True)
    rates = np.linspace(1e-3, np.sqrt(r[-1] + 5), 400) ** 2
    chances, w = poisson.pmf(r[:, None], rates), cp.Variable(400, nonneg=True)
    f = size / size.sum()
    best = cp.Problem(cp.Maximize(f @ cp.log(chances / f[:, None] @ w)), [cp.sum(w) == 1]).solve(
        "CLARABEL"
    )
    fit = mlsopt.estimate(n, "npmle")
    ours = f @ np.log(poisson.pmf(r[:, None], fit.rates) @ fit.weights / f)
    assert (abs(ours - best) < 1e-4, fit.gap < 1e-8) == (True, True)
    expected = ((chances * rates) @ w.value / (chances @ w.value))[np.searchsorted(r, n)]
    common = n < np.quantile(n, 0.95)
    close(fit.p[common], (expected / expected.sum())[common], 0.01)


def test_two_rates_are_recovered():
    n = np.random.default_rng(0).poisson(np.repeat([1.0, 12.0], [30_000, 10_000]))
    fit = mlsopt.estimate(n, "npmle")
    close([fit.weights[fit.rates < 4].sum(), fit[n.argmax()] * n.sum()], [0.75, 12], 0.1)


@pytest.mark.parametrize("method", ["npmle", "empirical-bayes"])
def test_rare_large_counts_are_not_lost_among_a_billion_small_ones(method):
    histogram = {1: 10**9, 2: 10**8, 3: 10**7, 500: 3, 10**5: 1, 10**7: 1}
    fit = mlsopt.estimate(Counts.from_histogram(histogram), method, alphabet_size=4**31)
    close(fit.p[3:] * fit.counts.total, [500, 10**5, 10**7], 0.05)
    close(fit.unseen_mass, 10**9 / fit.counts.total, 0.01)
