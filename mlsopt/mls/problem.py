"""The projection onto the set as plain data, and its statement on as few rows as the data allow."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from mlsopt._util.arrays import Floats, Ints, real_number
from mlsopt.baselines.rule import Rule
from mlsopt.counts import Counts
from mlsopt.errors import InputError
from mlsopt.metrics import relative_entropy
from mlsopt.mls import verify
from mlsopt.mls.box import Box
from mlsopt.mls.reduction import Support
from mlsopt.mls.tightness import best, path
from mlsopt.references import Reference
from mlsopt.solving.pipeline import Path, Reduction, lift

Tightness: TypeAlias = float | Literal["auto"]

SMALLEST_SEEN_WEIGHT = 1e-280  # keeps n / q finite
LEAST_TIGHTNESS = 1e-12


def is_auto(tightness: object) -> bool:
    return isinstance(tightness, str) and tightness == "auto"


def check_tightness(tightness: float) -> float:
    return real_number(tightness, "tightness", LEAST_TIGHTNESS, 1)


@dataclass(frozen=True, eq=False)
class Reduced:
    """Row i stands for `m[i]` symbols of count `n[i]`, where the normalised reference is q > 0."""

    n: Ints
    m: Floats
    q: Floats
    tightness: float
    reductions: tuple[Reduction, ...]
    notes: tuple[str, ...]

    @cached_property
    def box(self) -> Box:
        return Box.of(self.n, self.m, self.q, self.tightness)

    def lift(self, p: Floats) -> Floats:
        return lift(self.reductions, p)


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise D(p || reference) over the set of these counts."""

    counts: Counts
    reference: Reference
    tightness: float
    path: Path | None = None  # if the tightness was chosen from the counts
    method = "mls"

    @classmethod
    def of(cls, counts: Counts, reference: Reference, tightness: Tightness) -> "Problem":
        if tightness != "auto":
            return cls(counts, reference, float(tightness))
        rows = cls(counts, reference, 1.0).smallest
        tried = path(rows.n, rows.m, rows.q, reference.is_made_from(counts))
        chosen = cls(counts, reference, best(tried), tried)
        # Filling the cache spares a second fit of the reference.
        vars(chosen)["smallest"] = replace(rows, tightness=chosen.tightness)
        return chosen

    @cached_property
    def by_entry(self) -> Reduced:
        """A row for each entry that the reference allows."""
        weights, notes = self.reference.weights(self.counts)
        return self._allowed(self.counts.entries, self.counts.alphabet.sizes, weights, (), notes)

    @cached_property
    def smallest(self) -> Reduced:
        """A row for each distinct count, if the reference follows from the counts of counts."""
        if not isinstance(self.reference.source, Rule):
            return self.by_entry
        spectrum = self.counts.spectrum
        weights = self.reference.source.weigh(spectrum)
        used = spectrum.size > 0
        reductions = spectrum, Support(np.flatnonzero(used), used.size)
        rows = spectrum.r[used].astype(np.int64), spectrum.size[used], weights.values[used]
        return self._allowed(*rows, reductions, weights.notes())

    @cached_property
    def q(self) -> Floats:
        """The normalised reference, for each entry."""
        return self.smallest.lift(self.smallest.q)

    def divergence(self, p: Floats) -> float:
        return relative_entropy(self.counts.alphabet.sizes, p, self.q)

    def violation(self, p: Floats) -> float:
        sizes = self.counts.alphabet.sizes
        return verify.violation(Box.of(self.counts.entries, sizes, sizes, self.tightness), p)

    def facts(self, divergence: float) -> dict[str, str]:
        how = f", tightness {self.tightness:g}" + (" (by leave-one-out)" if self.path else "")
        return {
            "method": "mls" if self.tightness == 1 and not self.path else f"mls{how}",
            "reference": f"{self.reference.name}, at {divergence:.6g} nats",
        }

    def _allowed(
        self,
        n: Ints,
        m: Floats,
        weights: Floats,
        reductions: tuple[Reduction, ...],
        notes: tuple[str, ...],
    ) -> Reduced:
        def name(rows: np.ndarray) -> str:
            return self.counts.alphabet.name(lift(reductions, rows * 1.0) > 0)

        largest = weights.max()
        if np.isnan(largest):
            raise InputError(
                f"the reference has no weight for {name(np.isnan(weights))}; "
                "give reference_unlisted= (the weight of each symbol that it lacks), or pass "
                "other data as a Counts, which is smoothed over the whole alphabet"
            )
        if largest == 0:
            raise InputError("the reference is zero everywhere")
        q = weights / largest
        q /= np.einsum("i,i", m, q)
        if q.min() >= SMALLEST_SEEN_WEIGHT:
            return Reduced(n, m, q, self.tightness, reductions, notes)
        if (impossible := (q < SMALLEST_SEEN_WEIGHT) & (n > 0)).any():
            raise InputError(
                f"the reference is zero (or under {SMALLEST_SEEN_WEIGHT:g} of its total) on "
                f"{name(impossible)}, which the sample holds; give every seen "
                "symbol a positive weight, or pass other data as a Counts to have it smoothed"
            )
        rows = np.flatnonzero(q)
        reductions = *reductions, Support(rows, q.size)
        return Reduced(n[rows], m[rows], q[rows], self.tightness, reductions, notes)
