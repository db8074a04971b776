"""Slow, independent answers, and the seeded problems that they are compared on."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np


def types(total, k):
    """Every count vector of length k that sums to total."""
    for cuts in itertools.combinations(range(total + k - 1), k - 1):
        yield tuple(b - a - 1 for a, b in itertools.pairwise((-1, *cuts, total + k - 1)))


def multinomial(n, p):
    ways = Fraction(math.factorial(sum(n)), math.prod(map(math.factorial, n)))
    return ways * math.prod(share**count for share, count in zip(p, n, strict=True))


def precise_projection(n, m, q, tightness=1.0):
    """The projection to 80 digits, by bisection, with its optimality checked from first principles.

    A convex function is least at p if no corner of the set lies downhill from p. The steepest
    corner puts each symbol at whichever bound its own slope prefers.
    """
    with mpmath.workdps(80):
        n, m, q = ([mpmath.mpf(int(v) if exact else float(v)) for v in values]
                   for values, exact in ((n, True), (m, True), (q, False)))  # fmt: skip
        rows = [(w, tightness * c, c + 1, r) for c, w, r in zip(n, m, q, strict=True)]

        def clipped(s):
            return [min(max(s * r, low), high) for _, low, high, r in rows]

        left, right = mpmath.mpf(-800), mpmath.mpf(800)
        for _ in range(230):
            s = mpmath.exp(middle := (left + right) / 2)
            terms = zip(m, clipped(s), q, strict=True)
            g = sum(w * x * mpmath.log(x / (s * r)) for w, x, r in terms)
            left, right = (middle, right) if g > 0 else (left, middle)
        x = clipped(mpmath.exp(right))
        total = mpmath.fdot(m, x)
        p = [value / total for value in x]
        slopes = [mpmath.log(a / b) for a, b in zip(p, q, strict=True)]
        mean = mpmath.fsum(w * a * slope for w, a, slope in zip(m, p, slopes, strict=True))
        steepest = sum(
            w * min(low * (slope - mean), high * (slope - mean))
            for (w, low, high, _), slope in zip(rows, slopes, strict=True)
        )
        assert steepest > -1e-30
        return np.array(p, dtype=float)


def random_problem(rng, largest_k):
    """Counts with N up to 1e10, and a reference that spans up to 30 orders of magnitude."""
    k = round(largest_k ** rng.random())
    truth = 1 / np.arange(1, k + 1) ** rng.uniform(0, 2) * rng.lognormal(0, rng.uniform(0, 2), k)
    n = rng.multinomial(int(10 ** rng.uniform(0, rng.choice([3, 6, 10]))) - 1, truth / truth.sum())
    references = [
        "uniform",
        "zipf",
        "good-turing",
        10 ** -rng.uniform(0, rng.uniform(0, 30), k),
        rng.choice(10 ** -rng.uniform(0, 30, 5), k),
        truth * rng.lognormal(0, rng.uniform(0, 2), k),
    ]
    return n, references[rng.integers(len(references))]


def word_counts(seed, total, k=70_000):
    """Zipf-Mandelbrot counts, which give about 600 classes at N = 1e6 as English does."""
    truth = (np.arange(k) + 2.7) ** -1.1
    return np.random.default_rng(seed).multinomial(total, truth / truth.sum())


def total_mass(fit):
    return math.fsum(fit.p * fit.multiplicity) + fit.p_unlisted * fit.counts.unlisted


def close(actual, expected, rtol):
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=0)
