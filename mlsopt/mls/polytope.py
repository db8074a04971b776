"""The Maximum Likelihood Set of a sample: its geometry, and projection onto it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mlsopt.arrays import Floats, Mask, check_finite, labelled_values, name_some, real_number
from mlsopt.counts import AlphabetSize, Counts, CountsLike
from mlsopt.errors import InputError, TooLargeError
from mlsopt.methods import ReferenceLike, resolve_reference
from mlsopt.metrics import Pmf
from mlsopt.mls import conic, projection, verify
from mlsopt.mls.box import Box
from mlsopt.mls.problem import Problem, Projection
from mlsopt.mls.projection import Settings
from mlsopt.result import Estimate, Interval

if TYPE_CHECKING:
    import cvxpy as cp

    from mlsopt.mls.constrained import Constraints

MOST_SYMBOLS_FOR_VERTICES = 18
LEAST_TIGHTNESS = 1e-12


def check_tightness(tightness: float) -> float:
    return real_number(tightness, "tightness", LEAST_TIGHTNESS, 1)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class MaximumLikelihoodSet:
    """The pmfs under which the observed counts are at least as likely as any others.

    They are those with (n_i + 1) p_j >= tightness * n_j p_i for all i and j (Jedynak and
    Khudanpur). A tightness below 1 widens the set. It is not a confidence region.

    >>> mls = MaximumLikelihoodSet([5, 2, 1])
    >>> mls.contains([0.6, 0.25, 0.15]), mls.contains([1 / 3] * 3)
    (True, False)
    >>> mls.project("uniform").p.round(3).tolist()
    [0.5, 0.3, 0.2]
    """

    counts: Counts
    tightness: float
    _given: tuple[Counts, AlphabetSize]

    def __init__(
        self, counts: CountsLike, tightness: float = 1.0, alphabet_size: AlphabetSize = None
    ) -> None:
        given = Counts(counts)
        vars(self).update(
            counts=given.with_alphabet_size(alphabet_size),
            tightness=check_tightness(tightness),
            _given=(given, alphabet_size),
        )

    def __repr__(self) -> str:
        return f"MaximumLikelihoodSet({self.counts}, tightness={self.tightness:g})"

    def contains(self, p: Pmf, tol: float = 1e-9) -> bool:
        """Whether p is in the set, up to a relative tolerance."""
        return self.violation(p) <= tol

    def violation(self, p: Pmf) -> float:
        """The worst relative violation of a constraint by p.

        p has one symbol's probability for each row. Unlisted symbols share what is left over.
        """
        box, values = self._box(), self._by_row(p, "p")
        if self.counts.unlisted and isinstance(p, Estimate):
            values = np.append(values, p.p_unlisted)
        elif self.counts.unlisted:
            # Capped at what the set allows, so that rounding shows in the total, where it is small.
            seen = box.lower[:-1] > 0
            cap = (values[seen] / box.lower[:-1][seen]).min(initial=1)
            values = np.append(values, max(min((1 - box.m[:-1] @ values) / box.m[-1], cap), 0))
        return verify.violation(box, values)

    def bounds(self) -> Interval[Floats]:
        """The least and the greatest probability that the set allows one symbol of each row."""
        box, counts = self._box()[: self.counts.n.size], self.counts
        others = float(counts.total) - counts.n
        least = box.lower + others + float(counts.alphabet_size - 1)
        lower = np.divide(box.lower, least, out=np.ones_like(least), where=least > 0)
        return Interval(lower, box.upper / (box.upper + self.tightness * others))

    def range(self, weights: Pmf, unlisted: float = 0.0) -> Interval[float]:
        """The least and the greatest value in the set of the sum of weight times probability.

        `weights` has one symbol's weight for each row, and `unlisted` is that of the others.
        """
        is_mask = getattr(weights, "dtype", None) == np.bool_
        values = self._by_row(cast(Any, weights) * 1 if is_mask else weights, "weights")
        if self.counts.unlisted:
            values = np.append(values, real_number(unlisted, "unlisted", -np.inf))
        box = self._box()
        return Interval(0.0 - _largest_mean(box, -values), _largest_mean(box, values))

    def unseen_mass_range(self) -> Interval[float]:
        """The least and the greatest total that the set allows the zero-count symbols."""
        return self.range(self.counts.n == 0, unlisted=1.0)

    def vertices(self) -> Floats:
        """One vertex a row, one symbol a column; in order round the polygon when k = 3."""
        k, box = self.counts.alphabet_size, self._box()
        if k > MOST_SYMBOLS_FOR_VERTICES:
            raise TooLargeError(
                f"{k:,} symbols have up to 2**k vertices, and the limit is k = "
                f"{MOST_SYMBOLS_FOR_VERTICES}; use bounds() or range() instead"
            )
        box = box[np.repeat(np.arange(len(box)), box.m.astype(np.int64))]
        points, is_vertex = corners(box.lower, box.upper)
        return points[is_vertex]

    def constraints(self, x: "cp.Expression", formulation: str = "lifted") -> list["cp.Constraint"]:
        """cvxpy constraints that hold exactly when x, one entry for each row, is in the set.

        They include x >= 0 and a total mass of 1, of which unlisted symbols take what x leaves.
        """
        import cvxpy as cp

        from mlsopt.mls.model import FORMULATIONS

        box, rows = self._box(), self.counts.n.size
        if not isinstance(x, cp.Expression) or x.shape != (rows,):
            raise InputError(f"x must be a cvxpy expression of shape ({rows},), one entry a row")
        conic.check_size(rows, formulation, "fewer rows")
        lower, upper, m = box.lower, box.upper, box.m
        if self.counts.unlisted:
            x = cp.hstack([x, cp.Variable(1, name="unlisted_mass")])
            upper, m = np.append(upper[:-1], m[-1]), np.append(m[:-1], 1)
        # Measured in counts, the constraints keep a solver's tolerance small beside 1 / N.
        in_counts = x * float(self.counts.total + 1)
        unit = np.maximum(lower, 1)
        y = cp.multiply(1 / unit, in_counts)
        in_set = FORMULATIONS[formulation](y, lower / unit, upper / unit, scale=True)
        return [*in_set, y >= 0, m @ x == 1]

    def model(
        self,
        reference: ReferenceLike = "good-turing",
        *,
        reference_unlisted: float | None = None,
        formulation: str = "lifted",
        constraints: "Constraints | None" = None,
        reduce: bool | None = None,
        scale: bool = False,
        presolve: bool = False,
    ) -> conic.Model:
        """The cvxpy model, to read, export or solve yourself.

        By default it is stated plainly. `project` solves the one with `scale` and `presolve`.
        """
        Settings(formulation=formulation, constraints=constraints, reduce=reduce)
        problem = self._problem(reference, reference_unlisted)
        if constraints is not None:
            from mlsopt.mls.constrained import Extra

            return Extra.of(problem, constraints).build(formulation, scale)
        rows = conic.variables(problem, formulation, reduce)
        return conic.build(problem, rows, formulation, scale, presolve)

    def project(
        self,
        reference: ReferenceLike = "good-turing",
        *,
        reference_unlisted: float | None = None,
        solver: str = "auto",
        formulation: str = "lifted",
        constraints: "Constraints | None" = None,
        reduce: bool | None = None,
        scale: bool = True,
        presolve: bool = True,
        polish: bool = True,
        tol: float = 1e-5,
        check: bool = True,
        **solver_options: Any,
    ) -> Projection:
        """The pmf p in the set that minimises D(p || reference). docs/api.md has each keyword.

        The answer is checked against the counts, and refused if it misses `tol`. Under extra
        `constraints` there is no presolve, and rows are not merged.
        """
        steps = reduce, scale, presolve, polish
        settings = Settings(solver, formulation, constraints, *steps, tol, check, solver_options)
        return projection.project(self._problem(reference, reference_unlisted), settings)

    def _problem(self, reference: ReferenceLike, unlisted_weight: float | None) -> Problem:
        counts, alphabet_size = self._given
        resolved = resolve_reference(counts, reference, alphabet_size, unlisted_weight)
        return Problem.of(resolved, self.tightness)

    def _box(self) -> Box:
        m = self.counts.full_multiplicity
        return Box.of(self.counts.full_n, m, np.ones_like(m), self.tightness)

    def _by_row(self, data: Pmf, what: str) -> Floats:
        labels, values = labelled_values(data, what)
        check_finite(values, labels, what)
        if values.size != self.counts.n.size:
            raise InputError(f"{what} has {values.size:,} entries for {self.counts.n.size:,} rows")
        if isinstance(labels, range):
            return values.astype(float)
        given = dict(zip(labels, values.tolist(), strict=True))
        if missing := [label for label in self.counts.labels if label not in given]:
            raise InputError(f"{what} lacks {name_some(missing)}")
        return np.array([given[label] for label in self.counts.labels], dtype=float)


def corners(lower: Floats, upper: Floats) -> tuple[Floats, Mask]:
    """The normalised corners of a box, or of many, and which of them are vertices of the set."""
    k = lower.shape[-1]
    subsets = np.array([1, 3, 2, 6, 4, 5]) if k == 3 else np.arange(1, 2**k)
    raised = (subsets[:, None] >> np.arange(k)) & 1 == 1
    lower, upper = lower[..., None, :], upper[..., None, :]
    # Unless a seen symbol sits at its lower bound, the raised symbols can still trade mass.
    is_vertex = (~raised & (lower > 0)).any(axis=-1) | (raised.sum(axis=-1) == 1)
    points = np.where(raised, upper, lower)
    return points / points.sum(axis=-1, keepdims=True), is_vertex


def _largest_mean(box: Box, weights: Floats) -> float:
    """At the maximum, the rows above some weight are at their upper bound and the rest at lower."""
    order = np.argsort(-weights)
    weights, upper, lower = weights[order], (box.m * box.upper)[order], (box.m * box.lower)[order]

    def with_first_raised(values: Floats | float) -> Floats:
        after = np.append(np.cumsum((values * lower)[:0:-1])[::-1], 0)
        totals: Floats = np.cumsum(values * upper) + after
        return totals

    return float((with_first_raised(weights) / with_first_raised(1.0)).max())
