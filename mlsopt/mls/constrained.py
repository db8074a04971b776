"""Projection under users' extra constraints, and its verification.

No bound on each symbol is known here. Instead every constraint is evaluated at the answer, and
weak duality bounds how much lower the divergence could be.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import cvxpy as cp
import numpy as np

from mlsopt.arrays import Floats
from mlsopt.errors import InfeasibleError, InputError, SolverError
from mlsopt.metrics import relative_entropy
from mlsopt.mls import conic, exact, solvers
from mlsopt.mls.model import lifted, plain_model, scaled_model
from mlsopt.mls.problem import Problem, Projection

Constraints: TypeAlias = Callable[[cp.Expression], Iterable[cp.Constraint] | cp.Constraint]

NO_BOUND = "Under extra constraints there is no bound on each symbol's error; see the gap."
NOISE = 1e-9  # a solver cannot resolve an entry below this share of its usual size


@dataclass(frozen=True, eq=False)
class Extra:
    """The user's constraints, stated on p = usual * z, with one entry for each full row.

    `usual` is `guess` normalised. A constraint can raise any symbol to one count, so no guess is
    less, unless its row would then outweigh the sample.
    """

    problem: Problem
    guess: Floats
    usual: Floats
    z: cp.Variable
    constraints: list[cp.Constraint]

    @classmethod
    def of(cls, problem: Problem, state: Constraints, rough: Floats | None = None) -> "Extra":
        """`rough` is a guess at the answer, for a caller that has a better one than ours."""
        if not callable(state):
            raise InputError("constraints must be a function of p, such as lambda p: [p[0] <= 0.1]")
        box, rows = problem.box, problem.counts.n.size
        conic.check_size(len(box), "lifted", "fewer rows")
        one_count = np.minimum(1, (problem.counts.total + 1.0) / box.m)
        guess = np.maximum(box.clip(exact.scales(box)[0]), one_count)
        if rough is not None:
            guess = rough[problem.support] / (rough[problem.support] / box.upper).max()
        usual = problem.embed(guess / box.sum(guess))
        z = cp.Variable(usual.size, name="z")
        try:
            stated = state(cp.multiply(usual[:rows], z[:rows]))
        except InputError:
            raise
        except Exception as error:  # cvxpy raises a bare Exception for a chained inequality
            raise InputError(f"the constraints fail on a p of {rows:,} rows: {error}") from error
        constraints = list(stated) if isinstance(stated, Iterable) else [stated]
        for constraint in constraints:
            if not isinstance(constraint, cp.Constraint):
                raise InputError(f"constraints must return cvxpy constraints, not {constraint!r}")
            if not constraint.is_dcp():
                raise InputError(f"the constraint {constraint} is not convex by cvxpy's rules")
        return cls(problem, guess, usual, z, constraints)

    def build(self, formulation: str, scale: bool) -> conic.Model:
        """The model with one variable a row. Its last constraint ties p to the user's variable."""
        box, support = self.problem.box, self.problem.support
        conic.check_size(len(box), formulation, "fewer rows")
        stated, p = (
            scaled_model(box, formulation, self.guess) if scale else plain_model(box, formulation)
        )
        tie = cp.multiply(1 / self.usual[support], p) == self.z[support]
        whole = cp.Problem(stated.objective, [*stated.constraints, *self.constraints, tie])
        return conic.Model(whole, p, self.problem.embed)

    def solve(
        self, model: conic.Model, solver: str, options: Mapping[str, Any], polish: bool
    ) -> Projection:
        problem, box, usual = self.problem, self.problem.box, self.usual[self.problem.support]
        run = solvers.run(model.problem, solver, options, constrained=True)
        p, dual = model.probabilities()[problem.support], model.problem.constraints[-1].dual_value
        if dual is None or not (np.isfinite(p).all() and np.isfinite(dual).all()):
            raise SolverError(f"{solver} gave no usable answer ({run.status})")

        # For any prices, the optimum is at least the minimum over the set of D + prices . p, an
        # exact projection of a tilted reference, less the most that prices . p can really be.
        prices = dual / (box.m * usual)
        priced = exact.project_tilted(box, prices)
        least = relative_entropy(box.m, priced, box.q) + box.sum(prices * priced)
        lower_bound = least - self._most(box.m * prices)

        p = np.maximum(p, 0)
        if polish:
            p = np.where(p < NOISE * usual, np.minimum(priced, NOISE * usual), p)
            p /= box.sum(p)
        gap = abs(relative_entropy(box.m, p, box.q) - lower_bound)
        estimate = problem.counts, problem.embed(p), "mls", (*problem.notes, NO_BOUND)
        return Projection(
            *estimate, problem, solver, run.status, None, gap, self._violation(p / usual), run
        )

    def check_feasible(self, model: conic.Model) -> None:
        """Ask a problem without the objective's cones, on which solvers are far more reliable."""
        most = self._most(np.zeros(len(self.problem.box)))
        if most == -np.inf or (most == np.inf and model.problem.status == cp.INFEASIBLE):
            raise InfeasibleError(
                "no pmf in the set meets the extra constraints; bounds() and range() show what "
                "the counts allow, and a lower tightness allows more"
            )

    def _most(self, prices: Floats) -> float:
        """The maximum of prices . p over the constrained set; infinite if it stays unknown."""
        box, support = self.problem.box, self.problem.support
        y, usual = self.z[support], self.usual[support]
        in_set = lifted(y, box.lower / self.guess, box.upper / self.guess, scale=True)
        constraints = [*in_set, y >= 0, (box.m * usual) @ y == 1, *self.constraints]
        linear = cp.Problem(cp.Maximize((prices * usual) @ y), constraints)
        answer = [(variable, variable.value) for variable in linear.variables()]
        try:
            status = solvers.run(linear, "CLARABEL", {}, constrained=True).status
        except SolverError:
            return np.inf
        for variable, value in answer:
            variable.save_value(value)
        return np.inf if status == cp.USER_LIMIT else float(linear.value)

    def _violation(self, z: Floats) -> float:
        """The worst excess of a constraint, against the size of the terms that make it up."""
        self.z.value = self.problem.embed(z)
        excesses = [(each, np.ravel(each.violation(), order="F")) for each in self.constraints]
        shares = [
            (excess / _size_of_terms(each)).max() for each, excess in excesses if excess.any()
        ]
        return float(np.nan_to_num(np.max(shares, initial=0), nan=np.inf))


def _size_of_terms(constraint: cp.Constraint) -> Floats | float:
    """|gradient| . |variables|: how far the constraint moves if every variable doubles."""
    if not isinstance(constraint, cp.constraints.Inequality | cp.constraints.Equality):
        return 1.0
    size = np.zeros(constraint.size)
    for variable, slope in constraint.expr.grad.items():
        if slope is None:
            return 1.0
        # The floor gives a scale to an entry that the constraint drives to zero.
        values = np.maximum(np.abs(np.ravel(variable.value, order="F")), 1e-3)
        size += np.ravel(abs(slope).T @ values if np.ndim(slope) else abs(slope) * values)
    return np.where(size > 0, size, 1.0)
