"""Rewrites that make the conic model smaller, each with its way back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mlsopt.arrays import Floats, Ints
from mlsopt.mls.balance import Balance
from mlsopt.mls.box import Box

RECENTRINGS = 4


@dataclass(frozen=True, eq=False)
class Reduction:
    """A box with the same projection as the original one, which `lift` recovers."""

    box: Box
    lift: Callable[[Floats], Floats]


def by_row(box: Box) -> Reduction:
    return Reduction(box, lambda p: p)


def by_symbol(box: Box) -> Reduction:
    """No reduction at all: one variable for each symbol."""
    row = np.repeat(np.arange(len(box)), box.m.astype(np.int64))
    symbols = Box(box.lower[row], box.upper[row], np.ones(row.size), box.q[row])
    return Reduction(symbols, lambda p: np.bincount(row, p) / box.m)


def by_class(box: Box, count_class: Ints) -> Reduction:
    """One variable for all symbols with the same count and the same reference weight."""
    member = _one_member_each(count_class)
    key = count_class
    if not np.array_equal(box.q[member[count_class]], box.q):
        order = np.lexsort((box.q, count_class))
        is_new = (np.diff(box.q[order]) != 0) | (np.diff(count_class[order]) != 0)
        key = np.empty_like(order)
        key[order] = np.append(0, np.cumsum(is_new))
        member = _one_member_each(key)
    m = np.bincount(key, box.m).astype(float)
    used = m > 0
    row, place = member[used], (np.cumsum(used) - 1)[key]
    return Reduction(Box(box.lower[row], box.upper[row], m[used], box.q[row]), lambda p: p[place])


def presolve(box: Box) -> tuple[Reduction, float]:
    """Merge the rows whose state cheap bounds on the scale settle; also return a central scale.

    The bounds come from a fixed number of evaluations of the balance, not from its root.
    """
    balance = Balance.of(box)
    low, high = balance.span()
    u = np.clip(np.log(box.sum(box.lower) + 1), low, high)
    for _ in range(RECENTRINGS):
        probe = balance.probe(u)
        low, high = np.maximum(low, probe.low), np.minimum(high, probe.high)
        u = np.clip(u + probe.newton_step, low, high)
    merge, s = box.merge(*np.exp(np.sort([low[0], high[0]]))), float(np.exp(u[0]))
    small = merge.box
    # Free rows add nothing to g, so their merged row can have any weight without moving the scale.
    # A solver resolves it, and is not swamped by it, when it weighs as much as all the others.
    mass, is_free = small.m * small.clip(s), merge.is_free
    m = small.m.copy()
    if is_free.any() and not is_free.all():
        m[is_free] = mass[~is_free].sum() / mass[is_free]

    def lift(p: Floats) -> Floats:
        return merge.lift(p / small.sum(p))

    return Reduction(replace(small, m=m), lift), s


def _one_member_each(key: Ints) -> Ints:
    member = np.zeros(key.max() + 1, dtype=np.int64)
    member[key] = np.arange(key.size)
    return member
