"""A projection problem as plain data, and the result of solving one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlsopt.arrays import Floats, Ints, name_some, read_only
from mlsopt.counts import Counts
from mlsopt.errors import InputError
from mlsopt.metrics import relative_entropy
from mlsopt.mls import verify
from mlsopt.mls.box import Box
from mlsopt.mls.solvers import Run
from mlsopt.references import Reference
from mlsopt.result import Estimate

SMALLEST_SEEN_WEIGHT = 1e-280  # keeps n / q finite


@dataclass(frozen=True, eq=False)
class Problem:
    """Counts, and the normalised reference q on the full rows (`support`) where it is positive."""

    counts: Counts
    tightness: float
    q: Floats
    support: slice | Ints
    reference_name: str
    notes: tuple[str, ...]

    @classmethod
    def of(cls, reference: Reference, tightness: float) -> "Problem":
        counts, weights = reference.counts, reference.weights
        largest = weights.max()
        if np.isnan(largest):
            raise InputError(
                f"the reference has no weight for {_name_rows(counts, np.isnan(weights))}; "
                "give reference_unlisted= (the weight of each symbol that it lacks), or pass "
                "other data as a Counts, which is smoothed over the whole alphabet"
            )
        if largest == 0:
            raise InputError("the reference is zero everywhere")
        q = weights / largest
        q /= np.einsum("i,i", counts.full_multiplicity, q)
        support: slice | Ints = slice(None)
        if q.min() < SMALLEST_SEEN_WEIGHT:
            if (impossible := (q < SMALLEST_SEEN_WEIGHT) & (counts.full_n > 0)).any():
                raise InputError(
                    f"the reference is zero (or under {SMALLEST_SEEN_WEIGHT:g} of its total) on "
                    f"{_name_rows(counts, impossible)}, which the sample holds; give every seen "
                    "symbol a positive weight, or pass other data as a Counts to have it smoothed"
                )
            support = np.flatnonzero(q)
        return cls(
            counts, tightness, read_only(q[support]), support, reference.name, reference.notes
        )

    @property
    def n(self) -> Ints:
        return self.counts.full_n[self.support]

    @property
    def m(self) -> Floats:
        return self.counts.full_multiplicity[self.support]

    @cached_property
    def box(self) -> Box:
        return Box.of(self.n, self.m, self.q, self.tightness)

    def embed(self, p: Floats) -> Floats:
        """From the support to all full rows."""
        if isinstance(self.support, slice):
            return p
        full = np.zeros(self.counts.full_n.size)
        full[self.support] = p
        return full


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Estimate):
    """An MLS estimate, with the evidence that it is right.

    `error_bound` is a proven bound on every symbol's relative error. Under extra constraints there
    is none, and `gap` bounds the excess divergence in nats instead. `status` is only what the
    solver claimed.
    """

    problem: Problem
    solver: str
    status: str
    error_bound: float | None
    gap: float | None = None
    extra_violation: float = 0.0
    run: Run | None = None

    @cached_property
    def divergence(self) -> float:
        """D(p || q) in nats."""
        return relative_entropy(self.problem.m, self.full_p[self.problem.support], self.problem.q)

    @cached_property
    def violation(self) -> float:
        """The worst relative violation of any constraint, the user's own included."""
        in_set = verify.violation(self.problem.box, self.full_p[self.problem.support])
        return max(in_set, self.extra_violation)

    def is_within(self, tol: float) -> bool:
        bound = self.gap if self.error_bound is None else self.error_bound
        return bound is not None and bound <= tol and self.violation <= tol

    def evidence(self) -> str:
        if self.error_bound is None:
            return f"violation {self.violation:.1e}, gap {self.gap:.1e} nats"
        return f"violation {self.violation:.1e}, relative error at most {self.error_bound:.1e}"

    def facts(self) -> dict[str, str]:
        tightness = self.problem.tightness
        return super().facts() | {
            "method": "mls" if tightness == 1 else f"mls, tightness {tightness:g}",
            "reference": f"{self.problem.reference_name}, at {self.divergence:.6g} nats",
            "solver": f"{self.solver} ({self.status}); {self.evidence()}",
        }


def _name_rows(counts: Counts, rows: np.ndarray) -> str:
    listed = [counts.labels[i] for i in np.flatnonzero(rows[: counts.n.size]).tolist()]
    names = [name_some(listed)] if listed else []
    return " and ".join(names + ["the unlisted symbols"] * bool(counts.unlisted and rows[-1]))
