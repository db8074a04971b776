import numpy as np
import pytest

import mlsopt
from mlsopt import Counts
from mlsopt.mls import exact
from mlsopt.mls.box import Box
from tests.oracles import close, precise_projection


@pytest.mark.parametrize("seed", range(120))
def test_agrees_with_high_precision(seed):
    rng = np.random.default_rng(seed)
    n = np.unique((10 ** rng.uniform(-1, rng.choice([1, 4, 10]), rng.integers(1, 9))).astype(int))
    m = (10 ** rng.uniform(0, rng.choice([0, 3, 18]), n.size)).astype(int)
    q = 10 ** -rng.uniform(0, rng.choice([1, 8, 30, 100]), n.size)
    tightness = rng.choice([1, 1, 0.9, 0.25, 1e-3])
    counts = Counts.from_histogram(dict(zip(n, m, strict=True)))
    fit = mlsopt.estimate(counts, reference=q, tightness=tightness, solver="exact")
    close(fit.p, precise_projection(n, m, q, tightness), 1e-11)
    assert fit.violation < 1e-13


def test_a_tiny_newton_step_beside_a_huge_row_does_not_stop_it():
    n, m, q = [0, 1, 5], [10**18, 1, 1], [1.0, 1e25, 1e-5]
    counts = Counts.from_histogram(dict(zip(n, m, strict=True)))
    close(
        mlsopt.estimate(counts, reference=q, solver="exact").p, precise_projection(n, m, q), 1e-11
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_blocked_path_agrees_with_the_direct_one(seed):
    rng, k = np.random.default_rng(seed), 5 * exact.BLOCK + 7
    truth = rng.lognormal(0, seed % 4, k)
    n = rng.multinomial([0, 30, 10**5, 10**10][seed // 3], truth / truth.sum())
    q = [truth, rng.lognormal(0, 12, k), n + 0.5][seed % 3]
    box = Box.of(n, np.ones(k), q / q.sum(), 1.0)
    close(mlsopt.estimate(n, reference=q, solver="exact").p, box.pmf(exact.scales(box)[0]), 1e-11)


def test_a_reference_in_the_set_is_returned():
    fit = mlsopt.estimate([5, 2, 1], reference=[0.6, 0.25, 0.15], solver="exact")
    close(fit.p, [0.6, 0.25, 0.15], 1e-14)
    assert fit.divergence < 1e-28


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_the_scale_of_the_reference_does_not_matter(unit):
    fit = mlsopt.estimate([5, 2, 1], reference=np.ones(3) * unit, solver="exact")
    close(fit.p, [0.5, 0.3, 0.2], 1e-14)
