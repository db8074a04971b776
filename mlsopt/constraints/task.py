"""A projection under constraints, reduced to the masses that the constraints can tell apart."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlsopt._util.arrays import Floats, Ints
from mlsopt.constraints import newton, order
from mlsopt.constraints.divergences import Divergence
from mlsopt.constraints.linear import Linear, alike
from mlsopt.constraints.newton import Point
from mlsopt.errors import InfeasibleError
from mlsopt.mls import exact
from mlsopt.mls.box import Box


@dataclass(frozen=True, eq=False)
class Groups:
    """Of the entries `kept`, each takes its `share` of the mass of its `group`."""

    sizes: Floats
    kept: Ints
    group: Ints
    member: Ints  # one of each group, as a place in `kept`
    share: Floats

    def sum(self, values: Floats) -> Floats:
        return np.bincount(self.group, values[self.kept]).astype(float, copy=False)

    def lift(self, p: Floats) -> Floats:
        """From each group's mass to one symbol's probability for each entry."""
        masses = np.zeros(self.sizes.size)
        masses[self.kept] = p[self.group] * self.share
        return masses / self.sizes


@dataclass(frozen=True, eq=False)
class Task:
    """Minimise the divergence of the groups' masses from q, under `system` and perhaps in a set.

    Row 0 of the system makes the masses sum to 1. Row i + 1 is the user's row `rows[i]` times
    `factors[i]`. `forcing` has a sign for each of the user's rows that forced masses to zero.
    """

    divergence: Divergence
    q: Floats
    system: Linear
    box: Box | None
    groups: Groups
    rows: Ints
    factors: Floats
    forcing: Floats

    @classmethod
    def of(
        cls,
        divergence: Divergence,
        whole: Box,
        linear: Linear,
        seen_by_others: sparse.csr_array | None = None,
        *,
        in_set: bool,
        reduce: bool = True,
    ) -> "Task":
        """`whole` has a row for each entry. Its bounds count only if the answer must be `in_set`.

        Entries with equal columns share one variable, in proportion to q. In the set they must
        also have the same count and the same q.
        """
        may_grow = divergence.limit < np.inf
        kept, forcing = linear.support(np.flatnonzero((whole.q > 0) | may_grow))
        if in_set and np.count_nonzero(whole.lower[kept]) < np.count_nonzero(whole.lower):
            raise InfeasibleError("the constraints leave a seen symbol no mass")
        linear, box = linear.on(kept), whole if kept.size == len(whole) else whole[kept]
        member = group = np.arange(kept.size)
        if reduce:
            visible = linear.A
            if seen_by_others is not None and seen_by_others.nnz:
                visible = sparse.vstack([visible, seen_by_others[:, kept]], format="csr")
            member, group = alike(visible, *([box.upper, box.q] if in_set else []))
        masses = box.m * box.q
        q = np.bincount(group, masses).astype(float, copy=False)
        weights = masses if q.all() else np.where(q[group] > 0, masses, box.m)
        groups = Groups(whole.m, kept, group, member, weights / np.bincount(group, weights)[group])

        linear = linear.on(member)
        least, greatest = linear.extremes()
        is_idle = np.where(linear.is_equality, least == greatest, greatest <= linear.b)
        rows = np.flatnonzero(~is_idle | linear.B.any(axis=1))
        largest = np.maximum(-least, greatest)[rows]
        factors = 1 / np.where(largest > 0, largest, 1)
        system = Linear.total(q.size) + linear[rows].scaled(factors)
        bounds = (groups.sum(whole.m * bound) for bound in (whole.lower, whole.upper))
        reduced = Box(next(bounds), next(bounds), np.ones(q.size), q) if in_set else None
        return cls(divergence, q, system, reduced, groups, rows, factors, forcing)

    def solve_exactly(self, start: Floats | None = None) -> Point:
        """By isotonic regression if the rows are an order, and else by Newton's method."""
        if self.box is None:
            sizes = self.groups.sizes[self.groups.kept[self.groups.member]]
            if (chain := order.chain(self.system, sizes)) is not None:
                return order.solve(self.system, self.q, sizes, self.divergence, *chain)
            return newton.solve(self.system, self.q, self.divergence, start)
        each = sparse.eye_array(self.q.size, format="csr")
        system = self.system + Linear.in_set(each, self.box.lower, self.box.upper)
        x, v = newton.solve(system, self.q, self.divergence)
        return Point(x, v[: len(self.system)])

    def least(self, prices: Floats) -> float:
        """A lower bound on the divergence plus prices . x, over the pmfs or over the set."""
        if self.box is not None:
            x = exact.project_tilted(self.box, prices - prices.min())
            return self.divergence(x, self.q) + float(prices @ x)
        # The masses sum to 1, so adding the same to every price adds just that.
        shift = max(-prices.min() - self.divergence.limit, 0)
        slopes = np.minimum(-prices - shift, self.divergence.limit - 1e-15)[self.q > 0]
        with np.errstate(divide="ignore", over="ignore"):
            return float(-self.q[self.q > 0] @ self.divergence.conjugate(slopes) - shift)
