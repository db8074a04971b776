"""The classical estimators of richness, entropy and new symbols, as iNEXT and preseqR use them."""

from __future__ import annotations

import numpy as np

from mlsopt._util.arrays import Floats, real_number
from mlsopt.counts import Counts, CountsLike, chao1_unseen
from mlsopt.errors import InputError

LAST_TERM = 100  # of the series, as in Efron and Thisted (1976): later ones add only noise


def chao1(counts: CountsLike) -> float:
    """Chao's (1984) lower bound on richness, with the factor (N - 1) / N.

    Parameters
    ----------
    counts : counts
        A sample, in any form that `estimate` takes.

    Returns
    -------
    float

    Examples
    --------
    >>> round(chao1([5, 2, 1, 1]), 3)
    5.778
    """
    counts = _sample(counts)
    return counts.seen + chao1_unseen(counts) * (1 - 1 / counts.total)


def chao_wang_jost(counts: CountsLike) -> float:
    """The entropy estimator of Chao, Wang and Jost (2013), in bits.

    Parameters
    ----------
    counts : counts
        A sample, in any form that `estimate` takes.

    Returns
    -------
    float

    Examples
    --------
    >>> round(chao_wang_jost([5, 2, 1, 1]), 3)
    2.11
    """
    from scipy.integrate import quad
    from scipy.special import digamma

    counts = _sample(counts)
    (r, size), total, rate = _classes(counts), float(counts.total), _singleton_rate(counts)
    nats = size @ (r / total * (digamma(total) - digamma(r)))
    # Their series, the sum over j >= 1 of (1 - A)^j / (j + N - 1), cannot cancel as an integral.
    if rate < 1:
        series = quad(lambda s: np.exp(-s) / (rate - (1 - rate) * np.expm1(-s / total)), 0, np.inf)
        nats += counts.with_count(1) / total * (1 - rate) * series[0] / total
    return float(nats / np.log(2))


def inverse_simpson(counts: CountsLike) -> float:
    """The Hill number of order 2, from Simpson's (1949) unbiased index. Infinite with no repeat.

    Parameters
    ----------
    counts : counts
        A sample, in any form that `estimate` takes.

    Returns
    -------
    float

    Examples
    --------
    >>> round(inverse_simpson([5, 2, 1, 1]), 3)
    3.273
    """
    counts = _sample(counts)
    r, size = _classes(counts)
    pairs = float(size @ (r * (r - 1)))
    return counts.total * (counts.total - 1) / pairs if pairs else np.inf


def sample_coverage(counts: CountsLike) -> float:
    """Chao and Jost's (2012) refinement of Turing's coverage, 1 - N_1 / N.

    Parameters
    ----------
    counts : counts
        A sample, in any form that `estimate` takes.

    Returns
    -------
    float

    Examples
    --------
    >>> round(sample_coverage([5, 2, 1, 1]), 3)
    0.802
    """
    counts = _sample(counts)
    return 1 - counts.with_count(1) / counts.total * (1 - _singleton_rate(counts))


def chao_extrapolation(counts: CountsLike, draws: float) -> float:
    """New symbols in further draws, as iNEXT extrapolates towards Chao1 (Chao et al., 2014).

    Parameters
    ----------
    counts : counts
        A sample, in any form that `estimate` takes.
    draws : float
        The number of further draws.

    Returns
    -------
    float

    Examples
    --------
    >>> round(chao_extrapolation([5, 2, 1, 1], 9), 3)
    1.162
    """
    counts, draws = _sample(counts), real_number(draws, "draws")
    once, unseen = counts.with_count(1), chao1(counts) - counts.seen
    if not unseen:
        return 0.0
    return float(-unseen * np.expm1(draws * np.log1p(-once / (counts.total * unseen + once))))


def good_toulmin(counts: CountsLike, draws: float) -> float:
    """New symbols in further draws, by Good and Toulmin's (1956) series. It diverges past N.

    Parameters
    ----------
    counts : counts
        A sample, in any form that `estimate` takes.
    draws : float
        The number of further draws.

    Returns
    -------
    float

    Examples
    --------
    >>> round(good_toulmin([5, 2, 1, 1], 9), 3)
    2.0
    """
    counts = _sample(counts)
    (r, size), t = _classes(counts), real_number(draws, "draws") / counts.total
    if t > 1:
        raise InputError(
            f"Good-Toulmin diverges past as many draws as the sample, {counts.total:,}"
        )
    return float(-size @ ((-t) ** r * (r <= LAST_TERM)))


def rarefaction(counts: CountsLike, size: float) -> float:
    """The mean number of distinct symbols in a part of the sample (Hurlbert, 1971).

    Parameters
    ----------
    counts : counts
        A sample, in any form that `estimate` takes.
    size : float
        The number of tokens in the part.

    Returns
    -------
    float

    Examples
    --------
    >>> round(rarefaction([2, 2], 2), 3)
    1.667
    """
    from scipy.special import betaln

    counts = _sample(counts)
    (r, symbols), total = _classes(counts), float(counts.total)
    left = total - real_number(size, "the size", 0, total) - r + 1
    log_missed = betaln(total - r + 1, r) - betaln(np.where(left > 0, left, 1), r)
    return float(symbols @ np.where(left > 0, -np.expm1(np.minimum(log_missed, 0)), 1))


def _sample(counts: CountsLike) -> Counts:
    if not (sample := Counts(counts)).total:
        raise InputError("the counts are all zero")
    return sample


def _classes(counts: Counts) -> tuple[Floats, Floats]:
    return counts.spectrum.r[1:-1], counts.spectrum.size[1:-1]


def _singleton_rate(counts: Counts) -> float:
    """Chao's estimate of a singleton's mean probability."""
    once, twice, others = counts.with_count(1), counts.with_count(2), counts.total - 1
    if twice:
        return 2 * twice / (others * once + 2 * twice)
    return 2 / (others * (once - 1) + 2) if once else 1.0
