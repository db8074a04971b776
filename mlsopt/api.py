"""One call for the common job, and the dispatch that it shares with tables of samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mlsopt import methods, references
from mlsopt.counts import AlphabetSize, Counts, CountsLike
from mlsopt.errors import InputError
from mlsopt.mls.problem import Problem, Tightness, check_tightness, is_auto
from mlsopt.mls.projection import project
from mlsopt.references import Ranks, Reference, ReferenceLike
from mlsopt.result import Estimate
from mlsopt.solving.options import DEFAULTS, Options

if TYPE_CHECKING:
    from mlsopt.constraints.knowledge import Constraints

MLS_OPTIONS = ("reference", "reference_unlisted", "tightness")


def estimate(
    counts: CountsLike,
    method: str = "mls",
    *,
    alphabet_size: AlphabetSize = None,
    reference: ReferenceLike | None = None,
    reference_unlisted: float | None = None,
    tightness: Tightness | None = None,
    prior_rank: Ranks | None = None,
    constraints: Constraints | None = None,
    divergence: str | None = None,
    solver: str | None = None,
    formulation: str | None = None,
    reduce: bool | None = None,
    scale: bool | None = None,
    presolve: bool | None = None,
    polish: bool | None = None,
    tol: float | None = None,
    check: bool | None = None,
    beta: float | None = None,
    switch: float | None = None,
    size: int | None = None,
    weights: str | None = None,
    seed: int | None = None,
    folds: int | None = None,
    stacking: str | None = None,
    clusters: int | Sequence[int] | None = None,
    **solver_options: Any,
) -> Estimate:
    r"""Estimate the probability mass function (pmf) behind a sample of counts.

    The default method finds the pmf nearest to a reference q in the Maximum Likelihood Set, which
    holds the pmfs under which the observed counts n are the likeliest ones:

    .. math:: \min_p \sum_i p_i \log (p_i / q_i) \quad \text{subject to} \quad
        (n_i + 1) p_j \ge \rho n_j p_i \text{ for all } i \ne j

    Here rho is the tightness. The most accurate method is "empirical-bayes". A keyword that is left
    at None takes the default below, and one that the method does not use is refused.

    Parameters
    ----------
    counts : sequence, mapping, Series or Counts
        How often each symbol was seen. A sequence is labelled by position.
    method : str
        "mls", "empirical-bayes", "good-turing", "mle", "additive", "braess-sauer", "witten-bell",
        "orlitsky-suresh", "npmle" or "quantized-ensemble".
    alphabet_size : int, "open", "listed" or "chao1", optional
        The number of symbols, seen or not. "open" says that it is unknown, "listed" that the counts
        list them all, and "chao1" takes Chao's lower bound. The default is "open" for labelled
        counts with no zero and at least five singletons, unless weights that are given as a
        reference name the symbols. Otherwise it is "listed".
    reference : str, weights, Estimate or Counts, optional
        For "mls" and "empirical-bayes": "uniform", "zipf", a method's name, weights in an array or
        a mapping, another estimate, or other data as a `Counts`. The MLS uses "good-turing" by
        default.
    reference_unlisted : float, optional
        The weight of each symbol that the reference lacks.
    tightness : float or "auto", optional
        For "mls". The default of 1 is the strict set, and less widens it. "auto" chooses by
        leave-one-out likelihood.
    prior_rank : array or mapping, optional
        For "empirical-bayes" and "quantized-ensemble": each symbol's rank, which is least for the
        likeliest, or a list of names with the likeliest first.
    constraints : callable or Knowledge, optional
        A function from `p` to cvxpy constraints. The method's estimate is then moved to meet them,
        as by `constrain`.
    divergence : str, optional
        What that move minimises, as in `constrain`. The default is "kl".
    solver : str, optional
        "auto" (the default), "exact", or a conic solver such as "CLARABEL", "ECOS" or "SCS". If
        there are constraints, it is the solver for those.
    formulation, reduce, scale, presolve, polish, tol, check : optional
        How the model is stated and its answer judged, as in `MaximumLikelihoodSet.project`.
    beta : float, optional
        For "additive": the constant that is added to each count, by default 1.
    switch : float, optional
        For "good-turing": the number of standard deviations within which the smoothed counts take
        over, by default 1.96.
    size : int, optional
        For "quantized-ensemble": the number of members, by default 3,000.
    weights : {"stacked", "uniform", "winner-takes-all"}, optional
        For the ensemble: how its members are weighed, by default the first way.
    seed, folds : int, optional
        For the ensemble: the seed (0), and a number of folds in place of one 80/20 split.
    stacking : {"newton", "em", "cvxpy"}, optional
        For the ensemble: the solver for its weights, by default the first.
    clusters : int or sequence of int, optional
        For the ensemble: the numbers of clusters that a member draws from. By default they run from
        1 to the number of distinct counts.
    **solver_options
        Passed to a named conic solver.

    Returns
    -------
    Estimate
        A mapping from label to probability. The MLS and constraints give a `Projection`, which has
        the evidence that it is right. Empirical Bayes gives a `Posterior`, which has intervals.

    References
    ----------
    B. Jedynak and S. Khudanpur (2005). Maximum likelihood set for estimating a probability mass
    function.

    W. Gale and G. Sampson (1995). Good-Turing frequency estimation without tears.

    A. Painsky and M. Feder (2018). Outperforming Good-Turing: preliminary report.

    Examples
    --------
    >>> fit = estimate({"a": 5, "b": 2, "c": 1}, reference="uniform", alphabet_size=5)
    >>> round(fit["a"], 4), round(fit.unseen_mass, 4)
    (0.4219, 0.1687)
    """
    options = given_options(locals())
    matched, request = Request.of(Counts(counts), method, alphabet_size, options)
    return request.fit(matched)


def given_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Of a call's arguments, the options that it set. The rest are left to the method."""
    others = ("counts", "table", "method", "alphabet_size", "solver_options")
    named = {k: value for k, value in arguments.items() if value is not None and k not in others}
    return {**named, **arguments["solver_options"]}


@dataclass(frozen=True, eq=False)
class Request:
    """A method whose options are checked, and whose side information is matched to an alphabet.

    It can then fit any sample over that alphabet. `keywords` are the method's own.
    """

    method: str
    reference: Reference | None
    keywords: dict[str, Any]
    solving: Options
    constraints: Constraints | None
    divergence: str

    @classmethod
    def of(
        cls, counts: Counts, method: str, alphabet_size: AlphabetSize, options: dict[str, Any]
    ) -> tuple[Counts, Request]:
        """The counts over the final alphabet, and the request."""
        rest, is_mls = dict(options), isinstance(method, str) and method == "mls"
        known = MLS_OPTIONS if is_mls else methods.options_of(method)
        constraints, divergence = rest.pop("constraints", None), rest.pop("divergence", None)
        if divergence is not None and constraints is None:
            raise InputError("divergence says how to meet constraints, so it needs some")
        keywords = {name: rest.pop(name) for name in known if name in rest}
        for option in rest:
            # What no method takes is for the solver to judge, if there is one.
            if methods.owners(option) or not (is_mls or constraints is not None):
                methods.refuse_option(method, option, known)
        if is_mls and not is_auto(tightness := keywords.setdefault("tightness", 1.0)):
            check_tightness(tightness)

        given = keywords.pop("reference", "good-turing" if is_mls else None)
        unlisted_weight, reference = keywords.pop("reference_unlisted", None), None
        if alphabet_size is None and counts.looks_open:
            is_named = references.names_alphabet(given, counts, may_lack=not is_mls)
            alphabet_size = None if is_named else "open"
        if given is not None or is_mls:
            counts, reference = references.resolve(counts, given, alphabet_size, unlisted_weight)
        elif unlisted_weight is not None:
            raise InputError("reference_unlisted needs a reference")
        elif (ranks := keywords.get("prior_rank")) is not None:
            counts, keywords["prior_rank"] = references.resolve_ranks(counts, ranks, alphabet_size)
        else:
            counts = counts.with_alphabet_size(alphabet_size)
        solving = Options.of(rest) if rest else DEFAULTS
        return counts, cls(method, reference, keywords, solving, constraints, divergence or "kl")

    def problem(self, counts: Counts) -> Problem:
        assert self.reference is not None
        return Problem.of(counts, self.reference, self.keywords["tightness"])

    def fit(self, counts: Counts) -> Estimate:
        # The solver is for the constraints, if there are any. The step before them needs none.
        solving = self.solving if self.constraints is None else Options("exact")
        return self.constrained(self._unconstrained(counts, solving))

    def constrained(self, first: Estimate) -> Estimate:
        if self.constraints is None:
            return first
        from mlsopt.constraints.constrain import nearest

        return nearest(first, self.constraints, self.divergence, self.solving)

    def _unconstrained(self, counts: Counts, solving: Options) -> Estimate:
        if self.method == "mls":
            return project(self.problem(counts), solving)
        estimator = methods.METHODS[self.method]
        if self.reference is None:
            return estimator(counts, **self.keywords)
        weights, notes = self.reference.weights(counts)
        return estimator(counts.with_notes(*notes), reference=weights, **self.keywords)
