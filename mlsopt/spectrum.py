"""Counts of counts: all that an estimator which ignores labels can know of a sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlsopt._util.arrays import Floats, Ints

MANY_ZEROS = 5_000


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`size[c]` symbols were seen `r[c]` times, and entry i belongs to class `place[code[i]]`.

    Classes ascend along the last axis. The first is r = 0, empty or not, and the last is always
    empty, so every seen class has two neighbours. A table of samples adds a leading axis, and
    pads with more empty classes. Small counts are their own `code`, which spares a large array.
    """

    r: Floats
    size: Floats
    place: Ints
    code: Ints

    @classmethod
    def of(cls, n: Ints, multiplicity: Floats) -> "Spectrum":
        counts, code = _coded(n)
        r = np.concatenate([counts, counts[-1:] + 1], dtype=float)
        size = np.zeros(r.size)
        is_seen = n != 0
        # Adding to one class in turn is slow.
        if np.count_nonzero(is_seen) < n.size / 2 - MANY_ZEROS:
            size[0], seen = np.einsum("i,i", multiplicity, ~is_seen), np.flatnonzero(is_seen)
            np.add.at(size, code[seen], multiplicity[seen])
        else:
            np.add.at(size, code, multiplicity)
        is_class = size > 0
        is_class[0] = is_class[-1] = True
        return cls(r[is_class], size[is_class], is_class.cumsum() - 1, code)

    @classmethod
    def of_table(cls, n: Ints, multiplicity: Floats) -> "Spectrum":
        """The spectra of a table's rows. Their classes are numbered end to end."""
        values, code = _distinct(n.ravel())
        offsets = np.arange(len(n)) * values.size
        keys, key = _distinct(np.append(code.reshape(n.shape) + offsets[:, None], offsets))
        sample = keys // values.size
        column = np.arange(keys.size) - key[n.size :][sample]
        width = int(column.max()) + 2
        r = np.tile(values[-1] + 1.0 + np.arange(width), (len(n), 1))
        r[sample, column] = values[keys % values.size]
        index = (sample * width + column)[key[: n.size]]
        weights = np.broadcast_to(multiplicity, n.shape).ravel()
        size = np.bincount(index, weights, r.size).astype(float, copy=False)
        return cls(r, size.reshape(r.shape), np.arange(r.size), index.reshape(n.shape))

    @cached_property
    def index(self) -> Ints:
        """Each entry's class."""
        return self.place[self.code]

    @property
    def total(self) -> Floats:
        """The sample size N, shaped to broadcast against the classes."""
        return self.sum(self.r)

    def sum(self, values: Floats | float) -> Floats:
        """Add one value for each class over all symbols."""
        total: Floats = (self.size * values).sum(axis=-1, keepdims=True)
        return total

    def size_above(self) -> Floats:
        """N_{r+1} for each class r."""
        above = np.zeros_like(self.size)
        above[..., :-1] = self.size[..., 1:] * (np.diff(self.r) == 1)
        return above

    def lift(self, p: Floats) -> Floats:
        """From one value for each class to one for each entry."""
        # A second `take` would first copy the codes, since they are read-only.
        return p.take(self.place, mode="clip")[self.code]


def _coded(n: Ints) -> tuple[Ints, Ints]:
    """Ascending counts from zero that include all of n, and each one's place among them."""
    if (largest := int(n.max())) <= 4 * n.size + 1000:
        return np.arange(largest + 1), n
    r = np.union1d(n, [0])
    return r, np.searchsorted(r, n)


def _distinct(n: Ints) -> tuple[Ints, Ints]:
    """The distinct counts, zero included, and each count's place among them."""
    r, code = _coded(n)
    present = np.zeros(r.size, dtype=bool)
    present[code] = present[0] = True
    return r[present], (np.cumsum(present) - 1)[code]
