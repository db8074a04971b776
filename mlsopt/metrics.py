"""Code length, KL divergence, entropy and L1 distance. Information is in bits.

A pmf is an estimate, or a sequence, mapping or Series of probabilities. Symbols are matched by
label, and every symbol counts: those that a row stands for, and the unlisted ones.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlsopt.arrays import Floats, check_non_negative, labelled_values, name_some
from mlsopt.counts import Counts, CountsLike, check_comparable
from mlsopt.errors import InputError
from mlsopt.result import Estimate

Pmf: TypeAlias = Estimate | Mapping[Any, float] | ArrayLike


def code_length(pmf: Pmf, test: CountsLike) -> float:
    """The mean of -log2 p over held-out counts, in bits per token."""
    fit, test = _as_estimate(pmf), Counts(test)
    if test.total == 0:
        raise InputError("the test counts are all zero")
    seen = np.flatnonzero(test.n)
    if test.has_rows_of(fit.counts):
        p = fit.p[seen]
    else:
        _check_matchable(fit.counts, test)
        p = _look_up(fit, [test.labels[i] for i in seen.tolist()])[0]
    with np.errstate(divide="ignore"):
        return float((test.full_multiplicity[seen] * test.n[seen]) @ -np.log2(p) / test.total)


def kl(truth: Pmf, pmf: Pmf) -> float:
    """D(truth || pmf) in bits; infinite if `pmf` gives zero to a possible symbol."""
    return relative_entropy(*_aligned(truth, pmf)) / float(np.log(2))


def entropy(pmf: Pmf) -> float:
    """Shannon entropy in bits."""
    return _as_estimate(pmf).entropy


def l1(first: Pmf, second: Pmf) -> float:
    """The sum of absolute differences: twice the total variation distance."""
    multiplicity, p, q = _aligned(first, second)
    return float(multiplicity @ np.abs(p - q))


def relative_entropy(multiplicity: Floats, p: Floats, q: Floats) -> float:
    """D(p || q) in nats, summed from terms p log(p/q) - p + q, which cannot cancel."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        excess = p - q
        change = excess / q
        log_ratio = np.log1p(change)
        far = np.flatnonzero(~((change > -0.999) & (change < np.inf)))
        log_ratio[far] = np.where(p[far] > 0, np.log(p[far]) - np.log(q[far]), 0)
    return max(float(np.einsum("i,i", multiplicity, p * log_ratio - excess)), 0.0)


def _as_estimate(pmf: Pmf) -> Estimate:
    if isinstance(pmf, Estimate):
        return pmf
    labels, values = labelled_values(pmf, "probabilities")
    check_non_negative(values, labels, "probabilities")
    total = values.sum(dtype=float)
    if abs(total - 1) > 1e-6:
        raise InputError(f"probabilities must sum to 1, not {total:.9g}")
    zeros = np.zeros(values.size, dtype=np.int64)
    rows = Counts(zeros) if isinstance(labels, range) else Counts.from_pairs(labels, zeros)
    if rows.n.size < values.size:
        raise InputError("probabilities must not repeat a label")
    return Estimate(rows, values.astype(float) / total, "given", ())


def _aligned(first: Pmf, second: Pmf) -> tuple[Floats, Floats, Floats]:
    """Multiplicities, and both pmfs, over common rows."""
    a, b = _as_estimate(first), _as_estimate(second)
    if a.counts.has_rows_of(b.counts):
        if a.counts.unlisted == b.counts.unlisted:
            return a.counts.full_multiplicity, a.full_p, b.full_p
        multiplicity, p, q = a.multiplicity, a.p, b.p
        rest_a, rest_b = a.counts.unlisted, b.counts.unlisted
    else:
        _check_matchable(a.counts, b.counts)
        labels = list(dict.fromkeys([*a.labels, *b.labels]))
        (p, rest_a), (q, rest_b) = (_look_up(fit, labels, closed_is_zero=True) for fit in (a, b))
        multiplicity = np.ones(len(labels), dtype=np.int64)
    if rest_a and rest_b and rest_a != rest_b:
        raise InputError(
            f"the alphabets differ: {a.alphabet_size:,} and {b.alphabet_size:,} symbols"
        )
    return (
        np.append(multiplicity, float(max(rest_a, rest_b))),
        np.append(p, a.p_unlisted if rest_a else 0),
        np.append(q, b.p_unlisted if rest_b else 0),
    )


def _look_up(fit: Estimate, labels: list[Any], closed_is_zero: bool = False) -> tuple[Floats, int]:
    """The labels' probabilities, and how many unlisted symbols are left once they are named."""
    row_of, unlisted = fit.counts.row_of, fit.counts.unlisted
    rows = np.array([row_of.get(label, -1) for label in labels])
    new = [labels[i] for i in np.flatnonzero(rows < 0).tolist()]
    if len(new) > unlisted and (unlisted or not closed_is_zero):
        raise InputError(
            f"the estimate's alphabet has no room for {name_some(new)}; "
            f"fit it with an alphabet_size of at least {fit.counts.listed + len(new):,}"
        )
    return np.append(fit.p, fit.p_unlisted)[rows], max(unlisted - len(new), 0)


def _check_matchable(first: Counts, second: Counts) -> None:
    if first.is_histogram or second.is_histogram:
        raise InputError("a histogram names no symbols, so it matches only the same histogram")
    check_comparable(first.labels, second.labels)
