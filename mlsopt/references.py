"""Reference pmfs: uniform, Zipf, and users' weights aligned to an alphabet."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlsopt.arrays import (
    Floats,
    Labels,
    check_finite,
    check_non_negative,
    labelled_values,
    name_some,
    real_number,
)
from mlsopt.counts import AlphabetSize, Counts
from mlsopt.errors import InputError
from mlsopt.result import Estimate
from mlsopt.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Reference:
    """One symbol's weight for each full row of `counts`; NaN where the user gave none."""

    counts: Counts
    weights: Floats
    name: str
    notes: tuple[str, ...] = ()


def uniform(spectrum: Spectrum) -> Floats:
    return np.ones_like(spectrum.size)


def zipf(spectrum: Spectrum) -> Floats:
    """1/rank by count, with tied symbols sharing their mean rank."""
    at_least_as_common = np.cumsum(spectrum.size[..., ::-1], axis=-1)[..., ::-1]
    return 1 / (at_least_as_common - (spectrum.size - 1) / 2)


SHAPES = {"uniform": uniform, "zipf": zipf}


def align(
    counts: Counts,
    weights: Any,
    alphabet_size: AlphabetSize = None,
    unlisted_weight: float | None = None,
    what: str = "reference",
    check: Callable[[Any, Labels, str], object] = check_non_negative,
) -> Reference:
    """Match an array (by row) or a mapping, Series or estimate (by label) to the alphabet.

    Labels that the counts lack become new rows. Symbols that the weights lack get
    `unlisted_weight`, which an estimate supplies itself.
    """
    name, fill = "given weights", np.nan
    if isinstance(weights, Estimate):
        name, labels, values = f"{weights.method} estimate", weights.labels, weights.p
        by_row = counts.has_rows_of(weights.counts)
        if weights.counts.unlisted:
            fill = weights.p_unlisted
        if not by_row and (counts.is_histogram or weights.counts.is_histogram):
            raise InputError(f"a histogram names no symbols, so the {what} must have its rows")
    else:
        labels, values = labelled_values(weights, what)
        check(values, labels, what)
        by_row = isinstance(labels, range)
    if unlisted_weight is not None:
        fill = real_number(unlisted_weight, "reference_unlisted")

    if not by_row:
        given = dict(zip(labels, values.tolist(), strict=True))
        if len(given) < len(labels):
            raise InputError(f"the {what} repeats a label")
        if not counts.is_histogram:
            counts = counts.with_symbols(labels)
        elif strangers := [label for label in labels if label not in counts.row_of]:
            raise InputError(f"the histogram has no row for the {what}'s {name_some(strangers)}")
        values = np.array([given.get(label, fill) for label in counts.labels], dtype=float)
    elif values.size != counts.n.size:
        raise InputError(f"the {what} has {values.size:,} entries for {counts.n.size:,} rows")
    counts = counts.with_alphabet_size(alphabet_size)
    full = np.append(values, fill) if counts.unlisted else values
    return Reference(counts, full.astype(float, copy=False), name)


def align_ranks(counts: Counts, ranks: Any, alphabet_size: AlphabetSize) -> tuple[Counts, Floats]:
    """Match a ranking to the alphabet. Symbols that it lacks tie for last place, at infinity."""
    if isinstance(ranks, Estimate):
        raise InputError(
            "prior_rank is smallest for the likeliest symbol, so it is not an estimate"
        )
    aligned = align(counts, ranks, alphabet_size, what="prior_rank", check=check_finite)
    return aligned.counts, np.nan_to_num(aligned.weights, nan=np.inf)
